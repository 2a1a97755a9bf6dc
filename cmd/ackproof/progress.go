package main

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"
)

// quietLimit is the longest time between two lines of progress when the output is not a terminal.
const quietLimit = 5 * time.Second

// progress shows what a run is doing: a live last line in a terminal, and plain lines anywhere else.
type progress struct {
	out     *queuedWriter
	width   func() int // It is nil unless out is a terminal.
	stop    chan struct{}
	stopped sync.WaitGroup

	mu       sync.Mutex
	started  time.Time // If it is zero, lines show no time.
	doing    string
	status   func() string
	lastLine time.Time
}

func startProgress(out io.Writer) *progress {
	p := &progress{out: newQueuedWriter(out), started: time.Now(), lastLine: time.Now(), stop: make(chan struct{})}
	if terminal := terminalOf(out); terminal != nil {
		p.width = func() int {
			width, _, _ := term.GetSize(int(terminal.Fd()))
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

// timeColumn returns the elapsed time with which each line starts.
func (p *progress) timeColumn() string {
	if p.started.IsZero() {
		return strings.Repeat(" ", len("1234.5s"))
	}
	return fmt.Sprintf("%6.1fs", time.Since(p.started).Seconds())
}

func (p *progress) Doing(what string, status func() string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.doing = what
	p.status = status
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
	p.out.close()
}

func (p *progress) erase() {
	if p.width != nil {
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}

func (p *progress) line(message string) {
	p.erase()
	fmt.Fprintf(p.out, "%s  %s\n", p.timeColumn(), printable(message))
	p.lastLine = time.Now()
}

// labPrefix matches what comes before the verb in a line of progress, which is nothing unless there are several labs.
var labPrefix = regexp.MustCompile(`^(lab \d+: )?`)

func (p *progress) tick(frame int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.doing == "" {
		return
	}
	status := p.doing
	if p.status != nil {
		status += ": " + p.status()
	}
	if p.width == nil {
		if time.Since(p.lastLine) >= quietLimit {
			p.line(labPrefix.ReplaceAllString(status, "${0}still "))
		}
		return
	}
	spinner := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
	status = printable(status)
	live := []rune(fmt.Sprintf("%s  %c %s", p.timeColumn(), spinner[frame%len(spinner)], status))
	p.erase()
	fmt.Fprint(p.out, string(live[:min(len(live), p.width()-1)]))
}
