package checker

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// excuser decides which writes are missing from one partition's complete final read for a reason other than loss.
// Such a reason, called an excuse, is retention, compaction or a corrupt record.
// An offset holds one record, so each excuse uses up one offset at which the final read has none.
type excuser struct {
	*index
	log      *partitionLog
	compacts bool
	// logStart and now are from the last bounds. Without any, nothing was deleted and every write is old.
	logStart int64
	now      time.Duration
	// firstKeptAck is the earliest acknowledgement of a write above the log start. A later write cannot lie below it.
	firstKeptAck time.Duration

	// These count the offsets that no write is known to have had: the corrupt ones, those below the log start, and
	// those between it and the last record.
	unreadable, deleted, gaps int64

	byCorruption, byRetention, byCompaction int64
}

// excuseAbsences marks the writes whose absence corruption, retention or compaction can explain.
func (c *check) excuseAbsences() {
	unplaced := map[*partitionLog][]writeID{}
	for _, log := range c.logs {
		startMoved := log.bounds != nil && log.bounds.LogStart > 0
		if log.complete() && (len(log.corrupt) > 0 || c.mayCompact(log) || startMoved) {
			unplaced[log] = nil
		}
	}
	if len(unplaced) == 0 {
		return
	}
	for id, w := range c.writes.all() {
		log := c.originOf(w).log
		if ids, excusable := unplaced[log]; excusable && w.offset() == history.None && !w.is(excused) {
			unplaced[log] = append(ids, id)
		}
	}
	for _, log := range c.logs {
		if ids, excusable := unplaced[log]; excusable {
			x := c.newExcuser(log)
			x.excuseByOffset()
			x.excuseByCount(ids)
			c.reportExcuses(x)
		}
	}
}

// mustBePresent says that the write's absence would be an anomaly.
func (x *index) mustBePresent(w write) bool {
	return w.is(polled) || x.promised(w)
}

func (c *check) newExcuser(log *partitionLog) *excuser {
	x := &excuser{
		index: c.index, log: log, compacts: c.mayCompact(log),
		now: math.MaxInt64, firstKeptAck: math.MaxInt64,
	}
	if log.bounds != nil {
		x.logStart = max(0, log.bounds.LogStart)
		x.now = log.bounds.Time
	}
	x.deleted = x.logStart
	x.gaps = max(0, log.lastOffset()-x.logStart) - log.probes
	for i, e := range log.final.all() {
		if i == 0 || e.offset != log.final.offset(i-1) {
			x.occupy(e.offset)
		}
		if w := c.writes.at(e.write); w.is(ackedOffset) && w.offset() >= x.logStart {
			x.firstKeptAck = min(x.firstKeptAck, w.end())
		}
	}
	for offset := range log.corrupt {
		if _, readable := log.search(offset); !readable {
			x.occupy(offset)
			x.unreadable++
		}
	}
	return x
}

// occupy notes that an offset is accounted for, so that it cannot stand for a write whose offset is not known.
func (x *excuser) occupy(offset int64) {
	switch {
	case offset < x.logStart:
		x.deleted--
	case offset < x.log.lastOffset():
		x.gaps--
	}
}

// excuseByOffset excuses one write at most for each offset that the final read lacks.
func (x *excuser) excuseByOffset() {
	for rest := x.log.displaced; len(rest) > 0; {
		offset := rest[0].offset
		id := rest[0].write
		for ; len(rest) > 0 && rest[0].offset == offset; rest = rest[1:] {
			if x.likelierHolder(x.writes.at(rest[0].write), x.writes.at(id)) {
				id = rest[0].write
			}
		}
		holder := x.writes.at(id)
		if _, taken := x.log.search(offset); taken {
			continue
		}
		corrupt := x.log.isCorrupt(offset)
		if corrupt {
			x.unreadable--
		} else {
			x.occupy(offset)
		}
		switch {
		case holder.is(inFinal | excused):
			// It needs no excuse.
		case corrupt:
			x.excuse(holder, &x.byCorruption)
		case offset < x.logStart && x.expiredBy(holder, x.now) != "":
			x.excuse(holder, &x.byRetention)
			holder.mark(expired)
		case offset < x.log.lastOffset() && x.compactable(id):
			x.excuse(holder, &x.byCompaction)
			holder.mark(cleaned)
		}
	}
}

// likelierHolder chooses between two writes that were given one offset. A write that needs an excuse gets the benefit
// of the doubt. Of two that do, the later one overwrote the earlier.
func (x *excuser) likelierHolder(w, other write) bool {
	needsExcuse := func(w write) bool { return x.mustBePresent(w) && !w.is(inFinal) }
	if needsExcuse(w) != needsExcuse(other) {
		return needsExcuse(w)
	}
	return w.end() > other.end()
}

// excuseByCount shares the offsets that are left among the writes whose offset is not known.
// Those that must be present go first, and the oldest of them, since a log drops its oldest records first.
func (x *excuser) excuseByCount(ids []writeID) {
	slices.SortFunc(ids, func(first, second writeID) int {
		a, b := x.writes.at(first), x.writes.at(second)
		return cmp.Or(cmp.Compare(a.start(), b.start()), cmp.Compare(a.value(), b.value()))
	})
	for _, required := range []bool{true, false} {
		for _, id := range ids {
			if w := x.writes.at(id); x.mustBePresent(w) == required && !w.refused() {
				x.excuseUnplaced(id)
			}
		}
	}
}

func (x *excuser) excuseUnplaced(id writeID) {
	w := x.writes.at(id)
	mayBeDeleted := x.deleted > 0 && w.start() <= x.firstKeptAck
	switch {
	case mayBeDeleted && x.expiredBy(w, x.now) != "":
		x.deleted--
		x.excuse(w, &x.byRetention)
		w.mark(expired)
	case mayBeDeleted && x.compactable(id):
		x.deleted--
		x.excuse(w, &x.byCompaction)
		w.mark(cleaned)
	case x.gaps > 0 && x.compactable(id):
		x.gaps--
		x.excuse(w, &x.byCompaction)
		w.mark(cleaned)
	case x.unreadable > 0 && x.mustBePresent(w):
		x.unreadable--
		x.excuse(w, &x.byCorruption)
	}
}

// excuse counts a write only if its absence would have been an anomaly.
func (x *excuser) excuse(w write, count *int64) {
	w.mark(excused)
	if x.mustBePresent(w) {
		*count++
	}
}

// compactable says whether compaction may have removed the write. Without every key, only its age can tell.
func (x *excuser) compactable(id writeID) bool {
	if !x.compacts || !x.writes.at(id).olderThan(x.log.config.number("min.compaction.lag.ms", 0), x.now) {
		return false
	}
	return !x.knowsKeys(x.log) || x.cleanerMayRemove(id)
}

// expiredBy returns the retention setting that allowed the write's deletion by a time, or "".
// The write's partition must have bounds.
func (x *index) expiredBy(w write, at time.Duration) (setting string) {
	log := x.originOf(w).log
	if !log.config.deletes() {
		return ""
	}
	if retention := log.config.number("retention.ms", -1); retention >= 0 && w.olderThan(retention, at) {
		return "retention.ms"
	}
	if x.mayBeOversize(log) {
		return "retention.bytes"
	}
	return ""
}

// mayBeOversize relies on Kafka deleting a segment for size only if what remains is at least retention.bytes.
func (x *index) mayBeOversize(log *partitionLog) bool {
	const overheadBytes = 200 // This is more than a batch's header and a record's framing, or a transaction marker.
	recordBytes := log.config.number("max.message.bytes", math.MaxInt32)
	if known := x.history.Workload.RecordBytes; known > 0 {
		recordBytes = int64(known) + overheadBytes
	}
	limit := log.config.number("retention.bytes", -1)
	remaining := float64(log.bounds.HighWatermark-log.bounds.LogStart) * float64(recordBytes)
	return limit >= 0 && remaining >= float64(limit)
}

// olderThan rounds up, since a record's time stamp is cut to whole milliseconds.
func (w write) olderThan(milliseconds int64, at time.Duration) bool {
	return at.Milliseconds()-w.start().Milliseconds()+1 >= milliseconds
}

func (c *check) reportExcuses(x *excuser) {
	x.log.compacted = x.log.compacted || x.byCompaction > 0
	c.result.Writes.Excused += x.byCorruption + x.byRetention + x.byCompaction
	if x.byCorruption > 0 {
		c.notChecked("Loss of %s in %s: a corrupt record may hold each.",
			text.Counted(x.byCorruption, "write"), x.log.id)
	}
	if x.byRetention > 0 {
		c.notChecked("Loss of %s in %s: retention allowed deleting the log below offset %d.",
			text.Counted(x.byRetention, "write"), x.log.id, x.logStart)
	}
	if x.byCompaction > 0 && x.knowsKeys(x.log) {
		c.notChecked("Loss of %s in %s: each has a later write of its key, or is a tombstone that may have expired.",
			text.Counted(x.byCompaction, "write"), x.log.id)
	} else if x.byCompaction > 0 {
		c.notChecked("Loss of %s in %s: the topic is compacted, and a later record may have replaced each.",
			text.Counted(x.byCompaction, "write"), x.log.id)
	}
}
