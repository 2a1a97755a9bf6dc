package search

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/workloads"
)

// These are the targets that the search aims at, as a scenario names them.
const (
	leader                 = "leader"
	follower               = "follower"
	controller             = "controller"
	standbyController      = "standby-controller"
	firstZooKeeper         = "zookeeper-1"
	groupCoordinator       = "group-coordinator"
	transactionCoordinator = "transaction-coordinator"
)

// target is a role, a node or an earlier fault. The zero value is no target.
type target struct {
	name string
	// partition is the one whose leader or follower is meant.
	partition int32
}

func (t target) isReplica() bool { return t.name == leader || t.name == follower }

func (t target) String() string {
	if t.isReplica() {
		return fmt.Sprintf("%s:%d", t.name, t.partition)
	}
	return t.name
}

// holdsOnlyMetadata says whether the target is sure to be no broker. Such a node syncs every write, so that neither
// a kill nor a power loss takes anything from it.
func (s *space) holdsOnlyMetadata(t target) bool {
	if s.cluster.ZooKeeper {
		return t.name == firstZooKeeper
	}
	return !s.cluster.Combined && (t.name == controller || t.name == standbyController)
}

// drawTarget prefers the node that has just become interesting. A new controller is spared all but harmless faults.
func (e *episodeBuilder) drawTarget(allowed trait.Targets, harm trait.Harm) target {
	if allowed == trait.OwnTargets {
		return target{}
	}
	next := e.nextTarget
	e.nextTarget = target{}
	spared := next.name == controller && (allowed == trait.BrokersOnly || harm != trait.Harmless)
	if next.name != "" && !spared {
		return next
	}
	partition := e.focus
	if e.random.IntN(5) == 0 {
		partition = int32(e.random.IntN(partitions))
	}
	return target{name: pick(e.random, e.weightedRoles(allowed)...), partition: partition}
}

// weightedRoles lists each role as often as it is to be drawn.
func (b *builder) weightedRoles(allowed trait.Targets) []string {
	var roles []string
	add := func(role string, weight int) { roles = append(roles, slices.Repeat([]string{role}, weight)...) }
	add(leader, 4)
	if b.space.topic.Replication > 1 {
		add(follower, 3)
	}
	workload := workloads.Spec{Kind: b.workload}
	if workload.Transactional() {
		add(transactionCoordinator, 2)
	}
	if workload.Grouped() {
		add(groupCoordinator, 2)
	}
	if allowed == trait.BrokersOnly {
		return roles
	}
	add(controller, 2)
	switch cluster := b.space.cluster; {
	case cluster.Controllers > 1 && cluster.ZooKeeper:
		add(firstZooKeeper, 1)
	case cluster.Controllers > 1:
		add(standbyController, 1)
	}
	return roles
}
