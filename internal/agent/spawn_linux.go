package agent

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// spawn starts a process whose output goes over the agent connection, and never to the disk under test.
// The process is killed when its stream ends.
func (a *labAgent) spawn(argv []string) (int, func(net.Conn), error) {
	if len(argv) == 0 {
		return 0, nil, errors.New("no command")
	}
	output, childEnd, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	started, err := a.children.start(argv, a.dir, childEnd)
	err = errors.Join(err, childEnd.Close())
	if err != nil {
		return 0, nil, errors.Join(err, output.Close())
	}
	return started.pid, func(stream net.Conn) {
		defer output.Close() //nolint:errcheck // It was only read.
		go a.killWhenClosed(stream, started)
		forwardOutput(stream, output, started)
	}, nil
}

func (a *labAgent) killWhenClosed(stream net.Conn, c *child) {
	_, _ = io.Copy(io.Discard, stream)
	select {
	case <-c.exited:
	default:
		_ = a.signal(wire.SignalRequest{PID: c.pid, Signal: "KILL"})
	}
}

// forwardOutput goes on reading when a send fails, so that the process never blocks on a full pipe.
func forwardOutput(stream net.Conn, output io.Reader, c *child) {
	lines := bufio.NewReaderSize(output, 1<<20)
	for {
		line, _, err := lines.ReadLine()
		if err != nil {
			break
		}
		_ = wire.Send(stream, wire.Output{Line: string(line)})
	}
	<-c.exited
	_ = wire.Send(stream, wire.Output{Exited: true, Code: c.code})
}

func (a *labAgent) signal(in wire.SignalRequest) error {
	switch signal := unix.SignalNum("SIG" + in.Signal); signal {
	case unix.SIGKILL:
		// The signal goes first, so that a stalled write wakes into a process that is already dying.
		if dying, err := a.children.signal(in.PID, signal); dying == nil || err != nil {
			return err
		}
		return a.logDirs.whileThawed(func() error { return a.children.kill(in.PID) })
	case unix.SIGTERM, unix.SIGSTOP, unix.SIGCONT:
		_, err := a.children.signal(in.PID, signal)
		return err
	default:
		return fmt.Errorf("unknown signal %q", in.Signal)
	}
}
