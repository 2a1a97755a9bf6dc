package checker

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"time"

	"github.com/ackproof/ackproof/history"
)

// work is what one group did with one value.
type work struct {
	// txn is the first committed transaction that processed it.
	txn  *transaction
	seen bool
	// done says that the value was processed in a way that counts, or that it has been reported.
	done bool
}

// workTable is made page by page, so a group pays only for the values that it processed.
type workTable map[writeID]*[64]work

func (t workTable) at(id writeID) *work {
	page := t[id/64]
	if page == nil {
		page = new([64]work)
		t[id/64] = page
	}
	return &page[id%64]
}

// checkProcessing is the fourth scan. It finds the values that a group passed over, or processed in two transactions.
func (c *check) checkProcessing(ctx context.Context) error {
	if len(c.groups) == 0 {
		return nil
	}
	tables := map[string]workTable{}
	for key := range c.groups {
		tables[key.name] = workTable{}
	}
	failed := c.failedTransactions()
	twice := map[writeID]bool{}
	redeliveries := map[string]int64{}
	err := c.history.Scan(ctx, history.Visitor{Processed: func(p history.Processed) {
		log := c.log(p.Partition)
		txn := c.txn(p.Txn)
		table := tables[p.Group]
		for _, r := range p.Records {
			id := c.lookup(log, r.Value)
			if id == noWrite {
				continue
			}
			state := table.at(id)
			exactlyOnce := txn != nil && txn.committed()
			switch {
			case exactlyOnce && state.txn != nil && state.txn != txn:
				// A value that is in the log twice is counted there.
				if !twice[id] && !c.writes.at(id).is(duplicated) {
					twice[id] = true
					c.report(findingKey{Duplicate, log, p.Group}, entry{r.Offset, id}, noRecord).reprocessed++
				}
			case state.seen:
				redeliveries[p.Group]++
			}
			if exactlyOnce && state.txn == nil {
				state.txn = txn
			}
			state.seen = true
			state.done = state.done || !failed[txn]
		}
	}})
	for _, count := range redeliveries {
		if c.application() != nil {
			// An application's work is recorded for each of its groups, since its output does not say whose it is.
			c.result.Redeliveries = max(c.result.Redeliveries, count)
		} else {
			c.result.Redeliveries += count
		}
	}
	if c.partial {
		c.notChecked("lost-commit and unprocessed: the history is partial, " +
			"so the commit or the work that explains one may be missing.")
		return err
	}
	if c.severalClusters() {
		return err
	}
	for _, g := range c.sortedGroups() {
		if c.judgesShareGroup() {
			c.checkShareDeliveries(g, tables[g.name])
		}
		if c.showsAllWork(g.log) {
			c.findUnprocessed(g, tables[g.name])
		}
	}
	c.findExpiredUnprocessed(tables)
	c.doubtUncommittedWork(tables)
	return err
}

// processed says that a group is done with a write, or with another write of the same record.
func (x *index) processed(table workTable, id writeID) bool {
	if table.at(id).done {
		return true
	}
	linked := x.resends.writes[x.resends.firstValue(x.writes.at(id).value())]
	return slices.ContainsFunc(linked, func(other writeID) bool { return table.at(other).done })
}

// failedTransactions returns those that were aborted, or whose acknowledged writes are not in the log.
// Any other unknown transaction may have committed, and its work gets the benefit of the doubt.
func (x *index) failedTransactions() map[*transaction]bool {
	failed := map[*transaction]bool{}
	for _, t := range x.txns {
		if t.aborted() {
			failed[t] = true
		}
	}
	for _, w := range x.writes.all() {
		if t := x.originOf(w).txn; !t.committed() && w.acked() && x.missing(w) {
			failed[t] = true
		}
	}
	return failed
}

// highestCommitted is the highest offset that the group is known to have committed, or None.
func (c *check) highestCommitted(g *groupLog) int64 {
	committed := int64(history.None)
	for _, commit := range g.commits {
		if c.mustPersist(commit) {
			committed = max(committed, commit.Offset)
		}
	}
	for _, answer := range g.answers {
		committed = max(committed, answer.Offset)
	}
	return committed
}

func (c *check) findUnprocessed(g *groupLog, table workTable) {
	committed := c.highestCommitted(g)
	below, _ := g.log.search(committed)
	for i := range below {
		e := g.log.final.at(i)
		if c.mayBeCleanedElsewhere(g.log, e.write) {
			continue
		}
		// A member cannot process a record that reached it corrupt.
		if !c.processed(table, e.write) && !c.writes.at(e.write).is(sentinel) && !g.log.isCorrupt(e.offset) {
			table.at(e.write).done = true
			c.report(findingKey{Unprocessed, g.log, g.name}, e, history.Record{Offset: committed, Value: history.None})
		}
	}
}

// findExpiredUnprocessed finds the unprocessed values that the final read lacks because retention has taken them.
func (c *check) findExpiredUnprocessed(tables map[string]workTable) {
	if c.result.Writes.Excused == 0 {
		return
	}
	readers := map[*partitionLog][]progress{}
	for _, g := range c.sortedGroups() {
		if c.showsAllWork(g.log) {
			readers[g.log] = append(readers[g.log], c.newProgress(g))
		}
	}
	for id, w := range c.writes.all() {
		if !w.is(expired) || w.is(sentinel) || !c.mustBePresent(w) || c.mayBeCleanedElsewhere(c.originOf(w).log, id) {
			continue
		}
		log := c.originOf(w).log
		offset := w.offset()
		if offset == history.None {
			offset = log.bounds.LogStart - 1 // It can have been no higher.
		}
		for _, g := range readers[log] {
			if offset >= g.committed || c.processed(tables[g.name], id) {
				continue
			}
			committed := history.Record{Offset: g.committed, Value: history.None}
			evidence := c.report(findingKey{Unprocessed, log, g.name}, entry{w.offset(), id}, committed)
			// Retention is not to blame for a record that it took only after the group had passed it.
			if setting := c.expiredBy(w, g.passedAt(offset)); setting != "" {
				evidence.expired++
				evidence.retention = max(evidence.retention, setting)
			}
		}
	}
}

// progress is how a group's committed offset advanced in one partition.
type progress struct {
	*groupLog
	committed int64
	// advances are the acknowledged commits that each went further than all before them.
	advances []history.Commit
}

func (c *check) newProgress(g *groupLog) progress {
	p := progress{groupLog: g, committed: c.highestCommitted(g)}
	byEnd := slices.Clone(g.commits)
	slices.SortFunc(byEnd, func(a, b history.Commit) int { return cmp.Compare(a.End, b.End) })
	highest := int64(history.None)
	for _, commit := range byEnd {
		if c.mustPersist(commit) && commit.Offset > highest {
			p.advances = append(p.advances, commit)
			highest = commit.Offset
		}
	}
	return p
}

// passedAt returns a time by which the group had committed past an offset.
func (p progress) passedAt(offset int64) time.Duration {
	i := sort.Search(len(p.advances), func(i int) bool { return p.advances[i].Offset > offset })
	if i == len(p.advances) {
		return p.log.bounds.Time
	}
	return p.advances[i].End
}
