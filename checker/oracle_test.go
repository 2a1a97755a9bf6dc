package checker

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/ackproof/ackproof/history"
)

// oracle applies the definitions of docs/checker.md to a script word for word, with no thought for speed.
// It shares no code with the checker.
type oracle struct{ *script }

func (o oracle) polled(p history.Partition) []history.Record {
	var polled []history.Record
	for _, r := range o.reads {
		if r.Partition == p {
			polled = append(polled, r.Records...)
		}
	}
	return polled
}

func hasValue(records []history.Record, value int64) bool {
	return slices.ContainsFunc(records, func(r history.Record) bool { return r.Value == value })
}

func (o oracle) wasRead(s history.Send) bool {
	return hasValue(o.finals[s.Partition], s.Value) || hasValue(o.polled(s.Partition), s.Value)
}

func (o oracle) outcome(txn int64) history.TxnOutcome {
	if txn == history.None {
		return history.TxnCommitted
	}
	if outcome := o.txns[txn].Outcome; outcome != history.TxnUnknown {
		return outcome
	}
	if slices.ContainsFunc(o.sends, func(s history.Send) bool { return s.Txn == txn && o.wasRead(s) }) {
		return history.TxnCommitted
	}
	return history.TxnUnknown
}

func (o oracle) lowest(s history.Send) (offset int64, present bool) {
	offset = math.MaxInt64
	for _, r := range o.finals[s.Partition] {
		if r.Value == s.Value {
			offset, present = min(offset, r.Offset), true
		}
	}
	return offset, present
}

func (o oracle) counts() counts {
	found := counts{}
	count := func(kind string, is bool) {
		if is {
			found[kind]++
		}
	}
	for _, p := range []history.Partition{p0, p1} {
		o.countReads(p, count)
		o.countSteps(p, count)
	}
	for _, s := range o.sends {
		at, present := o.lowest(s)
		count(LostWrite, s.Outcome == history.Acked && o.outcome(s.Txn) == history.TxnCommitted && !present &&
			!o.unended[s.Partition])
		count(AbortedRead, (s.Outcome == history.Refused || o.outcome(s.Txn) == history.TxnAborted) && o.wasRead(s))
		liesBefore := func(should func(history.Send) bool) bool {
			return present && slices.ContainsFunc(o.sends, func(other history.Send) bool {
				if other.Partition != s.Partition || other.Outcome != history.Acked || !should(other) {
					return false
				}
				otherAt, otherPresent := o.lowest(other)
				return otherPresent && at < otherAt
			})
		}
		count(Reorder, liesBefore(func(other history.Send) bool {
			return other.Client == s.Client && other.Start < s.Start
		}))
		count(RealtimeOrder, liesBefore(func(other history.Send) bool { return other.End < s.Start }))
	}
	for _, t := range o.txns {
		var present, absent bool
		for _, s := range o.sends {
			if s.Txn == t.ID && s.Outcome == history.Acked && !o.unended[s.Partition] {
				inFinal := hasValue(o.finals[s.Partition], s.Value)
				present = present || inFinal
				absent = absent || !inFinal
			}
		}
		count(TornTransaction, present && absent)
	}
	return found
}

func (o oracle) countReads(p history.Partition, count func(string, bool)) {
	polled := o.polled(p)
	seen, sent := slices.Concat(o.finals[p], polled), map[int64]bool{}
	for _, s := range o.sends {
		if s.Partition == p {
			sent[s.Value] = true
			if s.Outcome == history.Acked && s.Offset != history.None {
				seen = append(seen, history.Record{Offset: s.Offset, Value: s.Value})
			}
		}
	}
	distinct, offsetsOf, valuesAt := map[history.Record]bool{}, map[int64]int{}, map[int64]int{}
	for _, r := range seen {
		if !distinct[r] {
			distinct[r] = true
			offsetsOf[r.Value]++
			valuesAt[r.Offset]++
		}
	}
	for value, offsets := range offsetsOf {
		count(Duplicate, offsets > 1)
		count(Phantom, !sent[value])
		count(VanishedRead, hasValue(polled, value) && !hasValue(o.finals[p], value) && !o.unended[p])
	}
	for _, values := range valuesAt {
		count(OffsetConflict, values > 1)
	}
}

func (o oracle) countSteps(p history.Partition, count func(string, bool)) {
	inFinal := func(low, high int64) bool {
		return slices.ContainsFunc(o.finals[p], func(r history.Record) bool {
			return low <= r.Offset && r.Offset <= high
		})
	}
	last := map[int64]int64{}
	for _, poll := range o.reads {
		if poll.Partition != p {
			continue
		}
		if poll.afterSeek {
			delete(last, poll.Client)
		}
		for _, r := range poll.Records {
			if from, stepped := last[poll.Client]; stepped {
				count(PollRewind, r.Offset <= from)
				count(PollSkip, inFinal(from, from) && inFinal(r.Offset, r.Offset) && inFinal(from+1, r.Offset-1))
			}
			last[poll.Client] = r.Offset
		}
	}
}

// linearizable gives Porcupine one partition's whole history at once.
// It has a model of its own, whose state is the log so far.
func (o oracle) linearizable(p history.Partition) bool {
	var ops []porcupine.Operation
	positions := map[int64]bool{}
	for _, s := range o.sends {
		if s.Partition != p || s.Outcome == history.Refused || o.outcome(s.Txn) != history.TxnCommitted {
			continue
		}
		position, present := o.lowest(s)
		acked, ret := s.Outcome == history.Acked, int64(s.End)
		if acked && s.Offset != history.None {
			position = s.Offset
		} else if !present && (!acked || o.unended[p]) {
			continue
		}
		if !acked {
			ret = math.MaxInt64 - 1
		}
		positions[position] = true
		ops = append(ops, porcupine.Operation{
			Input: history.Record{Offset: position, Value: s.Value}, Call: int64(s.Start), Return: ret,
		})
	}
	if !o.unended[p] {
		final := slices.SortedFunc(slices.Values(o.finals[p]), func(a, b history.Record) int {
			return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(a.Value, b.Value))
		})
		ops = append(ops, porcupine.Operation{Input: slices.Compact(final), Call: math.MaxInt64, Return: math.MaxInt64})
	}
	order := slices.Sorted(maps.Keys(positions))
	return porcupine.CheckOperations(porcupine.Model{
		Init:  func() any { return []history.Record{} },
		Equal: func(a, b any) bool { return slices.Equal(a.([]history.Record), b.([]history.Record)) },
		Step: func(state, input, _ any) (bool, any) {
			log := state.([]history.Record)
			if r, isAppend := input.(history.Record); isAppend {
				return len(log) < len(order) && order[len(log)] == r.Offset, append(slices.Clip(log), r)
			}
			return slices.Equal(log, input.([]history.Record)), log
		},
	}, ops)
}
