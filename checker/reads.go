package checker

import (
	"maps"
	"slices"

	"github.com/ackproof/ackproof/internal/text"
)

// checkReads finds the values that nobody should have been able to read.
func (c *check) checkReads() {
	if c.partial {
		c.notChecked("phantom: the history is partial, and a send is recorded only when it ends.")
	}
	var cut []string
	for _, log := range c.logs {
		if c.mayBePartial(log) && !c.partial {
			cut = append(cut, log.id.String())
		}
	}
	if len(cut) > 0 {
		c.notChecked("phantom in %s: with no final-end line, sends may be missing.", text.Listed(cut))
	}
	for id, w := range c.writes.all() {
		if !w.is(polled|inFinal) || w.is(mirrored) {
			continue
		}
		from := c.originOf(w)
		switch {
		case w.is(unsent) && !c.mayBePartial(from.log):
			c.report(findingKey{kind: Phantom, log: from.log}, entry{w.offset(), id}, noRecord)
		case w.refused() || from.txn.aborted():
			c.report(findingKey{kind: AbortedRead, log: from.log}, entry{w.offset(), id}, noRecord)
		}
	}
}

// checkCorruption counts each corrupt record once, however many consumers read it.
func (c *check) checkCorruption() {
	for _, log := range c.logs {
		for _, offset := range slices.Sorted(maps.Keys(log.corrupt)) {
			c.found.add(findingKey{kind: Corrupt, log: log}, rangeAt(offset, noRecord))
		}
	}
}
