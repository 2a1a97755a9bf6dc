package broker

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

const brokerClass = "kafka.Kafka"

// Ending is a way to end Kafka's process.
type Ending string

// Terminate turns into Kill after stopPatience, as under an init system.
const (
	Kill      Ending = "KILL"
	Terminate Ending = "TERM"

	stopPatience = 60 * time.Second
)

// ErrNotRunning means that Kafka was already down on the node.
var ErrNotRunning = errors.New("the process was not running")

func (n *Node) start(ctx context.Context) error {
	c := n.cluster
	class := brokerClass
	if n.ZooKeeper {
		class = zooKeeperClass
	}
	p, err := n.spawn(ctx, c.java(n, class, "server.properties"), func(line string) {
		n.noteVersion(line)
		c.currentJournal().Log(n.Name, line)
	})
	if err != nil {
		return err
	}
	n.mu.Lock()
	n.process, n.pauses, n.stopping = p, 0, false
	n.mu.Unlock()
	n.record(history.Started)
	go func() {
		<-p.exited
		n.mu.Lock()
		asked := n.process != p || n.stopping || n.crashable > 0
		n.mu.Unlock()
		if c.alive.Err() != nil {
			return
		}
		n.record(history.Exited)
		if !asked && p.code != history.None && !n.restartIfSessionLingers(p) {
			c.fail(fmt.Errorf("%s exited by itself with code %d:%s", n.Name, p.code, p.lastWords()))
		}
	}()
	return nil
}

func (n *Node) current() *Process {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.process
}

// Running says whether Kafka's process exists, paused or not.
func (n *Node) Running() bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.process.running() || n.Host != nil && n.downs == 0
}

// Down ends Kafka and returns its exit code, or None if it was not running.
// It stays down until every Down has had its Up, whatever Down returned.
func (n *Node) Down(ctx context.Context, how Ending) (int, error) {
	if n.Host != nil {
		return n.stopService(ctx, how)
	}
	n.mu.Lock()
	n.downs++
	n.stopping = true
	p := n.process
	n.mu.Unlock()
	if !p.running() {
		return history.None, nil
	}
	if how == Terminate {
		patient, cancel := context.WithTimeout(ctx, stopPatience)
		defer cancel()
		if err := errors.Join(p.Signal(ctx, string(how)), p.Signal(ctx, "CONT")); err != nil {
			return history.None, err
		}
		if code, err := p.Wait(patient); err == nil {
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

// Up takes back one Down. It does not wait for Kafka to be ready.
func (n *Node) Up(ctx context.Context) error {
	if n.Host != nil {
		return n.startService(ctx)
	}
	n.mu.Lock()
	n.downs--
	wanted := n.downs == 0 && !n.process.running()
	killedAt := n.killedAt
	n.mu.Unlock()
	if !wanted {
		return nil
	}
	if err := n.awaitSessionExpiry(ctx, killedAt); err != nil {
		return err
	}
	return n.start(ctx)
}

// Pause stops every thread of Kafka's process, until every Pause has had its resume.
func (n *Node) Pause(ctx context.Context) (resume func(context.Context) error, err error) {
	n.mu.Lock()
	p := n.process
	n.pauses++
	n.mu.Unlock()
	if !p.running() {
		return nil, ErrNotRunning
	}
	if err := p.Signal(ctx, "STOP"); err != nil {
		return nil, err
	}
	n.record(history.Paused)
	return func(ctx context.Context) error {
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
	}, nil
}

// MayCrash says that Kafka may exit by itself, as it does when its disk fails, until done is called.
func (n *Node) MayCrash() (done func()) {
	add := func(count int) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.crashable += count
	}
	add(1)
	return func() { add(-1) }
}

// Threads counts the threads of Kafka's process.
func (n *Node) Threads(ctx context.Context) (wire.ProcessState, error) {
	p := n.current()
	if !p.running() {
		return wire.ProcessState{}, ErrNotRunning
	}
	return wire.Inspect.Call(ctx, n.Agent, p.pid)
}
