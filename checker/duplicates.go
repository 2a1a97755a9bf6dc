package checker

import (
	"maps"
	"slices"

	"github.com/ackproof/ackproof/history"
)

// checkDuplicates finds the values that were seen at two offsets, and the records of which the final read has two
// writes. A record counts once, however many copies it has.
func (c *check) checkDuplicates() {
	counted := c.findResentDuplicates()
	for _, log := range c.logs {
		reported := map[writeID]bool{}
		for _, second := range c.sortedCopies(log) {
			w := c.writes.at(second.write)
			record := c.resends.firstValue(w.value())
			if reported[second.write] || counted[record] {
				continue
			}
			reported[second.write] = true
			if c.resends.writes[record] != nil {
				counted[record] = true
			}
			c.report(findingKey{kind: Duplicate, log: log}, entry{w.offset(), second.write}, c.record(second))
		}
	}
}

// findResentDuplicates shows each record by its first write in the final read. It returns the records' first values.
func (c *check) findResentDuplicates() map[int64]bool {
	counted := map[int64]bool{}
	for _, record := range slices.Sorted(maps.Keys(c.resends.writes)) {
		stored := slices.DeleteFunc(slices.Clone(c.resends.writes[record]), func(id writeID) bool {
			return !c.writes.at(id).is(inFinal)
		})
		if len(stored) < 2 {
			continue
		}
		counted[record] = true
		first, second := c.writes.at(stored[0]), c.writes.at(stored[1])
		log := c.originOf(first).log
		other := history.Record{Offset: second.offset(), Value: second.value()}
		if c.originOf(second).log != log {
			other.Offset = history.None // It would be taken for an offset of this partition.
		}
		writer := c.writerOf(second)
		writer.resent = true
		key := findingKey{kind: Duplicate, log: log}
		c.found.add(key, c.rangeOf(entry{first.offset(), stored[0]}, other)).note(first.value(), writer)
	}
	return counted
}

func (x *index) sortedCopies(log *partitionLog) []entry {
	copies := slices.Collect(maps.Keys(log.copies))
	x.sort(copies)
	return copies
}
