package agent

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"os/signal"
	"slices"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// children starts processes and reaps them in one place: as PID 1 the agent inherits every orphan too.
type children struct {
	mu      sync.Mutex
	running map[int]*child
	closed  bool
}

type child struct {
	pid    int
	exited chan struct{}
	code   int
}

func superviseChildren() *children {
	c := &children{running: map[int]*child{}}
	died := make(chan os.Signal, 1)
	signal.Notify(died, unix.SIGCHLD)
	go func() {
		for range died {
			c.reap()
		}
	}()
	return c
}

func (c *children) reap() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, unix.WNOHANG, nil)
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if pid <= 0 {
			return
		}
		if dead := c.running[pid]; dead != nil {
			dead.code = status.ExitStatus()
			if status.Signaled() {
				dead.code = 128 + int(status.Signal())
			}
			delete(c.running, pid)
			close(dead.exited)
		}
	}
}

// start gives the child neither the agent's input and output, which carry the agent connection, nor its
// environment, which may hold the host's JAVA_TOOL_OPTIONS or secrets.
func (c *children) start(argv []string, dir string, output *os.File) (*child, error) {
	input, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer input.Close() //nolint:errcheck // Nothing was written.
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errors.New("the node is being removed")
	}
	pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{
		Dir:   dir,
		Env:   []string{"PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8", "TZ=UTC"},
		Files: []uintptr{input.Fd(), output.Fd(), output.Fd()},
	})
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", argv[0], err)
	}
	c.running[pid] = &child{pid: pid, exited: make(chan struct{})}
	return c.running[pid], nil
}

// signal returns the child, or nil if it has already exited.
func (c *children) signal(pid int, signal unix.Signal) (*child, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.running[pid] == nil {
		return nil, nil
	}
	return c.running[pid], unix.Kill(pid, signal)
}

func (c *children) kill(pid int) error {
	const timeout = 10 * time.Second
	dying, err := c.signal(pid, unix.SIGKILL)
	if dying == nil || err != nil {
		return err
	}
	select {
	case <-dying.exited:
		return nil
	case <-time.After(timeout):
		return fmt.Errorf("process %d is still there %s after SIGKILL", pid, timeout)
	}
}

func (c *children) killAll() (err error) {
	c.mu.Lock()
	c.closed = true
	pids := slices.Collect(maps.Keys(c.running))
	c.mu.Unlock()
	for _, pid := range pids {
		err = errors.Join(err, c.kill(pid))
	}
	return err
}
