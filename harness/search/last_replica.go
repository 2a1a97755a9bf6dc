package search

import (
	"slices"
	"time"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

// Random faults seldom take all of a partition's followers at once, so they seldom reach an ISR of one, or a partition
// without a leader. Some episodes therefore go straight to that state, and then try each fault on the leader in turn.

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

// shrinkISR leaves the leader of the episode's partition alone in its ISR.
func (e *episodeBuilder) shrinkISR() {
	kind := pick(e.random, e.space.droppersOfFollowers(e.setup())...)
	e.addFault(kind, target{followers, e.focus}, nil)
	e.await(scenario.Condition{Partition: e.focus, ISR: 1}, e.space.sessionTimeout()+3*time.Second)
	e.moment = afterISRShrank
}

// addLastReplicaFault returns false if the fault cannot run here, or would go beyond what Kafka promises.
func (e *episodeBuilder) addLastReplicaFault(fault lastReplicaFault) bool {
	if !e.space.canRun(fault.kind, e.setup()) || !e.countHarm(fault.choice) {
		return false
	}
	added := e.addFault(fault.kind, target{leader, e.focus}, fault.choice.Settings)
	limit := e.space.sessionTimeout() + 3*time.Second
	if fault.kind.Instant {
		e.await(scenario.Condition{Partition: e.focus, Up: nemesis.Targets{added.name}, Offline: new(false)}, limit)
	} else {
		e.await(scenario.Condition{Partition: e.focus, Offline: new(true)}, limit)
	}
	return true
}
