package checker

// checkLoss finds the writes that were acknowledged or read, and are gone. It also counts the writes.
func (c *check) checkLoss() {
	counts := &c.result.Writes
	for id, w := range c.writes.all() {
		missing := c.missing(w)
		if !w.is(sentinel | unsent) {
			counts.add(w, missing && c.originOf(w).txn.committed())
		}
		if !missing {
			continue
		}
		from := c.originOf(w)
		log := from.log
		replacement := noRecord
		if i, taken := log.search(w.offset()); taken {
			replacement = c.record(log.final.at(i))
		}
		if c.promised(w) {
			c.report(findingKey{kind: LostWrite, log: log}, entry{w.offset(), id}, replacement)
			if !w.is(ackedOffset) {
				log.lostWithoutOffset = append(log.lostWithoutOffset, id)
			}
		}
		if w.is(polled) {
			c.report(findingKey{kind: VanishedRead, log: log}, entry{w.offset(), id}, replacement)
		}
	}
}

// promised says that a write was acknowledged and, if it was in a transaction, committed.
func (x *index) promised(w write) bool { return w.acked() && x.originOf(w).txn.committed() }

// missing says that a write is certainly not in the log, and that nothing excuses it.
func (x *index) missing(w write) bool {
	return !w.is(inFinal|excused) && x.originOf(w).log.complete()
}

func (counts *Writes) add(w write, missing bool) {
	switch {
	case w.acked():
		counts.Acked++
	case w.refused():
		counts.Refused++
	default:
		counts.Unknown++
		if missing {
			counts.UnknownMissing++
		}
	}
}
