package history

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// logPath escapes the node's name, so that it cannot lead out of the directory.
func logPath(dir, node string) string {
	return filepath.Join(dir, logsDir, url.PathEscape(node)+".log")
}

// logWriter keeps one file for each node. Each line starts with the run's clock, as in "12.345678s ".
type logWriter struct {
	dir string
	mu  sync.Mutex
	// files is nil once the writer is closed.
	files map[string]*logFile
	err   error
}

type logFile struct {
	// The writer keeps its first error until the file is closed.
	*bufio.Writer
	file *os.File
}

func (w *logWriter) write(node string, at time.Duration, text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.files == nil {
		return
	}
	f := w.files[node]
	if f == nil {
		file, err := os.Create(logPath(w.dir, node))
		if err != nil {
			w.err = cmp.Or(w.err, err)
			return
		}
		f = &logFile{bufio.NewWriterSize(file, 64<<10), file}
		w.files[node] = f
	}
	for line := range strings.SplitSeq(strings.TrimRight(text, "\r\n"), "\n") {
		fmt.Fprintf(f, "%.6fs %s\n", at.Seconds(), line)
	}
}

func (w *logWriter) flush() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.files {
		w.err = cmp.Or(w.err, f.Flush())
	}
}

func (w *logWriter) close() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, f := range w.files {
		w.err = cmp.Or(w.err, f.Flush(), f.file.Close())
	}
	w.files = nil
	return w.err
}

// ScanLog calls fn with each line that a node logged, and its time to the microsecond.
// A node that logged nothing has no lines, and neither has any node of a history file.
func (h *History) ScanLog(node string, fn func(at time.Duration, line string)) error {
	if h.Run == nil {
		return nil
	}
	file, err := os.Open(logPath(h.Name, node))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	defer closeRead(file)
	r := bufio.NewReader(file)
	for {
		line, err := r.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil // A last line without its end was cut by a kill.
		}
		if err != nil {
			return err
		}
		clock, text, _ := strings.Cut(strings.TrimRight(line, "\r\n"), " ")
		if at, err := time.ParseDuration(clock); err == nil {
			fn(at, text)
		}
	}
}
