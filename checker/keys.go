package checker

import (
	"math"
	"time"

	"github.com/ackproof/ackproof/history"
)

// keyLog sums up the writes of one key to one partition, so that each can be judged without a search.
type keyLog struct {
	writes int
	// last is the key's last record in the final read. Its write is noWrite if there is none.
	last entry

	// highest is the highest offset at which the key is known to have had a committed record.
	highest int64
	// lastStart is the latest start of a write that must be present. lastUnplacedStart counts only those of them
	// whose offset is not known.
	lastStart, lastUnplacedStart time.Duration
	// appendedBy is the latest time at which a record of the final read, or a tombstone that may have expired, can have
	// been appended. unplacedTombstoneBy counts only such tombstones, and only those whose offset is not known.
	appendedBy, unplacedTombstoneBy time.Duration
}

// noTime is earlier than any write.
const noTime = time.Duration(math.MinInt64)

// noteKeys notes whether a partition has keys and tombstones.
func (l *partitionLog) noteKeys(keys ...history.Key) {
	for _, key := range keys {
		l.hasKeys = l.hasKeys || key.ID != 0
		l.hasTombstones = l.hasTombstones || key.Tombstone
	}
}

// addKey notes the key that a write was sent with.
func (x *index) addKey(log *partitionLog, id writeID, key history.Key) {
	log.noteKeys(key)
	put(&x.sentKeys, id, key)
	if log.keys[key.ID] == nil {
		put(&log.keys, key.ID, &keyLog{
			last: entry{history.None, noWrite}, highest: history.None,
			lastStart: noTime, lastUnplacedStart: noTime, appendedBy: noTime, unplacedTombstoneBy: noTime,
		})
	}
	log.keys[key.ID].writes++
}

// compareKey notes a record that was read with another key than it was sent with. A reader need not report keys.
func (x *index) compareKey(log *partitionLog, id writeID, read history.Key) {
	sent, known := x.sentKeys[id]
	if known && read.ID != 0 && read != sent {
		log.keyChanged = true
	}
}

// mayCompact says that the log cleaner may have removed some of a partition's records.
func (x *index) mayCompact(log *partitionLog) bool {
	if x.history.Workload.UniqueKeys && !log.hasTombstones {
		return false
	}
	// Keys are recorded for the sake of compaction, so it is assumed unless the topic's settings rule it out.
	return log.config.compacts() || (log.hasKeys && !log.config.knowsCleanupPolicy())
}

// compactsKeys says that the partition's records have keys, and that the log cleaner may have acted on them.
func (x *index) compactsKeys(log *partitionLog) bool { return log.hasKeys && x.mayCompact(log) }

// knowsKeys says that the history has the key of every write that may be in the partition.
func (x *index) knowsKeys(log *partitionLog) bool {
	return log.hasKeys && !log.hasKeylessWrites && !log.keyChanged && len(log.unsent) == 0 && !x.mayBePartial(log)
}

// mayBeCleanedElsewhere says that a consumer may rightly have missed a record that the final read has.
// Each replica compacts its log at its own pace, and the two may have read from different replicas.
func (x *index) mayBeCleanedElsewhere(log *partitionLog, id writeID) bool {
	if !x.compactsKeys(log) {
		return false
	}
	key, hasKey := x.sentKeys[id]
	return !x.knowsKeys(log) || (hasKey && (key.Tombstone || log.keys[key.ID].writes > 1))
}

// summarizeKeys fills in each keyLog. It needs the polls to be loaded and the transactions to be settled.
func (x *index) summarizeKeys() {
	for _, log := range x.logs {
		if !x.compactsKeys(log) {
			continue
		}
		for _, e := range log.final.all() {
			if key, hasKey := x.sentKeys[e.write]; hasKey {
				k := log.keys[key.ID]
				k.last = e
				k.highest = e.offset
				k.appendedBy = max(k.appendedBy, x.writes.at(e.write).appendedBy())
			}
		}
	}
	for id, key := range x.sentKeys {
		w := x.writes.at(id)
		k := x.originOf(w).log.keys[key.ID]
		if x.mustBePresent(w) {
			k.highest = max(k.highest, w.offset())
			k.lastStart = max(k.lastStart, w.start())
			if w.offset() == history.None {
				k.lastUnplacedStart = max(k.lastUnplacedStart, w.start())
			}
		}
		if key.Tombstone && x.mayHaveExpired(w) {
			k.highest = max(k.highest, w.offset())
			k.appendedBy = max(k.appendedBy, w.appendedBy())
			if w.offset() == history.None {
				k.unplacedTombstoneBy = max(k.unplacedTombstoneBy, w.appendedBy())
			}
		}
	}
}

// appendedBy is the latest time at which the write can have been appended. An unknown write can arrive at any time.
func (w write) appendedBy() time.Duration {
	if w.acked() {
		return w.end()
	}
	return math.MaxInt64
}

// tombstoneRetention returns delete.retention.ms. It returns false unless a tombstone's age can be compared with it.
func (l *partitionLog) tombstoneRetention() (milliseconds int64, known bool) {
	milliseconds = l.config.number("delete.retention.ms", history.None)
	return milliseconds, milliseconds >= 0 && l.bounds != nil
}

// mayHaveExpired says that a tombstone may have been in the log, and that the cleaner was free to remove it.
// Kafka counts delete.retention.ms from the first time that it cleans the tombstone, which is after its send began.
// The last bounds are from after the final read, so this covers a tombstone that expired during that read.
func (x *index) mayHaveExpired(tombstone write) bool {
	from := x.originOf(tombstone)
	if tombstone.is(inFinal) || tombstone.refused() || from.txn.aborted() {
		return false
	}
	retention, known := from.log.tombstoneRetention()
	return !known || tombstone.olderThan(retention, from.log.bounds.Time)
}

// cleanerMayRemove says that a later write of the same key, or delete.retention.ms, explains a write's absence.
// A later write that is absent too counts only if it is certainly later, so that two cannot excuse each other.
func (x *index) cleanerMayRemove(id writeID) bool {
	key, hasKey := x.sentKeys[id]
	if !hasKey {
		return false
	}
	w := x.writes.at(id)
	k := x.originOf(w).log.keys[key.ID]
	switch {
	case key.Tombstone && x.mayHaveExpired(w):
		return true
	case w.offset() == history.None:
		return k.appendedBy >= w.start() || k.lastStart > w.appendedBy()
	default:
		return k.highest > w.offset() || k.unplacedTombstoneBy >= w.start() || k.lastUnplacedStart > w.appendedBy()
	}
}
