package main

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/ackproof/ackproof/internal/text"
)

// quietLimit is the longest that a log goes without a line.
const quietLimit = 5 * time.Second

// progress shows what a run is doing: a live last line in a terminal, and plain lines anywhere else.
type progress struct {
	out     *queuedWriter
	width   func() int // nil unless out is a terminal
	stop    chan struct{}
	stopped sync.WaitGroup

	mu       sync.Mutex
	started  time.Time // if it is zero, lines have no time
	doing    string
	status   func() string
	lastLine time.Time
}

func isTerminal(file *os.File) bool {
	return term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}

func colorOn(file *os.File) bool { return isTerminal(file) && os.Getenv("NO_COLOR") == "" }

func startProgress() *progress {
	p := &progress{out: newQueuedWriter(os.Stderr), started: time.Now(), lastLine: time.Now(), stop: make(chan struct{})}
	if isTerminal(os.Stderr) {
		p.width = func() int {
			width, _, _ := term.GetSize(int(os.Stderr.Fd()))
			return max(width, 40)
		}
	}
	p.stopped.Go(func() {
		for frame := 0; ; frame++ {
			select {
			case <-p.stop:
				return
			case <-time.After(100 * time.Millisecond):
				p.tick(frame)
			}
		}
	})
	return p
}

// StartClock makes the times on the following lines count from zero.
func (p *progress) StartClock(zero time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.started = zero
}

// timeColumn is the start of a line.
func (p *progress) timeColumn() string {
	if p.started.IsZero() {
		return strings.Repeat(" ", len("1234.5s"))
	}
	return fmt.Sprintf("%6.1fs", time.Since(p.started).Seconds())
}

func (p *progress) Doing(what string, status func() string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doing, p.status = what, status
	p.line(what)
}

func (p *progress) Note(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.line(line)
}

// idle says that nothing is being waited for. It returns once every line has been written.
func (p *progress) idle() {
	defer p.out.flush()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doing = ""
	p.erase()
}

func (p *progress) close() {
	close(p.stop)
	p.stopped.Wait()
	p.idle()
}

func (p *progress) erase() {
	if p.width != nil {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}

func (p *progress) line(words string) {
	p.erase()
	fmt.Fprintf(p.out, "%s  %s\n", p.timeColumn(), printable(words))
	p.lastLine = time.Now()
}

func (p *progress) tick(frame int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.doing == "" {
		return
	}
	status := "still " + p.doing
	if p.status != nil {
		status += ": " + p.status()
	}
	if p.width == nil {
		if time.Since(p.lastLine) >= quietLimit {
			p.line(status)
		}
		return
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	live := []rune(fmt.Sprintf("%s  %c %s", p.timeColumn(), spinner[frame%len(spinner)], printable(strings.TrimPrefix(status, "still "))))
	p.erase()
	fmt.Fprint(p.out, string(live[:min(len(live), p.width()-1)]))
}

// printable keeps users' and brokers' text from steering the terminal.
func printable(words string) string {
	lines := strings.Split(words, "\n")
	for i, line := range lines {
		lines[i] = text.Plain(line)
	}
	return strings.Join(lines, "\n")
}
