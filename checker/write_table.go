package checker

import (
	"iter"
	"math/big"
	"math/bits"

	"github.com/ackproof/ackproof/checker/internal/packed"
	"github.com/ackproof/ackproof/history"
)

const chunkSize = 1 << 16

// writeTable holds the writes by columns, in which neighbours differ little. A write then takes about 16 bytes, and
// the table has almost no pointers for the collector to follow.
type writeTable struct {
	count                         writeID
	values, starts, ends, origins packed.List
	// offsets holds a write's acknowledged offset. Without one, it holds an index of readOffsets, which can change.
	offsets     packed.List
	readOffsets []int64
	// marks grows by chunks, so that it never holds two copies of itself.
	marks [][]mark

	// slots is an open-addressing index by value, of the writes below indexed. Each holds an ID plus one.
	slots   []writeID
	indexed writeID
	// lastFound is the last result of find. Records are mostly read in the order in which they were recorded.
	lastFound writeID
}

func (t *writeTable) at(id writeID) write { return write{t, id} }

// add takes the send's value and times, and its offset if the marks have ackedOffset.
func (t *writeTable) add(s *history.Send, origin int32, marks mark) writeID {
	t.values.Add(s.Value)
	t.starts.Add(int64(s.Start))
	t.ends.Add(int64(s.End))
	t.origins.Add(int64(origin))
	if marks&ackedOffset != 0 {
		t.offsets.Add(s.Offset)
	} else {
		t.offsets.Add(int64(len(t.readOffsets)))
		t.readOffsets = append(t.readOffsets, history.None)
	}
	chunk := int(t.count / chunkSize)
	if chunk == len(t.marks) {
		// The first chunk grows as a slice does, which keeps a small history cheap.
		t.marks = append(t.marks, make([]mark, 0, min(chunk, 1)*chunkSize))
	}
	t.marks[chunk] = append(t.marks[chunk], marks)
	t.count++
	return t.count - 1
}

func (t *writeTable) all() iter.Seq2[writeID, write] {
	return func(yield func(writeID, write) bool) {
		for id := range t.count {
			if !yield(id, t.at(id)) {
				return
			}
		}
	}
}

// indexByValue makes the writes added so far findable. It returns one whose value is taken, or noWrite.
func (t *writeTable) indexByValue() writeID {
	size := int64(t.count) + int64(t.count)/4 + 2
	for !big.NewInt(size).ProbablyPrime(0) { // Any stride then reaches every slot.
		size++
	}
	t.slots, t.indexed = make([]writeID, size), t.count
	for id, w := range t.all() {
		slot := t.slot(w.value())
		if *slot != 0 {
			return id
		}
		*slot = id + 1
	}
	return noWrite
}

func (t *writeTable) find(value int64) writeID {
	t.lastFound++
	if t.lastFound >= t.indexed || t.at(t.lastFound).value() != value {
		t.lastFound = *t.slot(value) - 1
	}
	return t.lastFound
}

// slot returns value's slot, or the empty one where it belongs. Consecutive values get neighbouring slots, and the
// same stride, which spares most cache misses.
func (t *writeTable) slot(value int64) *writeID {
	const run = 64
	hash := uint64(value) / run * 0x9e3779b97f4a7c15
	hash = (hash ^ hash>>32) * 0xd6e8feb86659fd93
	size := uint64(len(t.slots))
	first, _ := bits.Mul64(hash, size)
	stride, _ := bits.Mul64(hash<<32, size-1)
	for i := first + uint64(value)%run; ; i += stride + 1 {
		for i >= size {
			i -= size
		}
		if slot := &t.slots[i]; *slot == 0 || t.at(*slot-1).value() == value {
			return slot
		}
	}
}
