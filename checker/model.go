package checker

import (
	"fmt"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"

	"github.com/ackproof/ackproof/history"
)

// logState is an append-only log, as a list from its newest record. It is nil until the earlier windows have run.
type logState struct {
	next int
	// newest is nil in the state that the earlier windows leave.
	newest *appendOp
	before *logState
}

// These are the model's operations, besides *appendOp.
type (
	earlierWindows struct{ next int }
	finalRead      struct{ records []history.Record }
)

// logModel compares states by pointer. That loses nothing, since a set of appends has one legal order at most.
var logModel = porcupine.Model{
	Init: func() any { return (*logState)(nil) },
	Step: func(state, input, _ any) (bool, any) {
		log := state.(*logState)
		switch op := input.(type) {
		case *appendOp:
			// "Above the last offset" would let the search skip ahead, and makes it exponential.
			if log != nil && op.number == log.next {
				return true, &logState{next: log.next + 1, newest: op, before: log}
			}
		case earlierWindows:
			if log == nil {
				return true, &logState{next: op.next}
			}
		case finalRead:
			return log != nil && log.holds(op.records), state
		}
		return false, state
	},
	DescribeOperation: func(input, _ any) string {
		switch op := input.(type) {
		case *appendOp:
			return "append " + describeRecord(op.Record)
		case finalRead:
			return "final read " + describeRecords(op.records)
		}
		return "all earlier appends"
	},
	DescribeState: func(state any) string {
		var records []history.Record
		for log := state.(*logState); log != nil && log.newest != nil; log = log.before {
			records = append(records, log.newest.Record)
		}
		slices.Reverse(records)
		return describeRecords(records)
	},
}

// holds says that records are exactly what was appended.
func (log *logState) holds(records []history.Record) bool {
	for ; log.newest != nil; log = log.before {
		if log.newest.excused {
			continue
		}
		last := len(records) - 1
		if last < 0 || records[last] != log.newest.Record {
			return false
		}
		records = records[:last]
	}
	return len(records) == 0
}

// operations appends the window's operations to ops.
func (w *window) operations(ops []porcupine.Operation) []porcupine.Operation {
	ops = append(ops, porcupine.Operation{Input: earlierWindows{w.next}, Call: w.earlierCall, Return: never})
	for i := range w.appends {
		op := &w.appends[i]
		ops = append(ops, porcupine.Operation{Input: op, Call: op.call, Return: max(op.call, op.ret)})
	}
	if w.hasFinalRead {
		ops = append(ops, porcupine.Operation{Input: finalRead{w.read}, Call: afterAll, Return: afterAll})
	}
	return ops
}

func describeRecord(r history.Record) string {
	if r.Offset == afterAll {
		return fmt.Sprintf("%d at an unknown offset", r.Value)
	}
	return fmt.Sprintf("%d at offset %d", r.Value, r.Offset)
}

func describeRecords(records []history.Record) string {
	words := make([]string, len(records))
	for i, r := range records {
		words[i] = describeRecord(r)
	}
	return "[" + strings.Join(words, ", ") + "]"
}
