package checker

import (
	"iter"
	"math"

	"github.com/ackproof/ackproof/history"
)

// The ends of time. Real times are held below never, so that the closing read comes after everything.
const (
	beforeAll = math.MinInt64
	never     = math.MaxInt64 - 1
	afterAll  = math.MaxInt64
)

// appendOp is a write that took effect, as an operation on a log.
type appendOp struct {
	history.Record // its position and value
	// number is the position's rank among the partition's distinct positions.
	number    int
	call, ret int64
	// excused says that the closing read cannot be expected to return it.
	excused bool
}

// step is what the settled history says of one position: an append, a record of the closing read, or both.
type step struct {
	appendOp
	appended, read bool
}

// steps yields a partition's settled history by position. It leaves out what cannot have taken effect or need not
// have: refused and aborted writes, absent unknown ones, and those of an unknown transaction that nobody read.
// Only a complete final read is a closing read.
func (l *ledger) steps(log *partitionLog) iter.Seq[step] {
	return func(yield func(step) bool) {
		closing := log.complete()
		number, position := -1, int64(0)
		for e, final := range merge(log.final, log.strays) {
			w := l.writes.at(e.write)
			s := step{appendOp: operation(w, e.offset)}
			s.read = final && closing && (!w.is(unsent) || !l.history.Partial)
			s.appended = e.offset == w.offset && (final || w.is(ackedOffset)) &&
				!w.is(unsent) && w.outcome != history.Refused && l.originOf(w).txn.committed()
			if s.appended && (number < 0 || e.offset != position) {
				number, position = number+1, e.offset
			}
			if s.number = number; (s.appended || s.read) && !yield(s) {
				return
			}
		}
		// A lost write with no offset can go anywhere. It goes last, where the closing read will miss it.
		for _, id := range log.homeless {
			s := step{appendOp: operation(l.writes.at(id), math.MaxInt64), appended: true}
			number++
			if s.number = number; !yield(s) {
				return
			}
		}
	}
}

func operation(w *write, position int64) appendOp {
	op := appendOp{Record: history.Record{Offset: position, Value: w.value}, call: min(int64(w.start), never), ret: never, excused: w.is(excused)}
	if w.acked() {
		op.ret = min(int64(w.end), never)
	}
	return op
}

// linearizable decides without a search what Porcupine decides with one. Positions fix the order, so it is enough that
// they are distinct, that no append returned before an earlier one was called, and that the closing read matches.
func linearizable(steps iter.Seq[step], closing bool) bool {
	next, latestCall := 0, int64(beforeAll)
	for s := range steps {
		if closing && s.read != (s.appended && !s.excused) {
			return false
		}
		if s.appended {
			if s.number != next || s.ret < latestCall {
				return false
			}
			next, latestCall = next+1, max(latestCall, s.call)
		}
	}
	return true
}
