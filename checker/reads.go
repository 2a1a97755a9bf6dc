package checker

import (
	"maps"
	"slices"

	"github.com/ackproof/ackproof/history"
)

// checkReads finds the values that nobody should have been able to read.
func (c *check) checkReads() {
	if c.history.Partial {
		c.notChecked("phantom: the history is partial, and a send is recorded only when it ends.")
	}
	var cut []string
	for _, log := range c.logs {
		if c.mayBeCut(log) && !c.history.Partial {
			cut = append(cut, log.id.String())
		}
	}
	if len(cut) > 0 {
		c.notChecked("phantom in %s: with no final-end line, sends may be missing.", listed(cut))
	}
	for id, w := range c.writes.all() {
		if !w.is(polled | inFinal) {
			continue
		}
		switch from := c.originOf(w); {
		case w.is(unsent) && !c.mayBeCut(from.log):
			c.accuse(subject{kind: Phantom, log: from.log}, entry{w.offset, id}, nothing)
		case w.outcome == history.Refused || from.txn.aborted():
			c.accuse(subject{kind: AbortedRead, log: from.log}, entry{w.offset, id}, nothing)
		}
	}
}

// checkCorruption counts each corrupt record once, however many consumers met it.
func (c *check) checkCorruption() {
	for _, log := range c.logs {
		for _, offset := range slices.Sorted(maps.Keys(log.corrupt)) {
			c.found.add(subject{kind: Corrupt, log: log}, rangeAt(offset, nothing))
		}
	}
}
