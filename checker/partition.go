package checker

import (
	"cmp"
	"sort"

	"github.com/ackproof/ackproof/history"
)

// partitionLog is all that is known of one partition.
type partitionLog struct {
	id history.Partition
	// config holds the topic's effective settings, if they are known.
	config settings

	// source is the partition that a mirror copies to this one, or nil. mirroredOnce says that it does so exactly once.
	source       *partitionLog
	mirroredOnce bool

	// final is the final read, by offset and without repeated pairs.
	final      entries
	finalCount int64
	finalEnd   *history.FinalEnd
	// displaced are the writes that the final read does not have at their offset, by offset.
	displaced []entry
	// copies are the reads of writes at other offsets than their own.
	copies map[entry]struct{}
	// lostWithoutOffset are the lost writes whose offset nobody knows.
	lostWithoutOffset []writeID
	// unsent holds, by value, the records that were read here and that no send names.
	unsent map[int64]writeID

	// corrupt holds the offsets of the records that failed their checksum.
	corrupt map[int64]struct{}
	// bounds are the latest that were recorded, and firstBounds the earliest.
	bounds, firstBounds *history.Bounds
	// hang holds the first bounds that show a hanging transaction.
	hang     *history.Bounds
	replicas map[int32]history.ReplicaLog
	// compacted says that the log cleaner was seen at work, or excuses the absence of a write.
	compacted bool
	// probes is how many offsets hold the harness's own records, which it wrote to see whether compaction had run.
	probes int64

	hasKeys, hasTombstones bool
	// keyChanged says that a record was read with another key than it was sent with.
	keyChanged bool
	// keys holds each key that was sent, by its ID.
	keys map[int64]*keyLog
	// hasKeylessWrites says that the history lacks the key of a write, other than a sentinel, that may be in the log.
	hasKeylessWrites bool
	// These say why a missing tombstone could not be judged.
	tombstoneAgeUnknown, readTooSlow bool
}

// complete says that absence from the final read is absence from the log.
func (l *partitionLog) complete() bool { return l.finalEnd != nil && l.finalEnd.Count == l.finalCount }

// lastOffset is that of the final read's last record, or None.
func (l *partitionLog) lastOffset() int64 {
	if l.final.len() == 0 {
		return history.None
	}
	return l.final.offset(l.final.len() - 1)
}

// search returns the index of the final read's first entry at or above offset, and whether it is at offset.
func (l *partitionLog) search(offset int64) (int, bool) {
	return sort.Find(l.final.len(), func(i int) int { return cmp.Compare(offset, l.final.offset(i)) })
}

func (l *partitionLog) isCorrupt(offset int64) bool {
	_, corrupt := l.corrupt[offset]
	return corrupt
}
