package checker

import (
	"context"

	"github.com/ackproof/ackproof/history"
)

// checkPolls is the third scan. It notes what was polled, and judges each consumer's steps from record to record.
func (c *check) checkPolls(ctx context.Context) error {
	type reader struct {
		client int64
		log    *partitionLog
	}
	positions := map[reader]entry{}
	return c.history.Scan(ctx, history.Visitor{
		Seek: func(s history.Seek) { delete(positions, reader{s.Client, c.log(s.Partition)}) },
		Poll: func(p history.Poll) {
			log := c.log(p.Partition)
			last, hasLast := positions[reader{p.Client, log}]
			readsUncommitted := c.readsUncommitted(p.Client)
			readsInOrder := !c.inShareGroup(p.Client)
			for i, r := range p.Records {
				e := entry{r.Offset, c.resolve(log, r.Value)}
				if p.Keys != nil {
					c.compareKey(log, e.write, p.Keys[i])
				}
				if readsUncommitted && !c.knownCommitted(c.writes.at(e.write)) {
					continue // The consumer may receive this record whatever becomes of its transaction.
				}
				c.noteRead(log, e, polled)
				if !readsInOrder {
					c.noteDelivery(e.write)
				}
				if hasLast {
					c.checkStep(p.Client, log, last, e)
				}
				last = e
				hasLast = readsInOrder
			}
			if hasLast {
				positions[reader{p.Client, log}] = last
				c.measureStaleness(log, last.offset, p)
			}
		},
	})
}

func (c *check) checkStep(client int64, log *partitionLog, from, to entry) {
	report := func(kind string) {
		evidence := c.found.add(findingKey{kind: kind, log: log}, c.rangeOf(to, c.record(from)))
		if c.application() != nil {
			evidence.note(c.writes.at(to.write).value(), c.actorOf(client))
		}
	}
	switch {
	case to.offset <= from.offset:
		report(PollRewind)
	case to.offset-from.offset > 1 && c.hasRecordBetween(log, from.offset, to.offset):
		report(PollSkip)
	}
}

// hasRecordBetween says that the final read has both offsets, and a record between them.
// One that a consumer found corrupt does not count: it was delivered, and appears in no poll.
// Neither does one that the cleaner may have removed from the replica that the consumer read.
func (x *index) hasRecordBetween(l *partitionLog, low, high int64) bool {
	first, hasLow := l.search(low)
	last, hasHigh := l.search(high)
	if !hasLow || !hasHigh {
		return false
	}
	for i := last - 1; i > first && l.final.offset(i) > low; i-- {
		if e := l.final.at(i); !l.isCorrupt(e.offset) && !x.mayBeCleanedElsewhere(l, e.write) {
			return true
		}
	}
	return false
}
