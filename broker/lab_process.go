package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

const (
	brokerClass = "kafka.Kafka"
	// stopTimeout is how long Kafka has to shut down before it is killed.
	stopTimeout = time.Minute
)

func (n *labNode) startProcess(ctx context.Context) error {
	class := brokerClass
	if n.mode() == zooKeeperServer {
		class = zooKeeperClass
	}
	command := n.owner.javaCommand(n.machine, n.installed(), class, "server.properties")
	flags, err := n.failpointFlags(ctx)
	if err != nil {
		return err
	}
	p, err := n.machine.spawn(ctx, slices.Insert(command, 1, flags...), func(line string) {
		n.noteFailpoint(line)
		n.noteVersion(line)
		n.owner.noteMigration(line)
		n.cluster.currentJournal().Log(n.Name, line)
	})
	if err != nil {
		return err
	}
	n.mu.Lock()
	n.process, n.pauses, n.stopping = p, 0, false
	n.mu.Unlock()
	n.record(history.Started)
	go n.watchForExit(p)
	return nil
}

// watchForExit fails the cluster if the process exits when no fault explains that.
func (n *labNode) watchForExit(p *Process) {
	<-p.exited
	n.mu.Lock()
	expected := n.process != p || n.stopping || n.mayCrash > 0
	n.mu.Unlock()
	if n.cluster.open.Err() != nil {
		return
	}
	n.record(history.Exited)
	agentLost := p.code == history.None // The goroutine that renews the agent's lease reports that.
	if expected || agentLost || n.restartIfSessionLingers(p) {
		return
	}
	n.cluster.fail(fmt.Errorf("%s exited by itself with code %d:%s", n.Name, p.code, p.exitMessage()))
}

func (n *labNode) Running() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.process.running()
}

func (n *labNode) Down(ctx context.Context, how backend.Ending) (int, error) {
	n.mu.Lock()
	n.downs++
	n.stopping = true
	p := n.process
	n.mu.Unlock()
	if !p.running() {
		return history.None, nil
	}
	if how == backend.Terminate {
		stopping, cancel := context.WithTimeout(ctx, stopTimeout)
		defer cancel()
		// A paused process acts on the signal only once it is resumed.
		if err := errors.Join(p.Signal(ctx, string(how)), p.Signal(ctx, "CONT")); err != nil {
			return history.None, err
		}
		if code, err := p.Wait(stopping); err == nil {
			return code, nil
		}
	}
	if err := p.Signal(ctx, string(Kill)); err != nil {
		return history.None, err
	}
	n.mu.Lock()
	n.killedAt = time.Now()
	n.mu.Unlock()
	return p.Wait(ctx)
}

func (n *labNode) Up(ctx context.Context) error {
	n.mu.Lock()
	n.downs--
	wanted := n.downs == 0 && !n.process.running() && n.inService()
	killedAt := n.killedAt
	n.mu.Unlock()
	if !wanted {
		return nil
	}
	if err := n.awaitSessionExpiry(ctx, killedAt); err != nil {
		return err
	}
	return n.startProcess(ctx)
}

func (n *labNode) Pause(ctx context.Context) (func(context.Context) error, error) {
	n.mu.Lock()
	p := n.process
	n.pauses++
	n.mu.Unlock()
	if !p.running() {
		return nil, ErrNotRunning
	}
	if err := p.Signal(ctx, "STOP"); err != nil {
		// The signal may have arrived although the call failed, and no caller will resume the process.
		return nil, errors.Join(err, n.resume(ctx, p))
	}
	n.record(history.Paused)
	return func(ctx context.Context) error { return n.resume(ctx, p) }, nil
}

// resume takes back one Pause, unless the paused process has been replaced meanwhile.
func (n *labNode) resume(ctx context.Context, p *Process) error {
	n.mu.Lock()
	if n.process == p {
		n.pauses--
	}
	last := n.process == p && n.pauses == 0 && p.running()
	n.mu.Unlock()
	if !last {
		return nil
	}
	n.record(history.Resumed)
	return p.Signal(ctx, "CONT")
}

func (n *labNode) MayCrash() (done func()) {
	add := func(count int) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.mayCrash += count
	}
	add(1)
	return func() { add(-1) }
}

func (n *labNode) Threads(ctx context.Context) (wire.ProcessState, error) {
	n.mu.Lock()
	p := n.process
	n.mu.Unlock()
	if !p.running() {
		return wire.ProcessState{}, ErrNotRunning
	}
	return wire.Inspect.Call(ctx, n.agent, p.pid)
}

// RunTool runs one of Kafka's classes in the folder of a lab's node, and passes on what it prints.
func (n *Node) RunTool(ctx context.Context, onLine func(string), class string, args ...string) error {
	node, inLab := n.nodeBackend.(*labNode)
	if !inLab {
		return backend.ErrLabOnly
	}
	return node.runTool(ctx, onLine, class, args...)
}

func (n *labNode) runTool(ctx context.Context, onLine func(string), class string, args ...string) error {
	p, err := n.machine.spawn(ctx, n.owner.javaCommand(n.machine, n.installed(), class, args...), onLine)
	if err != nil {
		return err
	}
	code, err := p.Wait(ctx)
	if err == nil && code != 0 {
		return fmt.Errorf("%s exited with code %d:%s", class, code, p.exitMessage())
	}
	return err
}
