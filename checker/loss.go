package checker

import "github.com/ackproof/ackproof/history"

// checkLoss finds the writes that were promised or read, and are gone. It counts the writes on its way.
func (c *check) checkLoss() {
	counts := &c.result.Writes
	for id, w := range c.writes.all() {
		from := c.originOf(w)
		missing := c.missing(w)
		if !w.is(sentinel | unsent) {
			counts.add(w.outcome, missing && from.txn.committed())
		}
		if !missing {
			continue
		}
		log, usurper := from.log, nothing
		if i, taken := log.search(w.offset); taken {
			usurper = c.record(log.final[i])
		}
		if w.acked() && from.txn.committed() {
			c.accuse(subject{kind: LostWrite, log: log}, entry{w.offset, id}, usurper)
			if !w.is(ackedOffset) {
				log.homeless = append(log.homeless, id)
			}
		}
		if w.is(polled) {
			c.accuse(subject{kind: VanishedRead, log: log}, entry{w.offset, id}, usurper)
		}
	}
}

// missing says that a write is certainly not in the log, and that nothing excuses it.
func (l *ledger) missing(w *write) bool {
	return !w.is(inFinal|excused) && l.originOf(w).log.complete()
}

func (w *Writes) add(outcome history.Outcome, missing bool) {
	switch outcome {
	case history.Acked:
		w.Acked++
	case history.Refused:
		w.Refused++
	case history.Unknown:
		w.Unknown++
		if missing {
			w.UnknownMissing++
		}
	}
}
