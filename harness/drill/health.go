package drill

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/trait"
)

// clusterState is the whole cluster at one moment. The health checks are pure functions of it.
type clusterState struct {
	partitions []history.PartitionState
	minISR     map[string]int
	// voters are the members of a KRaft quorum, and caughtUp are those of them that keep up with its leader.
	voters, caughtUp []int32
	// probed are the nodes that their platform may restart if their port is blocked.
	probed []int32
	// unreachable has a sentence on each broker that did not answer.
	unreachable []string
	// unreadable has a sentence on each part of the state that could not be read.
	unreadable []string
}

func (s clusterState) hasDrillTopic() bool {
	return slices.ContainsFunc(s.partitions, func(p history.PartitionState) bool { return p.Topic == drillTopic })
}

// problems says why the cluster can take no fault at all.
func (s clusterState) problems() []string {
	offline := func(p history.PartitionState) bool { return p.Leader == history.None }
	underReplicated := func(p history.PartitionState) bool { return !offline(p) && len(p.ISR) < len(p.Replicas) }
	problems := slices.Concat(
		s.report("The cluster has", "offline", offline),
		s.report("The cluster has", "under-replicated", underReplicated),
		s.unreachable,
	)
	for _, id := range s.voters {
		if !slices.Contains(s.caughtUp, id) {
			problems = append(problems, fmt.Sprintf("Controller %d does not keep up with the quorum.", id))
		}
	}
	return problems
}

func (s clusterState) healthy() bool { return len(s.problems()) == 0 }

// isBlackout says whether a fault cuts only the client port, so that its broker keeps its partitions and its vote.
func isBlackout(fault trait.Drill) bool { return fault.Leadership == trait.BlackedOut }

// risks says what a step would break if it hit those nodes at once. A blackout counts as the loss of the brokers'
// replicas, since replication may use the client port too.
func (s clusterState) risks(step scenario.Step, nodes []history.Node, allowBlackout bool) []string {
	var hit []int32
	var names []string
	for _, n := range nodes {
		hit, names = append(hit, n.ID), append(names, n.Name)
	}
	subject := step.Name + " on " + text.Listed(names)
	goesOffline := func(p history.PartitionState) bool { return overlap(p.ISR, hit) && without(p.ISR, hit) == nil }
	fallsBelowMinISR := func(p history.PartitionState) bool {
		left := len(without(p.ISR, hit))
		return overlap(p.ISR, hit) && left > 0 && left < s.minISR[p.Topic]
	}
	risks := slices.Concat(
		s.report(subject+" would take", "offline", goesOffline),
		s.report(subject+" would take", "below min ISR", fallsBelowMinISR),
	)

	blackout := isBlackout(step.Kind.Traits.Drill)
	votersLeft := len(without(s.caughtUp, hit))
	keepsItsVote := blackout && !overlap(s.probed, hit)
	if !keepsItsVote && overlap(s.caughtUp, hit) && votersLeft <= len(s.voters)/2 {
		risks = append(risks, fmt.Sprintf("%s would lose the controller quorum: %d of %d voters would be left.",
			subject, votersLeft, len(s.voters)))
	}
	if blackout && !allowBlackout {
		ledByHit := func(p history.PartitionState) bool {
			return slices.Contains(hit, p.Leader) && p.Topic != drillTopic
		}
		needsConsent := subject + " needs --allow-blackout, because it would black out"
		risks = append(risks, s.report(needsConsent, "of other topics", ledByHit)...)
	}
	return risks
}

// damage says what has broken beyond the loss of a fault's targets. While a target still leads a partition, the
// followers may fall out of the ISR, since they cannot reach it either. While elections are under way, the targets'
// partitions may lack a leader.
func (s clusterState) damage(targets []int32, electing bool) []string {
	offline := func(p history.PartitionState) bool {
		expected := electing && overlap(p.Replicas, targets)
		return p.Leader == history.None && !expected
	}
	lacksAnotherReplica := func(p history.PartitionState) bool {
		missing := without(without(p.Replicas, targets), p.ISR)
		return p.Leader != history.None && !slices.Contains(targets, p.Leader) && missing != nil
	}
	return slices.Concat(
		s.report("The cluster has", "offline", offline),
		s.report("The cluster has", "short of another replica", lacksAnotherReplica),
	)
}

// without returns the nodes that are not among the others, or nil.
func without(nodes, others []int32) (left []int32) {
	for _, id := range nodes {
		if !slices.Contains(others, id) {
			left = append(left, id)
		}
	}
	return left
}

func overlap(nodes, others []int32) bool { return len(without(nodes, others)) < len(nodes) }

// report returns one sentence that counts and names the matching partitions, or nothing if none matches.
// The count goes between the two texts, as in "The cluster has 1 partition offline: orders-0."
func (s clusterState) report(before, after string, matches func(history.PartitionState) bool) []string {
	var names []string
	for _, p := range s.partitions {
		if matches(p) {
			names = append(names, p.String())
		}
	}
	if len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s %s %s: %s.", before, text.Counted(len(names), "partition"), after, joinSome(names))}
}

// joinSome lists as many names as a screen can hold, and counts the rest.
func joinSome(names []string) string {
	const most = 200
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s, and %s more", strings.Join(names[:most], ", "), text.Number(int64(len(names)-most)))
}
