package broker

import (
	"context"
	"errors"
	"fmt"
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
	code   int      // valid once exited; None if the line broke first
	tail   []string // likewise
}

func (n *Node) spawn(ctx context.Context, argv []string, onLine func(string)) (*Process, error) {
	pid, stream, err := wire.Spawn.Open(ctx, n.Agent, argv)
	if err != nil {
		return nil, err
	}
	p := &Process{agent: n.Agent, pid: pid, exited: make(chan struct{}), code: history.None}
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
			const kept = 500
			p.tail = append(p.tail[max(0, len(p.tail)-kept):], output.Line)
			onLine(output.Line)
		}
	}()
	return p, nil
}

// Signal sends KILL, TERM, STOP or CONT.
func (p *Process) Signal(ctx context.Context, signal string) error {
	_, err := wire.Signal.Call(ctx, p.agent, wire.Signalling{PID: p.pid, Signal: signal})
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

// lastWords are the lines that say why a process exited: its first errors, or failing that its last output.
func (p *Process) lastWords() string {
	const most = 6
	lines := slices.DeleteFunc(slices.Clone(p.tail), func(line string) bool { return !errorLine.MatchString(line) })
	if len(lines) == 0 {
		lines = p.tail[max(0, len(p.tail)-most):]
	}
	return "\n    " + strings.Join(lines[:min(most, len(lines))], "\n    ")
}

// RunTool runs one of Kafka's classes on the node, in its folder, and passes on what it prints.
func (n *Node) RunTool(ctx context.Context, onLine func(string), class string, args ...string) error {
	p, err := n.spawn(ctx, n.cluster.java(n, class, args...), onLine)
	if err != nil {
		return err
	}
	code, err := p.Wait(ctx)
	if err == nil && code != 0 {
		return fmt.Errorf("%s exited with code %d:%s", class, code, p.lastWords())
	}
	return err
}

// StartClient starts one of Kafka's client tools on the client node, with a file named client.properties.
func (c *Cluster) StartClient(ctx context.Context, config map[string]string, onLine func(string), class string, args ...string) (*Process, error) {
	n, err := c.clientNode(ctx)
	if err != nil {
		return nil, err
	}
	if err := c.writeFiles(ctx, n, wire.File{Path: "client.properties", Data: properties(config)}); err != nil {
		return nil, err
	}
	return n.spawn(ctx, c.java(n, class, args...), onLine)
}
