package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/trait"
)

const (
	// minSilence is how long a node must be silent to count as hit, so that one slow answer is not taken for the fault.
	minSilence      = 2 * time.Second
	operatorTimeout = 30 * time.Minute
)

// manualFault is a fault that an operator causes and undoes. ackproof only observes it, on whichever node it falls.
type manualFault struct {
	aim
	drill trait.Drill
	ask   func(string)
}

// ByHand turns a fault that needs a host into one that asks the operator.
func ByHand(kind string, fault Fault, ask func(string)) Fault {
	declared, _ := KindNamed(kind)
	if !declared.Traits.Drill.NeedsHost() {
		return fault
	}
	return &manualFault{aim: aimAt(TargetsOf(fault)...), drill: declared.Traits.Drill, ask: ask}
}

func (f *manualFault) inject(ctx context.Context, env *Env) (injected, error) {
	intended, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	do, _ := f.drill.Words(joinNames(intended), "")
	f.ask(do)
	partitions := env.partitions()
	controller := env.Cluster.ActiveController()
	hit, age, err := env.awaitSilentNode(ctx, partitions)
	if err != nil {
		return injected{nodes: intended}, err
	}
	do, undo := f.drill.Words(hit.Name, "")
	return injected{
		nodes:   []*broker.Node{hit},
		summary: do + ", by hand",
		effects: f.drill.Effects,
		age:     age,
		prove:   f.lostLeadership(env.Cluster, hit, partitions, controller),
		undo: func(context.Context) error {
			if !hit.Answers() {
				f.ask(undo)
			}
			return nil
		},
		healed: answering([]*broker.Node{hit}),
	}, nil
}

// lostLeadership is evidence that Kafka replaced the node in a role that it had before. Silence alone proves nothing,
// because a long pause is silence too. A fault that leaves the node its partitions needs only that it led one.
func (f *manualFault) lostLeadership(
	cluster *broker.Cluster, n *broker.Node, partitions []history.PartitionState, controller history.Controller,
) evidence {
	lostPartition := func(before history.PartitionState) bool {
		now, _ := cluster.Partition(before.Partition)
		return before.Leader == n.ID && (f.drill.Leadership == trait.BlackedOut || now.Epoch > before.Epoch)
	}
	return func(context.Context) (string, error) {
		lostQuorum := controller.ID == n.ID && cluster.ActiveController().Epoch > controller.Epoch
		if !lostQuorum && !slices.ContainsFunc(partitions, lostPartition) {
			const problem = "%s went silent, but it lost neither a partition of the drill nor the quorum's lead"
			return "", fmt.Errorf(problem, n.Name)
		}
		return n.Name + " stopped answering while it led; ackproof did not see how", nil
	}
}

// awaitSilentNode returns the first node to stop answering, and how long ago the fault first showed. In a graceful
// stop, its first sign is a leader that moves.
func (e *Env) awaitSilentNode(
	ctx context.Context, before []history.PartitionState,
) (silent *broker.Node, age time.Duration, err error) {
	ctx, cancel := clock.WithTimeout(ctx, operatorTimeout)
	defer cancel()
	lastLedAll := map[int32]time.Time{}
	err = broker.Await(ctx, func() error {
		now := e.partitions()
		for _, n := range e.Cluster.Nodes() {
			if stillLeads(n.ID, before, now) {
				lastLedAll[n.ID] = time.Now()
			}
			if silence := n.Silence(); silence >= minSilence {
				silent = n
				age = max(silence, time.Since(lastLedAll[n.ID])) + 2*broker.ObserveEvery
				return nil
			}
		}
		return errors.New("every node still answers")
	})
	return silent, age, err
}

// stillLeads says whether a broker leads every partition that it led before.
func stillLeads(id int32, before, now []history.PartitionState) bool {
	return slices.EqualFunc(before, now, func(before, now history.PartitionState) bool {
		return before.Leader != id || now.Leader == id
	})
}
