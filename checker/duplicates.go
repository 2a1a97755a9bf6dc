package checker

import (
	"maps"
	"slices"
)

// checkDuplicates finds the values that were seen at two offsets.
func (c *check) checkDuplicates() {
	for _, log := range c.logs {
		reported := map[writeID]bool{}
		for _, second := range c.sortedCopies(log) {
			if !reported[second.write] {
				reported[second.write] = true
				first := entry{c.writes.at(second.write).offset, second.write}
				c.report(findingKey{kind: Duplicate, log: log}, first, c.record(second))
			}
		}
	}
}

func (x *index) sortedCopies(log *partitionLog) []entry {
	copies := slices.Collect(maps.Keys(log.copies))
	x.sort(copies)
	return copies
}
