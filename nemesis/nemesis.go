package nemesis

import (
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
	proofGrace  = 3 * time.Second
	undoTimeout = 10 * time.Minute // a real broker may be slow to finish stopping
)

// Nemesis injects and heals faults, and reports each change in one. Its methods are for one goroutine at a time.
type Nemesis struct {
	env    Env
	now    func() time.Duration
	report func(history.Fault)

	watching context.Context
	stop     context.CancelFunc
	faults   []*life

	// changing keeps the timers of background faults from healing one while the caller injects or heals another.
	changing sync.Mutex
	timers   errgroup.Group
}

// life is one fault from injection to proof of healing.
type life struct {
	name string
	injected
	proven, cured *search
	cancelTimer   context.CancelFunc // set for a fault that heals in the background

	mu     sync.Mutex
	record history.Fault
}

// New returns a nemesis with no fault in force. Close it.
func New(env Env, now func() time.Duration, report func(history.Fault)) *Nemesis {
	env.named = map[string][]*broker.Node{}
	n := &Nemesis{env: env, now: now, report: report}
	n.watching, n.stop = context.WithCancel(context.Background())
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
	n.changing.Lock()
	defer n.changing.Unlock()
	n.env.id = int(lastID.Add(1))
	l := &life{name: name, record: history.Fault{ID: len(n.faults) + 1, Kind: kind, Step: name, Start: n.now()}}
	n.faults = append(n.faults, l)
	var err error
	l.injected, err = fault.inject(ctx, &n.env)
	n.env.named[name], n.env.pinned = l.nodes, pin{}
	if err != nil {
		l.prove = known("", fmt.Errorf("it could not be injected: %w", err))
	}
	if l.healed == nil {
		l.healed = known("nothing was changed", nil)
	}
	n.update(l, func(record *history.Fault) {
		if record.Nodes, record.Summary, record.Effects = namesOf(l.nodes), l.summary, l.effects; l.age > 0 {
			record.Start = max(record.Start, n.now()-l.age)
		}
	})
	l.proven = startSearch(n.watching, l.prove, func(text string, found bool) {
		n.update(l, func(record *history.Fault) { record.Proof, record.Proven = text, found })
	})
	if err != nil || l.undo == nil {
		l.proven.giveUp()
		return errors.Join(err, n.heal(ctx, l))
	}
	return nil
}

func (n *Nemesis) update(l *life, change func(*history.Fault)) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change(&l.record)
	n.report(l.record)
}

// Heal undoes the fault of that name or, with none, every fault that is in force, the latest first.
// It undoes them even if ctx has ended.
func (n *Nemesis) Heal(ctx context.Context, name string) (err error) {
	n.changing.Lock()
	defer n.changing.Unlock()
	for _, l := range slices.Backward(n.faults) {
		if l.cured == nil && (name == "" || name == l.name) {
			err = errors.Join(err, n.heal(ctx, l))
		}
	}
	return err
}

// InForce says whether any fault has yet to be undone.
func (n *Nemesis) InForce() bool {
	n.changing.Lock()
	defer n.changing.Unlock()
	return slices.ContainsFunc(n.faults, func(l *life) bool { return l.cured == nil })
}

// HealLast undoes the fault that was injected last, which must still be in force.
func (n *Nemesis) HealLast(ctx context.Context) error {
	n.changing.Lock()
	defer n.changing.Unlock()
	return n.heal(ctx, n.faults[len(n.faults)-1])
}

func (n *Nemesis) heal(ctx context.Context, l *life) (err error) {
	if l.cancelTimer != nil {
		l.cancelTimer()
	}
	grace, cancel := context.WithTimeout(ctx, proofGrace)
	defer cancel()
	undoing, cancel := context.WithTimeout(context.WithoutCancel(ctx), undoTimeout)
	defer cancel()
	var final string
	if l.proven.await(grace) {
		// By now the counts are complete. Where an overlapping fault hides them, the first proof stands.
		if text, err := l.prove(undoing); err == nil {
			final = text
		}
	}
	if l.undo != nil {
		if err = l.undo(undoing); err != nil {
			err = fmt.Errorf("the %s fault could not be undone: %w", l.record.Kind, err)
			l.healed = known("", err)
		}
	}
	n.update(l, func(record *history.Fault) {
		if record.End = n.now(); final != "" {
			record.Proof = final
		}
	})
	// In the background, because the proof may have to wait for other faults on the same nodes to heal.
	l.cured = startSearch(n.watching, l.healed, func(text string, found bool) {
		n.update(l, func(record *history.Fault) { record.HealProof, record.Healed = text, found })
	})
	return err
}

// Follow returns a function, for any goroutine, that gives the record of the fault of that name.
// If the fault has been undone, that function first waits for the proof that it healed, or for its ctx to end.
func (n *Nemesis) Follow(name string) func(context.Context) history.Fault {
	n.changing.Lock()
	defer n.changing.Unlock()
	l := n.faults[slices.IndexFunc(n.faults, func(l *life) bool { return l.name == name })]
	cured := l.cured
	return func(ctx context.Context) history.Fault {
		if cured != nil {
			select {
			case <-cured.done:
			case <-ctx.Done():
			}
		}
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.record
	}
}

// Close heals every fault, and waits until each has proven that it healed or ctx ends.
func (n *Nemesis) Close(ctx context.Context) error {
	defer n.stop()
	err := n.Heal(ctx, "")
	for _, l := range n.faults {
		l.cured.await(ctx)
	}
	return err
}
