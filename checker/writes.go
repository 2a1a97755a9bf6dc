package checker

import (
	"iter"
	"math/bits"
	"time"

	"github.com/ackproof/ackproof/history"
)

// maxWrites keeps a writeID within 31 bits.
const maxWrites = 1_000_000_000

type writeID int32

const noWrite writeID = -1

// write is all that is known of one value in one partition. It takes 40 bytes and holds no pointer,
// so that ten million fit in memory and cost the collector nothing.
type write struct {
	value      int64
	start, end time.Duration
	// offset is the acknowledged one, else the lowest in the final read, else the first polled, else None.
	offset  int64
	origin  int32
	marks   mark
	outcome history.Outcome
}

// mark is a set of facts about a write.
type mark uint16

const (
	// sentinel marks the last write to a partition, at which the final read stops.
	sentinel mark = 1 << iota
	// unsent marks a value that was only read: no send names this value and partition.
	unsent
	// mirrored marks an unsent value that may have been copied from another cluster.
	mirrored
	// ackedOffset marks a write whose offset is from its acknowledgement.
	ackedOffset
	// polled marks a write that a consumer received during the run.
	polled
	// inFinal marks a write that the final read has at any offset.
	inFinal
	// placed marks a write that the final read has at its offset.
	placed
	// duplicated marks a write that was seen at a second offset.
	duplicated
	// excused marks a write that is absent from the final read for a reason that is not loss.
	excused
	// expired marks a write that retention excuses.
	expired
	// cleaned marks a write that compaction excuses.
	cleaned
)

func (w *write) is(m mark) bool { return w.marks&m != 0 }
func (w *write) acked() bool    { return w.outcome == history.Acked }

// origin holds the fields that many writes share, so that each is stored once.
type origin struct {
	client int64
	log    *partitionLog
	// txn is nil outside a transaction.
	txn    *transaction
	broker int32
	// acksZero says that the client does not wait for any broker to acknowledge.
	acksZero bool
}

// writeTable grows by chunks, so it never holds two copies of itself.
type writeTable struct {
	chunks [][]write
	count  writeID
	// slots is an open-addressing index by value, in a tenth of a map's memory. Each holds an ID plus one.
	slots []writeID
}

const chunkBits = 14

func (t *writeTable) at(id writeID) *write { return &t.chunks[id>>chunkBits][id&(1<<chunkBits-1)] }

func (t *writeTable) add(w write) writeID {
	chunk := int(t.count >> chunkBits)
	if chunk == len(t.chunks) {
		// The first chunk grows as a slice does, which keeps a small history cheap.
		t.chunks = append(t.chunks, make([]write, 0, min(chunk, 1)<<chunkBits))
	}
	t.chunks[chunk] = append(t.chunks[chunk], w)
	t.count++
	return t.count - 1
}

func (t *writeTable) all() iter.Seq2[writeID, *write] {
	return func(yield func(writeID, *write) bool) {
		for id := range t.count {
			if !yield(id, t.at(id)) {
				return
			}
		}
	}
}

// indexByValue makes the writes added so far findable. It returns one whose value is taken, or noWrite.
func (t *writeTable) indexByValue() writeID {
	t.slots = make([]writeID, 1<<bits.Len(uint(t.count+t.count/2)))
	for id, w := range t.all() {
		slot := t.slot(w.value)
		if *slot != 0 {
			return id
		}
		*slot = id + 1
	}
	return noWrite
}

func (t *writeTable) find(value int64) writeID { return *t.slot(value) - 1 }

// slot returns value's slot, or the empty one where it belongs. Consecutive values get neighbouring slots,
// which spares most cache misses, so a probe steps over a whole run of them.
func (t *writeTable) slot(value int64) *writeID {
	const run = 64
	hash := uint64(value) / run * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>32) * 0xd6e8feb86659fd93
	stride := run + (hash>>8&0xffff | 1) // It is odd, so every slot is reached.
	for i := hash>>32 + uint64(value)%run; ; i += stride {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if *slot == 0 || t.at(*slot-1).value == value {
			return slot
		}
	}
}
