package checker

import (
	"maps"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// Each cluster's partitions are logs of their own, and are judged as such. What a mirror does between the clusters
// is judged only for a topic that names its source. With no such topic, a history of several clusters cannot pass.

func (x *index) severalClusters() bool { return len(x.clusters) > 1 }

// findPartialClusters notes the clusters whose sends may not all be in the history.
func (x *index) findPartialClusters() {
	for _, log := range x.logs {
		if x.mayBePartial(log) {
			x.partialClusters[log.id.Cluster] = true
		}
	}
}

// mayBeMirrored says that a value which nobody sent to a partition was, or may have been, sent to another cluster.
func (x *index) mayBeMirrored(log *partitionLog, value int64) bool {
	if x.anyMirror {
		return log.source != nil
	}
	if id := x.writes.find(value); id != noWrite {
		return x.originOf(x.writes.at(id)).log.id.Cluster != log.id.Cluster
	}
	others := len(x.partialClusters)
	if x.partialClusters[log.id.Cluster] {
		others--
	}
	return others > 0
}

func (c *check) doubtMirroring() {
	if !c.severalClusters() {
		return
	}
	if c.anyMirror {
		if len(c.groups) > 0 {
			c.notChecked("lost-commit, and unprocessed outside the copies: " +
				"a group may have moved between the clusters.")
		}
		return
	}
	var names []string
	for _, name := range slices.Sorted(maps.Keys(c.clusters)) {
		names = append(names, strconv.Quote(name))
	}
	c.notChecked("Mirroring: whether records were copied completely, in order, and only if they were committed.")
	if len(c.groups) > 0 {
		c.notChecked("lost-commit and unprocessed: a group may have moved between the clusters.")
	}
	c.doubt(reason.MirroringNotJudged,
		"The history has the clusters %s, and does not say which topics are mirrored between them.",
		text.Listed(names))
}
