package checker

import (
	"maps"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// checkReplicas compares each partition's replicas by what was read from their own logs.
func (c *check) checkReplicas() {
	var unread, compacted, unaligned []string
	for _, log := range c.logs {
		nodes := slices.Sorted(maps.Keys(log.replicas))
		name := log.id.String()
		switch {
		case len(nodes) < 2:
			unread = append(unread, name)
		case log.config.compacts() || c.compactsKeys(log):
			compacted = append(compacted, name)
		case !sameOffsetRange(log.replicas):
			unaligned = append(unaligned, name)
		default:
			c.compareReplicas(log, nodes)
		}
	}
	// For a file that comes from no run, noteLimits says so once.
	if len(unread) > 0 && c.fromRun() {
		c.notChecked("replica-divergence in %s: fewer than two replicas' logs were read.", text.Listed(unread))
	}
	if len(compacted) > 0 {
		c.notChecked("replica-divergence in %s: each replica compacts its log at its own pace.",
			text.Listed(compacted))
	}
	if len(unaligned) > 0 {
		c.notChecked("replica-divergence in %s: the replicas' logs were read over different offsets.",
			text.Listed(unaligned))
	}
}

func sameOffsetRange(replicas map[int32]history.ReplicaLog) bool {
	ranges := map[[2]int64]bool{}
	for _, r := range replicas {
		ranges[[2]int64{r.From, r.Below}] = true
	}
	return len(ranges) == 1
}

func (c *check) compareReplicas(log *partitionLog, nodes []int32) {
	// The nodes in each group have equal logs.
	var groups [][]int32
	holders := map[history.Span]int{}
	for _, node := range nodes {
		spans := log.replicas[node].Spans
		for _, span := range spans {
			holders[span]++
		}
		sameLog := func(group []int32) bool { return slices.Equal(log.replicas[group[0]].Spans, spans) }
		if i := slices.IndexFunc(groups, sameLog); i >= 0 {
			groups[i] = append(groups[i], node)
		} else {
			groups = append(groups, []int32{node})
		}
	}
	if len(groups) == 1 {
		return
	}
	// The range runs from the first to the last span on which they differ.
	read := log.replicas[nodes[0]]
	differing := rangeAt(read.Below, noRecord)
	differing.LastOffset = read.From
	for span, n := range holders {
		if n != len(nodes) {
			differing.FirstOffset = min(differing.FirstOffset, span.First)
			differing.LastOffset = max(differing.LastOffset, span.Last)
		}
	}
	c.found.add(findingKey{kind: ReplicaDivergence, log: log}, differing).Replicas = groups
}
