// Package proc lists this machine's processes from /proc without ever blocking on one of them.
package proc

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"
)

// readLimit is far longer than a read of /proc takes on a busy machine.
const readLimit = time.Second

// ErrBlocked means that a process exists, and that the kernel does not give its command line now.
var ErrBlocked = errors.New("the process is blocked")

// PIDs lists the processes that exist now.
func PIDs() []int {
	entries, _ := os.ReadDir("/proc") // A system with no /proc has no lab processes either.
	var pids []int
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// CommandLine returns a process's arguments, or ErrBlocked. The kernel reads them from the process's memory, under
// a lock that a JVM can hold for as long as the disk under one of its mapped files is frozen.
func CommandLine(pid int) ([]string, error) {
	line, err := commandLines.read(fmt.Sprintf("/proc/%d/cmdline", pid), readLimit)
	if err != nil {
		return nil, err
	}
	return strings.Split(strings.TrimSuffix(line, "\x00"), "\x00"), nil
}

var commandLines = reader{pending: map[string]*pendingRead{}}

// reader reads files that may block. It keeps one read open for each file, so that a caller
// that polls neither waits again nor ties up another thread.
type reader struct {
	mu      sync.Mutex
	pending map[string]*pendingRead
}

type pendingRead struct {
	started time.Time
	done    chan struct{}
	content []byte
	err     error
}

func (r *reader) read(path string, limit time.Duration) (string, error) {
	read := r.start(path)
	select {
	case <-read.done:
		return string(read.content), read.err
	case <-time.After(limit - time.Since(read.started)):
		return "", ErrBlocked
	}
}

func (r *reader) start(path string) *pendingRead {
	r.mu.Lock()
	defer r.mu.Unlock()
	if read := r.pending[path]; read != nil {
		return read
	}
	read := &pendingRead{started: time.Now(), done: make(chan struct{})}
	r.pending[path] = read
	go func() {
		read.content, read.err = os.ReadFile(path)
		r.mu.Lock()
		delete(r.pending, path)
		r.mu.Unlock()
		close(read.done)
	}()
	return read
}
