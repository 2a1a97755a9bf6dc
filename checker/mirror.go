package checker

import (
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// linkMirrors gives each partition of a mirrored topic the partition that it copies.
func (x *index) linkMirrors() {
	for _, topic := range x.history.Topics {
		if topic.Source == nil {
			continue
		}
		for i := range int32(len(topic.Replicas)) {
			log := x.log(history.Partition{Cluster: topic.Cluster, Topic: topic.Name, Index: i})
			log.source = x.log(history.Partition{Cluster: topic.Source.Cluster, Topic: topic.Source.Topic, Index: i})
			log.mirroredOnce = topic.Source.ExactlyOnce
			x.anyMirror = true
		}
	}
}

// checkMirrors compares each mirrored partition with its source. A copy may lack the source's tail, and nothing else.
func (c *check) checkMirrors() {
	for _, log := range c.logs {
		if log.source != nil {
			copied, highest := c.checkCopies(log)
			c.findMirrorGaps(log, copied, highest)
		}
	}
}

// checkCopies finds the copies that are out of order, or that should not be there. It returns the source's writes
// that have a copy, and the highest offset among them.
func (c *check) checkCopies(log *partitionLog) (copied map[writeID]bool, highest int64) {
	copied = map[writeID]bool{}
	highest = history.None
	var latest entry
	for _, e := range log.final.all() {
		w := c.writes.at(e.write)
		if !w.is(mirrored) {
			continue
		}
		id := c.lookup(log.source, w.value())
		if id == noWrite {
			if !c.partial && e.offset == w.offset() {
				c.report(findingKey{kind: Phantom, log: log}, e, noRecord)
			}
			continue
		}
		if copied[id] {
			continue // A mirror that starts again goes back, and checkDuplicates counts that.
		}
		copied[id] = true
		original := c.writes.at(id)
		switch {
		case original.refused() || c.originOf(original).txn.aborted():
			c.report(findingKey{kind: AbortedRead, log: log}, e, noRecord)
		case !c.hasSureOffset(original):
		case original.offset() < highest:
			c.report(findingKey{kind: Reorder, log: log}, latest, c.record(e))
		default:
			highest, latest = original.offset(), e
		}
	}
	return copied, highest
}

// hasSureOffset is false for a write that its own log lost or stored twice, since its place there is then unclear.
func (x *index) hasSureOffset(w write) bool {
	return w.offset() != history.None && !x.missing(w) && !w.is(duplicated)
}

func (c *check) findMirrorGaps(log *partitionLog, copied map[writeID]bool, highest int64) {
	expired := log.bounds != nil && log.bounds.LogStart > 0
	if expired || log.config.compacts() {
		c.doubtAbout(reason.Reason{Code: reason.MirroringNotJudged, Partitions: []string{log.id.String()}},
			"Retention or compaction may have removed records from %s, so a gap in it cannot be judged.", log.id)
		return
	}
	if !log.complete() {
		return
	}
	for e := range merge(&log.source.final, log.source.displaced) {
		w := c.writes.at(e.write)
		promised := w.is(mirrored) || c.promised(w)
		if promised && !copied[e.write] && e.offset == w.offset() && w.offset() < highest && c.hasSureOffset(w) {
			// The finding is the copy's, and its offsets are the source's.
			c.report(findingKey{kind: MirrorGap, log: log}, e, noRecord)
		}
	}
}
