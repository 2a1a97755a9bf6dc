package agent

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
)

// guest is the agent on a host that ackproof did not start. It writes down each undo before it acts.
type guest struct {
	dir, owner string
	lease      *time.Timer
	journal    atomic.Pointer[journal]
	watchdog   atomic.Pointer[watchdog] // while a fault is in force

	acting sync.Mutex
	ended  bool
}

func runAttached(options Options, line io.ReadWriteCloser) error {
	if self, err := os.Executable(); err == nil && options.Uploaded {
		_ = os.Remove(self) // it goes on running, and nothing is left however it ends
	}
	defer os.Remove(options.Dir) //nolint:errcheck // it stays while it holds a journal
	g := &guest{dir: options.Dir, owner: rand.Text(), lease: time.NewTimer(wire.LeaseTerm)}
	silence := serve(g.server(), line, g.lease)
	return errors.Join(silence, g.act(func(j *journal) error {
		g.ended = true
		return g.undo(j)
	}))
}

// act lets one change happen at a time, so that an undo cannot overtake its fault.
func (g *guest) act(change func(*journal) error) error {
	g.acting.Lock()
	defer g.acting.Unlock()
	j := g.journal.Load()
	if j == nil || g.ended {
		return errors.New("the agent is not attached to a node")
	}
	return change(j)
}

func (g *guest) server() wire.Server {
	var none wire.Nothing
	s := wire.Server{}
	wire.Hello.Handle(s, func(wire.Nothing) (wire.Greeting, error) {
		return wire.Greeting{Protocol: wire.Protocol, Dir: g.dir}, nil
	})
	wire.Attach.Handle(s, func(service wire.Service) (wire.Nothing, error) {
		g.journal.Store(&journal{g.dir, service})
		return none, nil
	})
	wire.Renew.Handle(s, func(wire.Nothing) (wire.Nothing, error) { return none, g.renew() })
	wire.Look.Handle(s, func(wire.Nothing) (view wire.HostView, err error) {
		err = g.act(func(j *journal) error {
			view = j.look()
			return nil
		})
		return view, err
	})
	votes := &ballot{}
	wire.Vote.Handle(s, func(wire.Nothing) (wire.Election, error) { return votes.read(g.journal.Load().service) })
	wire.Apply.Handle(s, func(fault wire.Fault) (wire.Nothing, error) {
		return none, g.act(func(j *journal) error { return g.filter(j, fault.Rules) })
	})
	wire.Measure.Handle(s, func(int) (wire.Evidence, error) { return g.journal.Load().table().Measure() })
	wire.Stop.Handle(s, func(how wire.Stopping) (pid int, err error) {
		err = g.act(func(j *journal) error {
			pid, err = g.stop(j, how)
			return err
		})
		return pid, err
	})
	wire.Undo.Handle(s, func(int) (wire.Nothing, error) { return none, g.act(g.undo) })
	wire.Heal.Handle(s, func(wire.Nothing) (done []string, err error) {
		err = g.act(func(j *journal) error {
			done, err = j.replay(anyOwner)
			return err
		})
		return done, err
	})
	return s
}

func (g *guest) renew() error {
	g.lease.Reset(wire.LeaseTerm)
	dog := g.watchdog.Load()
	if dog == nil {
		return nil
	}
	if err := dog.feed(); (err != nil || !g.journal.Load().exists()) && g.watchdog.Load() == dog {
		return errors.New("its watchdog is gone, or somebody else has healed the fault")
	}
	return nil
}

// promise writes the undo down, and has a watchdog stand over it.
func (g *guest) promise(j *journal, undo entry) error {
	undo.Owner = g.owner
	if err := j.create(undo); err != nil {
		return err
	}
	dog, err := startWatchdog(j.path(), g.owner)
	if err != nil {
		return errors.Join(fmt.Errorf("no watchdog could be started, so nothing was done: %w", err), os.Remove(j.path()))
	}
	g.watchdog.Store(dog)
	return nil
}

func (g *guest) undo(j *journal) error {
	// Released after a failure, the watchdog tries again.
	if dog := g.watchdog.Swap(nil); dog != nil {
		defer dog.release()
	}
	_, err := j.replay(g.owner)
	return err
}

func (g *guest) filter(j *journal, rules []wire.Rule) error {
	for _, rule := range rules {
		if len(rule.Ports) == 0 || slices.Contains(rule.Ports, 0) || len(rule.Peers) > 0 || rule.Action == wire.Queue {
			return errors.New("on an existing host, a rule can only drop or reject named ports")
		}
	}
	if err := g.promise(j, entry{}); err != nil {
		return err
	}
	return j.locked(func() error { return j.table().Apply(rules) })
}

func (g *guest) stop(j *journal, how wire.Stopping) (pid int, err error) {
	server, running := find(j.service)
	switch {
	case !running:
		return 0, errors.New("the process was not running")
	case server.Main:
		return 0, errors.New("the process is its container's main one, so nothing would be left to start it again")
	}
	var all []process
	for _, other := range servers() {
		all = append(all, identify(other.PID))
	}
	undo := entry{Stopped: identify(server.PID), GoneBy: time.Now().Add(stopPatience), NotBefore: time.Now().Add(how.Rest)}
	if err := g.promise(j, undo); err != nil {
		return 0, err
	}
	err = j.locked(func() error {
		if how.Kill {
			return unix.Kill(server.PID, unix.SIGKILL)
		}
		failure := j.shell(j.service.Stop, undo.GoneBy, nil)
		if failure != nil { // it probably sent no signal, so the undo need not wait long
			undo.Owner, undo.GoneBy = g.owner, time.Now().Add(3*time.Second)
			failure = errors.Join(fmt.Errorf("the stop command failed: %w", failure), j.write(undo))
		}
		return failure
	})
	if err != nil {
		return 0, err
	}
	until(undo.GoneBy, func() bool { return slices.ContainsFunc(all, process.gone) })
	if i := slices.IndexFunc(all, func(p process) bool { return p != undo.Stopped && (p.gone() || p.shuttingDown()) }); i >= 0 {
		return 0, fmt.Errorf("another Kafka process on the host, %d, has ended too, and ackproof will not start it", all[i].PID)
	}
	if !undo.Stopped.gone() {
		return 0, fmt.Errorf("process %d still runs %s after the stop command", server.PID, stopPatience)
	}
	return server.PID, nil
}
