package checker

import (
	"math"
	"slices"
	"time"
)

// checkOrder finds the values that lie before an acknowledged one that should precede them.
// It walks each final read backwards, keeping the earliest start and the earliest end of what lies later.
func (c *check) checkOrder() {
	for _, log := range c.logs {
		c.checkOrderOf(log)
	}
	if c.history.Workload.StartsUnknown {
		c.notChecked("realtime-order and linearizability, in part: " +
			"the client does not say when a write started, so only a lower bound was used.")
	}
}

func (c *check) checkOrderOf(log *partitionLog) {
	lowest := c.lowestOffsets(log)
	isOrdered := func(e entry, w write) bool {
		return !w.is(unsent) && (!w.is(duplicated) || lowest[e.write] == e.offset)
	}
	type laterWrite struct {
		at   entry
		time time.Duration
	}
	// These hold the later write that ended first, and for each client the later write that started first.
	firstEnded := laterWrite{time: math.MaxInt64}
	firstStartedOf := map[int64]*laterWrite{}

	// Values at one offset are in no order, so they are all judged before any counts as a later write.
	type orderedWrite struct {
		entry
		start        time.Duration
		firstStarted *laterWrite
	}
	var atOffset []orderedWrite
	for i := log.final.len() - 1; i >= 0; i-- {
		e := log.final.at(i)
		if w := c.writes.at(e.write); isOrdered(e, w) {
			client := c.originOf(w).client
			firstStarted := firstStartedOf[client]
			if firstStarted == nil {
				firstStarted = &laterWrite{time: math.MaxInt64}
				firstStartedOf[client] = firstStarted
			}
			atOffset = append(atOffset, orderedWrite{e, w.start(), firstStarted})
		}
		if i > 0 && log.final.offset(i-1) == e.offset {
			continue
		}
		slices.Reverse(atOffset)
		for _, o := range atOffset {
			if o.firstStarted.time < o.start {
				c.report(findingKey{kind: Reorder, log: log}, o.entry, c.record(o.firstStarted.at))
			}
			if firstEnded.time < o.start {
				c.report(findingKey{kind: RealtimeOrder, log: log}, o.entry, c.record(firstEnded.at))
			}
		}
		for _, o := range atOffset {
			w := c.writes.at(o.write)
			if !w.acked() {
				continue
			}
			if o.start < o.firstStarted.time {
				*o.firstStarted = laterWrite{o.entry, o.start}
			}
			if end := w.end(); end < firstEnded.time {
				firstEnded = laterWrite{o.entry, end}
			}
		}
		atOffset = atOffset[:0]
	}
}

// lowestOffsets returns where the final read first has each duplicated write.
func (x *index) lowestOffsets(log *partitionLog) map[writeID]int64 {
	if len(log.copies) == 0 {
		return nil
	}
	lowest := map[writeID]int64{}
	for _, e := range log.final.all() {
		if x.writes.at(e.write).is(duplicated) {
			if _, seen := lowest[e.write]; !seen {
				lowest[e.write] = e.offset
			}
		}
	}
	return lowest
}
