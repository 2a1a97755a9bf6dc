package agent

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// spawn starts a process whose output goes up the line, never through the disk under test.
// The process ends with its stream.
func (a *agent) spawn(argv []string) (int, func(net.Conn), error) {
	if len(argv) == 0 {
		return 0, nil, errors.New("no command")
	}
	output, childEnd, err := os.Pipe()
	if err != nil {
		return 0, nil, err
	}
	started, err := a.children.start(argv, a.dir, childEnd)
	if err = errors.Join(err, childEnd.Close()); err != nil {
		return 0, nil, errors.Join(err, output.Close())
	}
	return started.pid, func(stream net.Conn) {
		defer output.Close() //nolint:errcheck // only read from
		go func() {
			_, _ = io.Copy(io.Discard, stream)
			select {
			case <-started.exited:
			default:
				_ = a.signal(wire.Signalling{PID: started.pid, Signal: "KILL"})
			}
		}()
		// Sends may fail, but reading goes on so that the process never blocks on a full pipe.
		lines := bufio.NewReaderSize(output, 1<<20)
		for {
			line, _, err := lines.ReadLine()
			if err != nil {
				break
			}
			_ = wire.Send(stream, wire.Output{Line: string(line)})
		}
		<-started.exited
		_ = wire.Send(stream, wire.Output{Exited: true, Code: started.code})
	}, nil
}

func (a *agent) signal(in wire.Signalling) error {
	switch signal := unix.SignalNum("SIG" + in.Signal); signal {
	case unix.SIGKILL:
		// The signal goes first, so that a stalled write wakes into a process that is already dying.
		if dying, err := a.children.signal(in.PID, signal); dying == nil || err != nil {
			return err
		}
		return a.disk.WhileThawed(func() error { return a.children.kill(in.PID) })
	case unix.SIGTERM, unix.SIGSTOP, unix.SIGCONT:
		_, err := a.children.signal(in.PID, signal)
		return err
	default:
		return fmt.Errorf("unknown signal %q", in.Signal)
	}
}

func inspect(pid int) (state wire.ProcessState, err error) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	for _, path := range threads {
		stat, _ := os.ReadFile(path) // a thread may end meanwhile
		// The state follows the name, which is in brackets and may hold anything.
		if at := bytes.LastIndexByte(stat, ')') + 2; at > 1 && at < len(stat) {
			state.Threads++
			switch stat[at] {
			case 'T':
				state.Stopped++
			case 'D':
				state.Blocked++
			}
		}
	}
	return state, err
}
