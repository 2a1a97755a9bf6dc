package checker

import (
	"iter"
	"math"

	"github.com/ackproof/ackproof/history"
)

// These times bound all others. A real time is capped at never, so that the final read comes after everything.
const (
	beforeAll = math.MinInt64
	never     = math.MaxInt64 - 1
	afterAll  = math.MaxInt64
)

// appendOp is a write that took effect, as an operation on a log.
type appendOp struct {
	// Record holds its position in the log and its value.
	history.Record
	// number is the position's rank among the partition's distinct positions.
	number int
	// call and ret are when the append started and when it returned.
	call, ret int64
	// excused says that the final read cannot be expected to return it.
	excused bool
}

// step is what the history says of one position: an append, a record of the final read, or both.
type step struct {
	appendOp
	appended, read bool
}

// steps yields a partition's appends and final read by position. It leaves out what cannot have taken effect or
// need not have: refused and aborted writes, absent unknown ones, and those of an unknown transaction that nobody read.
// A final read that is not complete is left out too.
func (x *index) steps(log *partitionLog) iter.Seq[step] {
	return func(yield func(step) bool) {
		complete := log.complete()
		number := -1
		var position int64
		for e, final := range merge(&log.final, log.displaced) {
			w := x.writes.at(e.write)
			s := step{appendOp: operation(w, e.offset)}
			sendMayBeElsewhere := w.is(mirrored) || (w.is(unsent) && x.partial)
			s.read = final && complete && !sendMayBeElsewhere
			s.appended = e.offset == w.offset() && (final || w.is(ackedOffset)) &&
				!w.is(unsent) && !w.refused() && x.originOf(w).txn.committed()
			if s.appended && (number < 0 || e.offset != position) {
				number++
				position = e.offset
			}
			s.number = number
			if (s.appended || s.read) && !yield(s) {
				return
			}
		}
		// A lost write with no offset can go anywhere. It goes last, where the final read will miss it.
		for _, id := range log.lostWithoutOffset {
			s := step{appendOp: operation(x.writes.at(id), math.MaxInt64), appended: true}
			number++
			s.number = number
			if !yield(s) {
				return
			}
		}
	}
}

func operation(w write, position int64) appendOp {
	op := appendOp{
		Record:  history.Record{Offset: position, Value: w.value()},
		call:    min(int64(w.start()), never),
		ret:     never,
		excused: w.is(excused),
	}
	if w.acked() {
		op.ret = min(int64(w.end()), never)
	}
	return op
}

// linearizable decides without a search what Porcupine decides with one. Positions fix the order, so it is enough that
// they are distinct, that no append returned before an earlier one was called, and that the final read matches.
func linearizable(steps iter.Seq[step], hasFinalRead bool) bool {
	next, latestCall := 0, int64(beforeAll)
	for s := range steps {
		expected := s.appended && !s.excused
		if hasFinalRead && s.read != expected {
			return false
		}
		if s.appended {
			if s.number != next || s.ret < latestCall {
				return false
			}
			next++
			latestCall = max(latestCall, s.call)
		}
	}
	return true
}
