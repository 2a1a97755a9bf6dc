package workloads

import (
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
)

const (
	// sharedKeys is how many keys all producers write and delete again and again. Their IDs count from 1.
	sharedKeys = 64
	// anyPartition leaves a record's partition to the partitioner.
	anyPartition = -1
)

// keyedPattern writes keys, overwrites them and deletes them, at a steady rate.
func keyedPattern() pattern {
	return pattern{produce: appendRecords, obeysMaxRate: true, repeatsKeys: true}
}

// chooseKey gives a write its key. Of every eight writes, three have a key that is never used again, so that each
// fault has writes around it that compaction must keep. Two have a key that may be deleted later, and one deletes such
// a key for good. Two go to the shared keys, and a quarter of those are tombstones.
func (p *producer) chooseKey(next *write) {
	// A value is unique and far above the shared keys, so it serves as the ID of a new key.
	next.key = history.Key{ID: next.value}
	next.deletable = false
	next.deletes = nil
	partition := int32(anyPartition)
	partitions := int64(len(p.w.env.Topics[0].Replicas))
	switch p.sent % 8 {
	case 1, 5:
		next.deletable = true
		// With round robin, deletable keys could always miss the same partitions.
		partition = int32(p.random.Int64N(partitions))
	case 2, 6:
		next.key = history.Key{ID: 1 + p.random.Int64N(sharedKeys), Tombstone: p.random.IntN(4) == 0}
		partition = int32(next.key.ID % partitions)
	case 7:
		if next.deletes = p.w.deletions.takeKey(p.random); next.deletes != nil {
			next.key = history.Key{ID: next.deletes.id, Tombstone: true}
			partition = next.deletes.partition.Index
		}
	}
	next.record.Partition = partition
	setKey(&next.record, next.key, next.value)
}

// keepPartition is roundRobin for keys that are written once.
// A key that repeats stays in its partition, also if partitions are added.
func keepPartition(topic string) func(*kgo.Record, int) int {
	inTurn := roundRobin(topic)
	return func(record *kgo.Record, partitions int) int {
		if record.Partition == anyPartition {
			return inTurn(record, partitions)
		}
		return int(record.Partition)
	}
}
