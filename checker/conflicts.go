package checker

import "slices"

// checkConflicts finds the offsets at which two values were acknowledged or read.
func (c *check) checkConflicts() {
	for _, log := range c.logs {
		others := log.displaced
		if len(log.copies) > 0 {
			others = slices.Concat(others, c.sortedCopies(log))
			c.sort(others)
		}
		holder := entry{write: noWrite}
		reported := false
		for e := range merge(&log.final, others) {
			if holder.write == noWrite || e.offset != holder.offset {
				holder = e
				reported = false
			} else if e.write != holder.write && !reported {
				reported = true
				c.report(findingKey{kind: OffsetConflict, log: log}, e, c.record(holder))
			}
		}
	}
}
