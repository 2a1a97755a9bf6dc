package broker

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// Process is a program that an agent started.
type Process struct {
	agent  *wire.Client
	pid    int
	exited chan struct{}
	// code and tail may be read once exited is closed. The code is None if the agent was lost first.
	code int
	tail []string
}

// spawn starts a program in the machine's folder, and passes on each line that it prints.
func (m *machine) spawn(ctx context.Context, argv []string, onLine func(string)) (*Process, error) {
	pid, stream, err := wire.Spawn.Open(ctx, m.agent, argv)
	if err != nil {
		return nil, err
	}
	p := &Process{agent: m.agent, pid: pid, exited: make(chan struct{}), code: history.None}
	go func() {
		defer close(p.exited)
		defer stream.Close()
		for {
			output, err := wire.Receive[wire.Output](stream)
			if err != nil {
				return
			}
			if output.Exited {
				p.code = output.Code
				return
			}
			if m.maskSecrets != nil {
				output.Line = m.maskSecrets(output.Line)
			}
			const linesKept = 500
			if len(p.tail) == linesKept {
				p.tail = p.tail[1:]
			}
			p.tail = append(p.tail, output.Line)
			onLine(output.Line)
		}
	}()
	return p, nil
}

// Signal sends KILL, TERM, STOP or CONT.
func (p *Process) Signal(ctx context.Context, signal string) error {
	_, err := wire.Signal.Call(ctx, p.agent, wire.SignalRequest{PID: p.pid, Signal: signal})
	return err
}

// Wait returns the exit code: 128 plus the number of the signal, if one ended the process.
func (p *Process) Wait(ctx context.Context) (int, error) {
	select {
	case <-p.exited:
		if p.code == history.None {
			return p.code, errors.New("the agent is gone")
		}
		return p.code, nil
	case <-ctx.Done():
		return history.None, context.Cause(ctx)
	}
}

func (p *Process) running() bool {
	if p == nil {
		return false
	}
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

var errorLine = regexp.MustCompile(`^(ERROR|FATAL|Error|Exception|Caused by|[\w.]+(Exception|Error)\b)`)

// exitMessage is the lines that say why a process exited: its first errors, or failing that its last output.
func (p *Process) exitMessage() string {
	const maxLines = 6
	lines := slices.DeleteFunc(slices.Clone(p.tail), func(line string) bool { return !errorLine.MatchString(line) })
	if len(lines) == 0 {
		lines = p.tail[max(0, len(p.tail)-maxLines):]
	}
	return "\n    " + strings.Join(lines[:min(maxLines, len(lines))], "\n    ")
}
