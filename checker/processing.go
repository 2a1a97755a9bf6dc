package checker

import (
	"context"

	"github.com/ackproof/ackproof/history"
)

// work is what one group did with one value.
type work struct {
	txn  *transaction // the first committed transaction that processed it
	seen bool
	// settled says that the value was processed in a way that counts, or that it has been reported.
	settled bool
}

// workTable is made page by page, so a group pays only for the values that it met.
type workTable map[writeID]*[64]work

func (t workTable) at(id writeID) *work {
	page := t[id/64]
	if page == nil {
		page = new([64]work)
		t[id/64] = page
	}
	return &page[id%64]
}

// checkProcessing is the last scan. It finds the values that a group passed over, or processed in two transactions.
func (c *check) checkProcessing(ctx context.Context) error {
	if len(c.groups) == 0 {
		return nil
	}
	tables := map[string]workTable{}
	for key := range c.groups {
		tables[key.name] = workTable{}
	}
	failed, twice := c.failedTransactions(), map[writeID]bool{}
	err := c.history.Scan(ctx, history.Visitor{Processed: func(p history.Processed) {
		log, txn, table := c.log(p.Partition), c.txn(p.Txn), tables[p.Group]
		for _, r := range p.Records {
			id := c.lookup(log, r.Value)
			if id == noWrite {
				continue
			}
			done, exactlyOnce := table.at(id), txn != nil && txn.committed()
			switch {
			case exactlyOnce && done.txn != nil && done.txn != txn:
				// A value that is in the log twice is counted there.
				if !twice[id] && !c.writes.at(id).is(duplicated) {
					twice[id] = true
					c.accuse(subject{Duplicate, log, p.Group}, entry{r.Offset, id}, nothing).reprocessed++
				}
			case done.seen:
				c.result.Redeliveries++
			}
			if exactlyOnce && done.txn == nil {
				done.txn = txn
			}
			done.seen, done.settled = true, done.settled || !failed[txn]
		}
	}})
	if c.history.Partial {
		c.notChecked("lost-commit and unprocessed: the history is partial, so the commit or the work that explains one may be missing.")
		return err
	}
	for _, g := range c.groups {
		c.findUnprocessed(g, tables[g.name])
	}
	return err
}

// failedTransactions returns those that were aborted, or whose acknowledged writes are not in the log.
// Any other unknown transaction may have committed, and its work gets the benefit of the doubt.
func (l *ledger) failedTransactions() map[*transaction]bool {
	failed := map[*transaction]bool{}
	for _, t := range l.txns {
		if t.aborted() {
			failed[t] = true
		}
	}
	for _, w := range l.writes.all() {
		if t := l.originOf(w).txn; !t.committed() && w.acked() && l.missing(w) {
			failed[t] = true
		}
	}
	return failed
}

func (c *check) findUnprocessed(g *groupLog, table workTable) {
	committed := int64(history.None)
	for _, commit := range g.commits {
		if c.promised(commit) {
			committed = max(committed, commit.Offset)
		}
	}
	for _, answer := range g.answers {
		committed = max(committed, answer.Offset)
	}
	below, _ := g.log.search(committed)
	for _, e := range g.log.final[:below] {
		// A member cannot process a record that reached it corrupt.
		if done := table.at(e.write); !done.settled && !c.writes.at(e.write).is(sentinel) && !g.log.isCorrupt(e.offset) {
			done.settled = true
			c.accuse(subject{Unprocessed, g.log, g.name}, e, history.Record{Offset: committed, Value: history.None})
		}
	}
}
