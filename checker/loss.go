package checker

import "github.com/ackproof/ackproof/history"

// checkLoss finds the writes that were acknowledged or read, and are gone. It also counts the writes.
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
		log := from.log
		replacement := noRecord
		if i, taken := log.search(w.offset); taken {
			replacement = c.record(log.final[i])
		}
		if w.acked() && from.txn.committed() {
			c.report(findingKey{kind: LostWrite, log: log}, entry{w.offset, id}, replacement)
			if !w.is(ackedOffset) {
				log.lostWithoutOffset = append(log.lostWithoutOffset, id)
			}
		}
		if w.is(polled) {
			c.report(findingKey{kind: VanishedRead, log: log}, entry{w.offset, id}, replacement)
		}
	}
}

// missing says that a write is certainly not in the log, and that nothing excuses it.
func (x *index) missing(w *write) bool {
	return !w.is(inFinal|excused) && x.originOf(w).log.complete()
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
