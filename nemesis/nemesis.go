package nemesis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

const (
	// proofGrace is how long a heal waits for a fault that has not yet shown any effect.
	proofGrace = 3 * time.Second
	// undoTimeout is long because a real broker may be slow to finish stopping.
	undoTimeout = 10 * time.Minute
)

// Nemesis injects and heals faults, and reports every change in a fault's record. Its methods are for one goroutine
// at a time.
type Nemesis struct {
	env    Env
	now    func() time.Duration
	report func(history.Fault)

	// polling is the context of every poll for evidence.
	polling     context.Context
	stopPolling context.CancelFunc
	faults      []*trackedFault

	// changing keeps the timers of background faults from healing one while the caller injects or heals another.
	changing sync.Mutex
	timers   errgroup.Group
}

// trackedFault is one fault, from its injection to the proof that it healed.
type trackedFault struct {
	injected
	name  string
	proof *poll
	// tentative keeps the fault from being reported until it is proven.
	tentative bool
	// healProof is nil until the fault has been undone.
	healProof *poll
	// cancelTimer is set for a fault that heals in the background.
	cancelTimer context.CancelFunc

	mu     sync.Mutex
	record history.Fault
}

func (f *trackedFault) inForce() bool { return f.healProof == nil }

func (f *trackedFault) proven() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.record.Proven
}

// New returns a nemesis with no fault in force. Close it.
func New(env Env, now func() time.Duration, report func(history.Fault)) *Nemesis {
	env.nodesOfFault = map[string][]*broker.Node{}
	n := &Nemesis{env: env, now: now, report: report}
	n.polling, n.stopPolling = context.WithCancel(context.Background())
	return n
}

// UseTopic makes roles such as "leader" those of another topic.
func (n *Nemesis) UseTopic(topic string) { n.env.Topics = []string{topic} }

// Resolve returns the nodes that have those roles now.
func (n *Nemesis) Resolve(ctx context.Context, targets Targets) ([]*broker.Node, error) {
	return n.env.resolve(ctx, targets)
}

// Inject puts a fault in force until it is healed by its name, which later faults can also aim at.
func (n *Nemesis) Inject(ctx context.Context, kind, name string, fault Fault) error {
	return n.track(ctx, &trackedFault{name: name}, kind, fault)
}

func (n *Nemesis) track(ctx context.Context, f *trackedFault, kind string, fault Fault) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	f.record = history.Fault{ID: len(n.faults) + 1, Kind: kind, Step: f.name, Start: n.now()}
	n.faults = append(n.faults, f)

	var err error
	f.injected, err = fault.inject(ctx, &n.env)
	n.env.nodesOfFault[f.name] = f.nodes
	n.env.pinned = pinnedTargets{}
	if err != nil {
		f.prove = fixedEvidence("", fmt.Errorf("it could not be injected: %w", err))
	}
	if f.healed == nil {
		f.healed = fixedEvidence("nothing was changed", nil)
	}

	n.update(f, func(record *history.Fault) {
		record.Nodes = namesOf(f.nodes)
		record.Summary = f.summary
		record.Effects = f.effects
		if f.age > 0 {
			record.Start = max(record.Start, n.now()-f.age)
		}
	})
	f.proof = startPoll(n.polling, f.prove, func(text string, found bool) {
		n.update(f, func(record *history.Fault) { record.Proof, record.Proven = text, found })
	})
	if err != nil || f.undo == nil {
		f.proof.giveUp()
		return errors.Join(err, n.heal(ctx, f))
	}
	return nil
}

// update changes a fault's record, and reports it.
func (n *Nemesis) update(f *trackedFault, change func(*history.Fault)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.record)
	if f.record.Proven || !f.tentative {
		n.report(f.record)
	}
}

// Heal undoes the fault of that name or, with none, every fault that is in force, the latest first.
// It undoes them even if ctx has ended.
func (n *Nemesis) Heal(ctx context.Context, name string) (err error) {
	n.changing.Lock()
	defer n.changing.Unlock()
	for _, f := range slices.Backward(n.faults) {
		if f.inForce() && (name == "" || name == f.name) {
			err = errors.Join(err, n.heal(ctx, f))
		}
	}
	return err
}

// InForce says whether any fault has yet to be undone.
func (n *Nemesis) InForce() bool {
	n.changing.Lock()
	defer n.changing.Unlock()
	return slices.ContainsFunc(n.faults, (*trackedFault).inForce)
}

// HealLast undoes the fault that was injected last, which must still be in force.
func (n *Nemesis) HealLast(ctx context.Context) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	return n.heal(ctx, n.faults[len(n.faults)-1])
}

func (n *Nemesis) heal(ctx context.Context, f *trackedFault) (err error) {
	if f.cancelTimer != nil {
		f.cancelTimer()
	}
	grace, cancel := context.WithTimeout(ctx, proofGrace)
	defer cancel()
	if f.tentative {
		cancel()
	}
	undoing, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()

	var finalProof string
	if f.proof.await(grace) {
		// The proof is taken again, because its counts, such as those of dropped packets, are now final.
		// If an overlapping fault makes that fail, the first proof stands.
		if text, err := f.prove(undoing); err == nil {
			finalProof = text
		}
	}
	if f.undo != nil {
		err = f.undo(undoing)
		f.undo = nil // That of a pause holds its process, with the end of its log, and a soak has hundreds.
	}
	if f.tentative && finalProof == "" { // It may have fired at the last moment.
		if text, err := f.prove(undoing); err == nil {
			n.update(f, func(record *history.Fault) { record.Proof, record.Proven = text, true })
		}
	}
	if err != nil {
		err = fmt.Errorf("the %s fault could not be undone: %w", f.record.Kind, err)
		f.healed = fixedEvidence("", err)
	}
	n.update(f, func(record *history.Fault) {
		record.End = n.now() + f.lingers
		record.Proof = cmp.Or(finalProof, record.Proof)
	})
	// This goes on in the background, because it may have to wait for other faults on the same nodes to heal.
	f.healProof = startPoll(n.polling, f.healed, func(text string, found bool) {
		n.update(f, func(record *history.Fault) { record.HealProof, record.Healed = text, found })
	})
	return err
}

// Follow returns a function, for any goroutine, that gives the record of the fault of that name.
// If the fault has been undone, that function first waits for the proof that it healed, or for its ctx to end.
func (n *Nemesis) Follow(name string) func(context.Context) history.Fault {
	n.changing.Lock()
	defer n.changing.Unlock()
	f := n.faults[slices.IndexFunc(n.faults, func(f *trackedFault) bool { return f.name == name })]
	healProof := f.healProof
	return func(ctx context.Context) history.Fault {
		if healProof != nil {
			select {
			case <-healProof.done:
			case <-ctx.Done():
			}
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		return f.record
	}
}

// Close heals every fault, and waits until each has proven that it healed or ctx ends.
func (n *Nemesis) Close(ctx context.Context) error {
	defer n.stopPolling()
	err := n.Heal(ctx, "")
	for _, f := range n.faults {
		f.healProof.await(ctx)
	}
	return err
}
