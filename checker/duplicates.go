package checker

import (
	"maps"
	"slices"
)

// checkDuplicates finds the values that were seen at two offsets.
func (c *check) checkDuplicates() {
	for _, log := range c.logs {
		counted := map[writeID]bool{}
		for _, second := range c.sortedCopies(log) {
			if !counted[second.write] {
				counted[second.write] = true
				c.accuse(subject{kind: Duplicate, log: log}, entry{c.writes.at(second.write).offset, second.write}, c.record(second))
			}
		}
	}
}

func (l *ledger) sortedCopies(log *partitionLog) []entry {
	copies := slices.Collect(maps.Keys(log.copies))
	l.sort(copies)
	return copies
}
