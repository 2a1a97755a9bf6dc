package checker

import (
	"time"
)

// maxWrites keeps a writeID within 31 bits.
const maxWrites = 1_000_000_000

type writeID int32

const noWrite writeID = -1

// write is all that is known of one value in one partition. It is a row of a writeTable.
type write struct {
	table *writeTable
	id    writeID
}

func (w write) value() int64         { return w.table.values.At(int(w.id)) }
func (w write) start() time.Duration { return time.Duration(w.table.starts.At(int(w.id))) }
func (w write) end() time.Duration   { return time.Duration(w.table.ends.At(int(w.id))) }
func (w write) is(m mark) bool       { return *w.marks()&m != 0 }
func (w write) acked() bool          { return w.is(acknowledged) }
func (w write) refused() bool        { return w.is(refusal) }
func (w write) mark(m mark)          { *w.marks() |= m }
func (w write) marks() *mark         { return &w.table.marks[uint32(w.id)/chunkSize][uint32(w.id)%chunkSize] }

// offset is the acknowledged one, else the lowest in the final read, else the first polled, else None.
func (w write) offset() int64 {
	stored := w.table.offsets.At(int(w.id))
	if w.is(ackedOffset) {
		return stored
	}
	return w.table.readOffsets[stored]
}

// setOffset is for a write that was not acknowledged with one.
func (w write) setOffset(offset int64) { w.table.readOffsets[w.table.offsets.At(int(w.id))] = offset }

// mark is a set of facts about a write.
type mark uint16

const (
	// sentinel marks the last write to a partition, at which the final read stops.
	sentinel mark = 1 << iota
	// acknowledged and refusal mark the outcome. With neither, it is unknown.
	acknowledged
	refusal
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
