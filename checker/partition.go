package checker

import (
	"cmp"
	"iter"
	"slices"

	"github.com/ackproof/ackproof/history"
)

// entry is a claim that a write lies at an offset.
type entry struct {
	offset int64
	write  writeID
}

// partitionLog is all that is known of one partition.
type partitionLog struct {
	id     history.Partition
	config settings // the topic's effective settings, if known

	// final is the final read, by offset and without repeated pairs.
	final      []entry
	finalCount int64
	finalEnd   *history.FinalEnd
	// strays are the writes that the final read does not have at their offset, by offset.
	strays []entry
	// copies are the sightings of writes at other offsets than their own.
	copies map[entry]struct{}
	// homeless are the lost writes whose offset nobody knows.
	homeless []writeID
	unsent   map[int64]writeID

	corrupt  map[int64]struct{} // by offset
	bounds   *history.Bounds    // the last
	hang     *history.Bounds    // the first that show a hanging transaction
	replicas map[int32]history.ReplicaLog
	// compacted says that the log cleaner was seen at work, or excuses the absence of a write.
	compacted bool
	// probes is how many of the log's gaps the harness made itself.
	probes int64
}

// complete says that absence from the final read is absence from the log.
func (l *partitionLog) complete() bool { return l.finalEnd != nil && l.finalEnd.Count == l.finalCount }

// lastOffset is that of the final read's last record, or None.
func (l *partitionLog) lastOffset() int64 {
	if len(l.final) == 0 {
		return history.None
	}
	return l.final[len(l.final)-1].offset
}

// search returns the place of the final read's first entry at or above offset, and whether it is at offset.
func (l *partitionLog) search(offset int64) (int, bool) {
	return slices.BinarySearchFunc(l.final, offset, func(e entry, offset int64) int { return cmp.Compare(e.offset, offset) })
}

func (l *partitionLog) isCorrupt(offset int64) bool {
	_, corrupt := l.corrupt[offset]
	return corrupt
}

// merge yields the entries of two sorted lists by offset, and whether each is from the first, which wins ties.
func merge(first, second []entry) iter.Seq2[entry, bool] {
	return func(yield func(entry, bool) bool) {
		for i, j := 0, 0; i < len(first) || j < len(second); {
			if j == len(second) || i < len(first) && first[i].offset <= second[j].offset {
				if !yield(first[i], true) {
					return
				}
				i++
			} else {
				if !yield(second[j], false) {
					return
				}
				j++
			}
		}
	}
}
