package checker

import (
	"cmp"

	"github.com/ackproof/ackproof/history"
)

// transaction is one transaction. A nil one stands for work outside any, which needs no commit.
type transaction struct {
	id int64
	// outcome is what the client recorded. An unknown one becomes committed if one of its writes was read.
	outcome history.TxnOutcome
}

func (t *transaction) committed() bool { return t == nil || t.outcome == history.TxnCommitted }
func (t *transaction) aborted() bool   { return t != nil && t.outcome == history.TxnAborted }

func (x *index) txn(id int64) *transaction {
	if id == history.None {
		return nil
	}
	if x.txns[id] == nil {
		x.txns[id] = &transaction{id: id}
	}
	return x.txns[id]
}

func (x *index) endTxn(end history.Txn) {
	if t := x.txn(end.ID); t != nil && end.Outcome != history.TxnUnknown {
		t.outcome = end.Outcome
	}
}

// settleTransactions takes an unknown transaction as committed if any of its writes was read.
func (x *index) settleTransactions() {
	if len(x.txns) == 0 {
		return
	}
	for _, w := range x.writes.all() {
		if t := x.originOf(w).txn; t != nil && t.outcome == history.TxnUnknown && w.is(polled|inFinal) {
			t.outcome = history.TxnCommitted
		}
	}
}

// checkAtomicity finds the transactions that the final read has only in part.
// Each is shown by its first absent write.
func (c *check) checkAtomicity() {
	if len(c.txns) == 0 {
		return
	}
	present := map[*transaction]writeID{}
	absent := map[*transaction]writeID{}
	keepFirst := func(first map[*transaction]writeID, t *transaction, id writeID) {
		if known, ok := first[t]; !ok || c.comparePositions(id, known) < 0 {
			first[t] = id
		}
	}
	for id, w := range c.writes.all() {
		from := c.originOf(w)
		if from.txn == nil || !w.acked() || !from.log.complete() {
			continue
		}
		if w.is(inFinal) {
			keepFirst(present, from.txn, id)
		} else if c.missing(w) {
			keepFirst(absent, from.txn, id)
		}
	}
	for t, id := range absent {
		if survivor, torn := present[t]; torn {
			w := c.writes.at(id)
			kept := c.record(entry{c.writes.at(survivor).offset(), survivor})
			c.report(findingKey{kind: TornTransaction, log: c.originOf(w).log}, entry{w.offset(), id}, kept)
		}
	}
}

func (x *index) comparePositions(first, second writeID) int {
	a, b := x.writes.at(first), x.writes.at(second)
	return cmp.Or(
		x.originOf(a).log.id.Compare(x.originOf(b).log.id),
		cmp.Compare(a.offset(), b.offset()),
		cmp.Compare(a.value(), b.value()),
	)
}

// checkHanging finds the partitions whose last stable offset stayed behind for longer than any transaction may.
func (c *check) checkHanging() {
	for _, log := range c.logs {
		switch {
		case log.hang != nil:
			stuck := rangeAt(log.hang.LastStable, noRecord)
			stuck.LastOffset = log.hang.HighWatermark - 1
			c.found.add(findingKey{kind: HangingTransaction, log: log}, stuck)
		case blocked(log.bounds):
			c.notChecked("hanging-transaction in %s: the last stable offset was behind, "+
				"but not watched past the transaction time-out.", log.id)
		}
	}
}

// blocked says that an open transaction keeps read-committed consumers from the end of the log.
func blocked(b *history.Bounds) bool {
	return b != nil && b.LastStable >= 0 && b.LastStable < b.HighWatermark
}

// behindHangingTxn says that the final read found a write behind a hanging transaction, where no consumer can read it.
// Unless its own transaction is known to have committed, that shows only that the write is not lost.
func (x *index) behindHangingTxn(w write, offset int64) bool {
	from := x.originOf(w)
	return from.log.hang != nil && offset >= from.log.hang.LastStable && !from.txn.committed()
}
