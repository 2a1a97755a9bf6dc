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

var errNotAttached = errors.New("the agent is not attached to a node")

// attachedAgent is the agent on a host that ackproof did not start. Before each fault it writes how to undo it
// to a journal.
type attachedAgent struct {
	dir string
	// owner tells this agent's journal entries from those of other drills.
	owner   string
	lease   *time.Timer
	journal atomic.Pointer[journal]
	// watchdog is set while a fault is in force.
	watchdog atomic.Pointer[watchdog]

	// mu lets one change happen at a time, so that an undo cannot overtake its fault.
	mu    sync.Mutex
	ended bool
}

func runAttached(options Options, conn io.ReadWriteCloser) error {
	if self, err := os.Executable(); err == nil && options.Uploaded {
		_ = os.Remove(self) // The process keeps running, and leaves no file however it ends.
	}
	defer os.Remove(options.Dir) //nolint:errcheck // The folder stays while it holds a journal.
	a := &attachedAgent{dir: options.Dir, owner: rand.Text(), lease: time.NewTimer(wire.LeaseTerm)}
	leaseErr := serve(a.server(), conn, a.lease)
	undoErr := a.withJournal(func(j *journal) error {
		a.ended = true
		return a.undo(j)
	})
	return errors.Join(leaseErr, undoErr)
}

// withJournal runs fn while no other call does.
func (a *attachedAgent) withJournal(fn func(*journal) error) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	j := a.journal.Load()
	if j == nil || a.ended {
		return errNotAttached
	}
	return fn(j)
}

func (a *attachedAgent) server() wire.Server {
	s := newServer(a.dir)
	handleCommand(s, wire.Attach, func(service wire.Service) error {
		a.journal.Store(&journal{a.dir, service})
		return nil
	})
	handleCommand(s, wire.Renew, func(wire.Nothing) error { return a.renew() })
	handleQuery(s, wire.Look, func() (view wire.HostView, err error) {
		err = a.withJournal(func(j *journal) error {
			view = describeHost(j)
			return nil
		})
		return view, err
	})
	quorumState := &quorumStateReader{}
	handleQuery(s, wire.QuorumState, func() (wire.Election, error) {
		return quorumState.read(a.journal.Load().service)
	})
	handleCommand(s, wire.Apply, func(fault wire.Fault) error {
		return a.withJournal(func(j *journal) error { return a.applyRules(j, fault.Rules) })
	})
	wire.Measure.Handle(s, func(int) (wire.Evidence, error) { return a.journal.Load().table().Measure() })
	wire.Stop.Handle(s, func(request wire.StopRequest) (pid int, err error) {
		err = a.withJournal(func(j *journal) error {
			pid, err = a.stop(j, request)
			return err
		})
		return pid, err
	})
	handleCommand(s, wire.Undo, func(int) error { return a.withJournal(a.undo) })
	handleQuery(s, wire.Heal, func() (actions []string, err error) {
		err = a.withJournal(func(j *journal) error {
			actions, err = j.replay(anyOwner)
			return err
		})
		return actions, err
	})
	return s
}

func (a *attachedAgent) renew() error {
	a.lease.Reset(wire.LeaseTerm)
	current := a.watchdog.Load()
	if current == nil {
		return nil
	}
	guarded := current.renew() == nil && a.journal.Load().exists()
	// This agent's own undo may have released the watchdog meanwhile, which is no failure.
	if !guarded && a.watchdog.Load() == current {
		return errors.New("its watchdog is gone, or somebody else has healed the fault")
	}
	return nil
}

func describeHost(j *journal) wire.HostView {
	view := wire.HostView{Network: networkOf("self")}
	for _, kafka := range kafkaProcesses() {
		view.Servers = append(view.Servers, kafka.Process)
	}
	hasTable, err := j.table().Exists()
	if err != nil {
		view.NoFirewall = err.Error()
	} else if hasTable {
		view.Left = append(view.Left, "the firewall table "+j.service.Label())
	}
	if j.exists() {
		view.Left = append(view.Left, "a journal, or a folder that the agent may not read, at "+j.path())
	}
	return view
}

// prepareUndo writes the entry to the journal, and starts a watchdog that replays it if this agent cannot.
func (a *attachedAgent) prepareUndo(j *journal, entry journalEntry) error {
	if err := j.create(entry); err != nil {
		return err
	}
	started, err := startWatchdog(j.path(), a.owner)
	if err != nil {
		err = fmt.Errorf("no watchdog could be started, so nothing was done: %w", err)
		return errors.Join(err, os.Remove(j.path()))
	}
	a.watchdog.Store(started)
	return nil
}

func (a *attachedAgent) undo(j *journal) error {
	// If the replay fails, the released watchdog finds the journal and tries again.
	if current := a.watchdog.Swap(nil); current != nil {
		defer current.release()
	}
	_, err := j.replay(a.owner)
	return err
}

func (a *attachedAgent) applyRules(j *journal, rules []wire.Rule) error {
	for _, rule := range rules {
		if len(rule.Ports) == 0 || slices.Contains(rule.Ports, 0) || len(rule.Peers) > 0 || rule.Action == wire.Queue {
			return errors.New("on an existing host, a rule can only drop or reject named ports")
		}
	}
	if err := a.prepareUndo(j, journalEntry{Owner: a.owner}); err != nil {
		return err
	}
	return j.locked(func() error { return j.table().Apply(rules) })
}

func (a *attachedAgent) stop(j *journal, request wire.StopRequest) (pid int, err error) {
	target, running := findKafka(j.service)
	switch {
	case !running:
		return 0, errors.New("the process was not running")
	case target.Main:
		return 0, errors.New("the process is its container's main one, so nothing would be left to start it again")
	}
	var all []process
	for _, kafka := range kafkaProcesses() {
		all = append(all, identify(kafka.PID))
	}
	entry := journalEntry{
		Owner:     a.owner,
		Stopped:   identify(target.PID),
		GoneBy:    time.Now().Add(stopTimeout),
		NotBefore: time.Now().Add(request.MinDowntime),
	}
	if err := a.prepareUndo(j, entry); err != nil {
		return 0, err
	}
	err = j.locked(func() error {
		if request.Kill {
			return unix.Kill(target.PID, unix.SIGKILL)
		}
		return runStopCommand(j, entry)
	})
	if err != nil {
		return 0, err
	}
	if err := awaitExit(entry, all); err != nil {
		return 0, err
	}
	return target.PID, nil
}

// runStopCommand needs the journal's lock to be held.
func runStopCommand(j *journal, entry journalEntry) error {
	err := runCommand(j.dir, j.service.Stop, entry.GoneBy, nil)
	if err == nil {
		return nil
	}
	// The command probably sent no signal, so the undo need not wait long for Kafka to exit.
	entry.GoneBy = time.Now().Add(3 * time.Second)
	return errors.Join(fmt.Errorf("the stop command failed: %w", err), j.write(entry))
}

// awaitExit checks that, of all the host's Kafka processes, the stopped one exits and no other does.
func awaitExit(entry journalEntry, all []process) error {
	waitUntil(entry.GoneBy, func() bool { return slices.ContainsFunc(all, process.gone) })
	for _, other := range all {
		if other != entry.Stopped && (other.gone() || other.shuttingDown()) {
			return fmt.Errorf("another Kafka process on the host, %d, has ended too, and ackproof will not start it",
				other.PID)
		}
	}
	if !entry.Stopped.gone() {
		return fmt.Errorf("process %d still runs %s after the stop command", entry.Stopped.PID, stopTimeout)
	}
	return nil
}
