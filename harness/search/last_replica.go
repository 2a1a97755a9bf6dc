package search

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

// Random faults seldom take all of a partition's replicas, so they seldom reach an ISR of one, or a partition without a
// leader. Some episodes therefore take the followers one by one and then the leader, and let the first follower return
// first. It lacks acknowledged writes, so the partition must stay without a leader while the rest of the cluster works.

// lastReplicaFault is a fault on a leader that is alone in its ISR.
type lastReplicaFault struct {
	kind   nemesis.Kind
	choice trait.Choice
}

// lastReplicaFaults is empty if no ISR can be shrunk to one while the controllers stay well.
func (s *space) lastReplicaFaults(setup trait.Setup) (all []lastReplicaFault) {
	if s.topic.Replication == 1 || s.cluster.Combined || len(s.droppersOfFollowers(setup)) == 0 {
		return nil
	}
	for _, kind := range s.faults {
		if kind.Traits.Search.OnLastReplica == nil || !s.canRun(kind, setup) {
			continue
		}
		for _, choice := range kind.Traits.Search.OnLastReplica(setup) {
			all = append(all, lastReplicaFault{kind, choice})
		}
	}
	return all
}

func (s *space) droppersOfFollowers(setup trait.Setup) []nemesis.Kind {
	return slices.DeleteFunc(slices.Clone(s.faults), func(kind nemesis.Kind) bool {
		return !kind.Traits.Search.DropsFollowers || !s.canRun(kind, setup)
	})
}

// loseEveryReplica takes one seed for each replica.
func (e *episodeBuilder) loseEveryReplica(seeds []uint64, last lastReplicaFault) {
	limit := e.space.sessionTimeout() + 3*time.Second
	for i, seed := range seeds[:len(seeds)-1] {
		e.random = rand.New(rand.NewPCG(seed, 0))
		e.addFault(pick(e.random, e.space.droppersOfFollowers(e.setup())...), target{follower, e.focus}, nil)
		isr := len(seeds) - 1 - i
		e.await(scenario.Condition{Partition: e.focus, ISR: isr}, limit)
		if isr > 1 { // The follower falls behind, and the next fault meets clients that have recovered.
			e.await(scenario.Condition{Acked: 50}, 2*time.Second)
			e.sleepUpTo(time.Second)
		}
	}
	e.random, e.moment = rand.New(rand.NewPCG(seeds[len(seeds)-1], 0)), afterISRShrank
	switch {
	case !e.space.canRun(last.kind, e.setup()) || !e.countHarm(last.choice):
		e.awaitReaction(e.addRandomFault())
	case last.kind.Instant:
		e.awaitReturn(e.addFault(last.kind, target{leader, e.focus}, last.choice.Settings))
	default:
		lost := e.addFault(last.kind, target{leader, e.focus}, last.choice.Settings)
		e.await(scenario.Condition{Partition: e.focus, Offline: new(true)}, limit)
		first := e.heal(0)
		e.add(step{Sleep: e.space.sessionTimeout() + time.Second})
		e.nextTarget = target{name: first.name}
		// If all return together, a follower that only has to reconnect is elected before the leader has started.
		if e.random.IntN(2) == 0 {
			e.heal(len(e.inForce) - 1)
			e.awaitReturn(lost)
		}
	}
}

// awaitReturn waits until the last replica leads again. A broker can take many seconds to start on a busy machine.
func (e *episodeBuilder) awaitReturn(last addedFault) {
	e.await(scenario.Condition{Partition: e.focus, Up: nemesis.Targets{last.name}, Offline: new(false)}, 20*time.Second)
}
