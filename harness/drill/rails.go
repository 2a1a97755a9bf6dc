package drill

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// picture is the whole cluster at one moment. The rails are pure functions of it.
type picture struct {
	partitions []history.PartitionState
	minISR     map[string]int
	// voters are a KRaft quorum's, and following those of them that keep up.
	voters, following []int32
	// silent has a sentence on each broker that did not answer, and unseen on what else the picture may lack.
	silent, unseen []string
}

// listed names every partition, up to a number that a screen can still hold.
func listed(partitions []string) string {
	const most = 200
	if len(partitions) > most {
		partitions = append(slices.Clip(partitions[:most]), fmt.Sprintf("and %s more", text.Number(int64(len(partitions)-most))))
	}
	return strings.Join(partitions, ", ")
}

// finding is a sentence on the partitions that match, if there are any.
func (p picture) finding(lead string, matches func(history.PartitionState) bool) []string {
	var found []string
	for _, state := range p.partitions {
		if matches(state) {
			found = append(found, state.String())
		}
	}
	if found == nil {
		return nil
	}
	return []string{fmt.Sprintf("%s: %s.", strings.ReplaceAll(lead, "%n", text.Counted(len(found), "partition")), listed(found))}
}

// unsound says why the cluster can take no fault at all.
func (p picture) unsound() []string {
	reasons := slices.Concat(
		p.finding("The cluster has %n offline", func(s history.PartitionState) bool { return s.Leader == history.None }),
		p.finding("The cluster has %n under-replicated", func(s history.PartitionState) bool {
			return s.Leader != history.None && len(s.ISR) < len(s.Replicas)
		}), p.silent)
	for _, id := range p.voters {
		if !slices.Contains(p.following, id) {
			reasons = append(reasons, fmt.Sprintf("Controller %d does not keep up with the quorum.", id))
		}
	}
	return reasons
}

// strike is a step on one node.
type strike struct {
	step, kind string
	node       history.Node
}

// risks says what the strike would break. A dropped client port counts as the loss of the broker,
// since replication may use the same port.
func (p picture) risks(s strike, allowBlackout bool) []string {
	lead, id := s.step+" on "+s.node.Name, s.node.ID
	left := func(state history.PartitionState) int {
		if !slices.Contains(state.ISR, id) {
			return len(state.Replicas) + p.minISR[state.Topic] // untouched
		}
		return len(state.ISR) - 1
	}
	reasons := slices.Concat(
		p.finding(lead+" would take %n offline", func(state history.PartitionState) bool { return left(state) == 0 }),
		p.finding(lead+" would take %n below min ISR", func(state history.PartitionState) bool {
			return left(state) > 0 && left(state) < p.minISR[state.Topic]
		}))
	if s.kind != "drop" && slices.Contains(p.following, id) && len(p.following)-1 <= len(p.voters)/2 {
		reasons = append(reasons, fmt.Sprintf("%s would lose the controller quorum: %d of %d voters would be left.", lead, len(p.following)-1, len(p.voters)))
	}
	if s.kind == "drop" && !allowBlackout {
		reasons = append(reasons, p.finding(lead+" needs --allow-blackout, because it would black out %n of other topics", func(state history.PartitionState) bool {
			return state.Leader == id && state.Topic != ownTopic
		})...)
	}
	return reasons
}

// damage is what has broken beyond the loss of the struck node. While that node still leads a partition,
// its followers may fall out of the ISR: they cannot reach it either. While electing, its partitions may lack a leader.
func (p picture) damage(struck int32, electing bool) []string {
	return slices.Concat(
		p.finding("The cluster has %n offline", func(s history.PartitionState) bool {
			return s.Leader == history.None && (!electing || !slices.Contains(s.Replicas, struck))
		}),
		p.finding("The cluster has %n short of another replica", func(s history.PartitionState) bool {
			missing := func(id int32) bool { return id != struck && !slices.Contains(s.ISR, id) }
			return s.Leader != history.None && s.Leader != struck && slices.ContainsFunc(s.Replicas, missing)
		}))
}
