package checker

import (
	"maps"
	"slices"

	"github.com/ackproof/ackproof/history"
)

// checkReplicas compares each partition's replicas by what was read from their own logs.
func (c *check) checkReplicas() {
	var unread, compacted, unaligned []string
	for _, log := range c.logs {
		nodes := slices.Sorted(maps.Keys(log.replicas))
		switch name := log.id.String(); {
		case len(nodes) < 2:
			unread = append(unread, name)
		case log.config.compacts():
			compacted = append(compacted, name)
		case !sameStretch(log.replicas):
			unaligned = append(unaligned, name)
		default:
			c.compareReplicas(log, nodes)
		}
	}
	// For a file that comes from no run, noteLimits says so once.
	if len(unread) > 0 && c.fromRun() {
		c.notChecked("replica-divergence in %s: fewer than two replicas' logs were read.", listed(unread))
	}
	if len(compacted) > 0 {
		c.notChecked("replica-divergence in %s: each replica compacts its log at its own pace.", listed(compacted))
	}
	if len(unaligned) > 0 {
		c.notChecked("replica-divergence in %s: the replicas' logs were read over different offsets.", listed(unaligned))
	}
}

func sameStretch(replicas map[int32]history.ReplicaLog) bool {
	stretches := map[[2]int64]bool{}
	for _, r := range replicas {
		stretches[[2]int64{r.From, r.Below}] = true
	}
	return len(stretches) == 1
}

func (c *check) compareReplicas(log *partitionLog, nodes []int32) {
	var camps [][]int32
	holders := map[history.Span]int{}
	for _, node := range nodes {
		spans := log.replicas[node].Spans
		for _, span := range spans {
			holders[span]++
		}
		if i := slices.IndexFunc(camps, func(camp []int32) bool { return slices.Equal(log.replicas[camp[0]].Spans, spans) }); i >= 0 {
			camps[i] = append(camps[i], node)
		} else {
			camps = append(camps, []int32{node})
		}
	}
	if len(camps) == 1 {
		return
	}
	// The range runs from the first to the last span on which they differ.
	read := log.replicas[nodes[0]]
	disputed := rangeAt(read.Below, nothing)
	disputed.LastOffset = read.From
	for span, n := range holders {
		if n != len(nodes) {
			disputed.FirstOffset, disputed.LastOffset = min(disputed.FirstOffset, span.First), max(disputed.LastOffset, span.Last)
		}
	}
	c.found.add(subject{kind: ReplicaDivergence, log: log}, disputed).Replicas = camps
}
