package checker

import (
	"context"
	"time"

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

// groupReads is what the members of consumer groups polled.
type groupReads struct {
	// first has when a group first received a value, anywhere.
	first map[groupValue]time.Duration
	// inCopy has the values that it received from each mirrored partition, and highest their highest offset.
	inCopy  map[groupKey]map[int64]bool
	highest map[groupKey]int64
}

type groupValue struct {
	group string
	value int64
}

func (x *index) loadGroupReads(ctx context.Context) (groupReads, error) {
	reads := groupReads{map[groupValue]time.Duration{}, map[groupKey]map[int64]bool{}, map[groupKey]int64{}}
	err := x.history.Scan(ctx, history.Visitor{Poll: func(p history.Poll) {
		key := groupKey{x.history.Clients[p.Client].Group, x.log(p.Partition)}
		if key.name == "" {
			return
		}
		inCopy := reads.inCopy[key]
		for _, r := range p.Records {
			if at, known := reads.first[groupValue{key.name, r.Value}]; !known || p.End < at {
				reads.first[groupValue{key.name, r.Value}] = p.End
			}
			if key.log.source != nil {
				put(&inCopy, r.Value, true)
				reads.highest[key] = max(reads.highest[key], r.Offset)
			}
		}
		reads.inCopy[key] = inCopy
	}})
	return reads, err
}

// checkResumes finds the records of a copy that a group passed over when it moved there. To have read one elsewhere
// counts only before the move, or a failback would make up for the skip.
func (c *check) checkResumes(ctx context.Context) error {
	if !c.anyMirror || c.partial {
		return nil
	}
	reads, err := c.loadGroupReads(ctx)
	for _, g := range c.sortedGroups() {
		if g.log.source == nil || len(g.answers) == 0 {
			continue
		}
		resumed := g.answers[0]
		position := max(resumed.Offset, reads.highest[g.groupKey])
		for _, e := range g.log.final.all() {
			w := c.writes.at(e.write)
			at, read := reads.first[groupValue{g.name, w.value()}]
			read = (read && at <= resumed.Start) || reads.inCopy[g.groupKey][w.value()]
			if e.offset < position && e.offset == w.offset() && !read && !w.is(sentinel) {
				other := history.Record{Offset: position, Value: history.None}
				c.report(findingKey{kind: Unprocessed, log: g.log, group: g.name}, e, other)
			}
		}
	}
	return err
}

// mirrorCause explains an anomaly of a mirrored partition, or returns nil if the mirror need not be behind it.
func (x *index) mirrorCause(kind string, e Evidence) *Cause {
	log := x.logByID[e.Partition]
	if log == nil || log.source == nil {
		return nil
	}
	broken := func(what string) *Cause {
		return &Cause{Class: BrokenPromise, Text: "The mirror broke its promise: " + what + "."}
	}
	switch {
	case kind == MirrorGap:
		return &Cause{Class: SettingsUnknown, Text: "The mirror passed over records of " + log.source.id.String() +
			", at those offsets, or the copy lost them. Check the mirror's acks and errors.tolerance, " +
			"and the copy's replicas."}
	case kind == Unprocessed:
		return broken("the group's translated offset lay beyond records that it had not read")
	case kind != Duplicate || !x.onlyMirrorDoubled(log):
		return nil
	case log.mirroredOnce:
		return broken("it copied records twice, although exactly-once is on")
	}
	return allowedBy("exactly.once.source.support", "enabled",
		"the mirror delivers at least once, so after a restart or a retry it copies records again")
}

// onlyMirrorDoubled says that each value which the partition holds twice is one that was copied to it.
func (x *index) onlyMirrorDoubled(log *partitionLog) bool {
	for second := range log.copies {
		if !x.writes.at(second.write).is(mirrored) {
			return false
		}
	}
	return log.source != nil
}

// doubledAtLeastOnce says that every duplicate comes from a mirror that delivers at least once.
func (c *check) doubledAtLeastOnce() bool {
	for key := range c.found {
		if key.kind == Duplicate && (key.log.mirroredOnce || !c.onlyMirrorDoubled(key.log)) {
			return false
		}
	}
	return true
}
