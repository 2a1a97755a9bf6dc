package checker

import (
	"math"
	"time"

	"github.com/ackproof/ackproof/history"
)

// excuser decides which absences from one partition's complete final read need not be loss.
type excuser struct {
	log *partitionLog
	// unreadable are the corrupt records of the final read that no write is known to be.
	unreadable map[int64]struct{}
	compacts   bool
	// oversize says that the log may have outgrown retention.bytes.
	oversize bool
	// firstKeptAck is the earliest acknowledgement of a write above the log start. A later write cannot lie below it.
	firstKeptAck time.Duration
	// now is when the log was read, or later.
	now time.Duration

	byCorruption, byRetention, byCompaction int64
}

// excuseAbsences marks the writes whose absence corruption, retention or compaction can explain.
func (c *check) excuseAbsences() {
	excusers := map[*partitionLog]*excuser{}
	for _, log := range c.logs {
		if log.complete() && (len(log.corrupt) > 0 || c.mayCompact(log) || log.bounds != nil && log.bounds.LogStart > 0) {
			excusers[log] = c.newExcuser(log)
		}
	}
	if len(excusers) == 0 {
		return
	}
	// Writes with an offset go first: a corrupt record that none of them claims may be any other write.
	for _, withOffset := range []bool{true, false} {
		for _, w := range c.writes.all() {
			if w.is(inFinal) || (w.offset != history.None) != withOffset {
				continue
			}
			from := c.originOf(w)
			if x := excusers[from.log]; x != nil && x.excuses(w, w.is(polled) || w.acked() && from.txn.committed()) {
				w.marks |= excused
			}
		}
	}
	for _, log := range c.logs {
		if x := excusers[log]; x != nil {
			c.reportExcuses(x)
		}
	}
}

func (c *check) mayCompact(log *partitionLog) bool {
	return log.config.compacts() && !c.history.Workload.UniqueKeys
}

func (c *check) newExcuser(log *partitionLog) *excuser {
	x := &excuser{log: log, compacts: c.mayCompact(log), unreadable: map[int64]struct{}{}, firstKeptAck: math.MaxInt64, now: math.MaxInt64}
	for offset := range log.corrupt {
		if _, readable := log.search(offset); !readable {
			x.unreadable[offset] = struct{}{}
		}
	}
	if log.bounds == nil {
		return x
	}
	x.now = log.bounds.Time
	for _, e := range log.final {
		if w := c.writes.at(e.write); w.is(ackedOffset) && w.offset >= log.bounds.LogStart {
			x.firstKeptAck = min(x.firstKeptAck, w.end)
		}
	}
	// Kafka deletes a segment for size only if what remains is at least retention.bytes.
	const overheadBytes = 200 // more than a batch's header and a record's framing, or a transaction marker
	recordBytes := log.config.number("max.message.bytes", math.MaxInt32)
	if known := c.history.Workload.RecordBytes; known > 0 {
		recordBytes = int64(known) + overheadBytes
	}
	limit := log.config.number("retention.bytes", -1)
	x.oversize = limit >= 0 && float64(log.bounds.HighWatermark-log.bounds.LogStart)*float64(recordBytes) >= float64(limit)
	return x
}

// excuses counts a write only if it was owed, which is when its absence would be an anomaly.
func (x *excuser) excuses(w *write, owed bool) bool {
	var count *int64
	switch {
	case x.corrupted(w, owed):
		count = &x.byCorruption
	case x.expired(w):
		count = &x.byRetention
	case x.compacted(w):
		count = &x.byCompaction
	default:
		return false
	}
	if owed {
		*count++
	}
	return true
}

func (x *excuser) corrupted(w *write, owed bool) bool {
	if w.offset != history.None {
		_, unreadable := x.unreadable[w.offset]
		delete(x.unreadable, w.offset)
		return unreadable
	}
	if owed {
		for offset := range x.unreadable {
			delete(x.unreadable, offset)
			return true
		}
	}
	return false
}

func (x *excuser) expired(w *write) bool {
	log := x.log
	if log.bounds == nil || log.bounds.LogStart <= 0 || !log.config.deletes() {
		return false
	}
	if w.offset >= log.bounds.LogStart || w.offset == history.None && w.start > x.firstKeptAck {
		return false
	}
	retention := log.config.number("retention.ms", -1)
	return x.oversize || retention >= 0 && x.olderThan(w, retention)
}

// compacted knows no keys, so any old enough record with a later one may have been replaced.
// But compaction never gives an offset to another record.
func (x *excuser) compacted(w *write) bool {
	log := x.log
	if !x.compacts || !x.olderThan(w, log.config.number("min.compaction.lag.ms", 0)) {
		return false
	}
	i, taken := log.search(w.offset)
	return !taken && i < len(log.final)
}

// olderThan rounds up, since a record's time stamp is cut to whole milliseconds.
func (x *excuser) olderThan(w *write, milliseconds int64) bool {
	return x.now.Milliseconds()-w.start.Milliseconds()+1 >= milliseconds
}

func (c *check) reportExcuses(x *excuser) {
	c.result.Writes.Excused += x.byCorruption + x.byRetention + x.byCompaction
	if x.byCorruption > 0 {
		c.notChecked("Loss of %s in %s: a corrupt record may hold each.", counted(x.byCorruption, "write"), x.log.id)
	}
	if x.byRetention > 0 {
		c.notChecked("Loss of %s in %s: retention allowed deleting the log below offset %d.", counted(x.byRetention, "write"), x.log.id, x.log.bounds.LogStart)
	}
	if x.byCompaction > 0 {
		c.notChecked("Loss of %s in %s: the topic is compacted, and a later record may have replaced each.", counted(x.byCompaction, "write"), x.log.id)
	}
}
