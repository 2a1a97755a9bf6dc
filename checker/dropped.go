package checker

import (
	"context"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// checkAccepted finds the records that an application took on, that no broker acknowledged, and that the final read
// lacks. Where the history cannot show that such a record is gone, it gives a doubt.
func (c *check) checkAccepted(ctx context.Context) error {
	if !c.anyAccepted {
		return nil
	}
	var missing []int64
	err := c.history.Scan(ctx, history.Visitor{Accepted: func(a history.Accepted) {
		if !c.reachedKafka(a.Value) {
			missing = append(missing, c.resends.firstValue(a.Value))
		}
	}})
	slices.Sort(missing)
	neverSent := &partitionLog{id: history.Partition{Index: history.None}}
	undecided := map[string]int{}
	var whys []string
	whyNoneIsKnown := c.whyNoDropIsKnown()
	for _, value := range slices.Compact(missing) {
		writes := c.writesOfRecord(value)
		why := whyNoneIsKnown
		if why == "" {
			why = c.whyDropIsNotKnown(writes)
		}
		if why == "" {
			c.reportDropped(value, writes, neverSent)
			continue
		}
		if undecided[why] == 0 {
			whys = append(whys, why)
		}
		undecided[why]++
	}
	for _, why := range whys {
		c.doubt(reason.AcceptedNotJudged,
			"The application accepted %s that the final read lacks and that Kafka never promised to keep. "+
				"Whether that is a dropped write is not known, because %s.",
			text.Counted(undecided[why], "record"), why)
	}
	return err
}

// reachedKafka says that a record is in the final read, or that Kafka is to blame if it is not.
func (x *index) reachedKafka(value int64) bool {
	writes := x.writesOfRecord(value)
	if len(writes) == 0 {
		return slices.ContainsFunc(x.logs, func(log *partitionLog) bool {
			id, read := log.unsent[value]
			return read && x.writes.at(id).is(inFinal)
		})
	}
	return slices.ContainsFunc(writes, func(id writeID) bool {
		w := x.writes.at(id)
		promised := x.promised(w)
		readAndThenRemoved := w.is(polled) && w.is(excused)
		return w.is(inFinal) || promised || readAndThenRemoved
	})
}

// whyNoDropIsKnown returns "" if the history holds every write and the whole of every log.
func (x *index) whyNoDropIsKnown() string {
	switch {
	case x.partial:
		return "the history is partial"
	case x.idsUnmatched():
		return "the IDs in its output could not be matched with its records"
	case len(x.logs) == 0 || slices.ContainsFunc(x.logs, func(log *partitionLog) bool { return !log.complete() }):
		return "a final read is not complete"
	}
	return ""
}

// whyDropIsNotKnown returns "" if none of a record's writes can have been appended and committed unseen.
func (x *index) whyDropIsNotKnown(writes []writeID) string {
	if app := x.application(); len(writes) == 0 && app != nil && len(app.OtherTopics) > 0 {
		return "it also wrote to topics that were not judged"
	}
	for _, id := range writes {
		w := x.writes.at(id)
		from := x.originOf(w)
		log := from.log
		switch {
		case w.refused() || from.txn.aborted():
			// No reader can ever have this write.
		case log.hang != nil || blocked(log.bounds):
			return "an open transaction may hide a write whose outcome is unknown"
		case x.mayCompact(log) || (log.bounds != nil && log.bounds.LogStart > 0):
			return "retention or compaction may have removed a write whose outcome is unknown"
		case len(log.corrupt) > 0:
			return "a corrupt record may hold a write whose outcome is unknown"
		}
	}
	return ""
}

// reportDropped puts a record in the partition of its last write. It has no offset, since no reader will find it.
func (c *check) reportDropped(value int64, writes []writeID, neverSent *partitionLog) {
	r := rangeAt(history.None, noRecord)
	r.FirstValue, r.LastValue = value, value
	if len(writes) == 0 {
		c.found.add(findingKey{kind: DroppedWrite, log: neverSent}, r).note(value, c.leastSafeProducer())
		return
	}
	last := c.writes.at(writes[len(writes)-1])
	from := c.originOf(last)
	if from.txn != nil {
		r.Txn = from.txn.id
	}
	c.found.add(findingKey{kind: DroppedWrite, log: from.log}, r).note(value, c.writerOf(last))
}
