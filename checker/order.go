package checker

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
	isOrdered := func(e entry, w *write) bool {
		return !w.is(unsent) && (!w.is(duplicated) || lowest[e.write] == e.offset)
	}
	type laterWrite struct {
		at entry
		*write
	}
	// These hold the later write that ended first, and for each client the later write that started first.
	var firstEnded laterWrite
	firstStartedOf := map[int64]laterWrite{}

	// Values at one offset are in no order, so they are all judged before any counts as a later write.
	for end := len(log.final); end > 0; {
		start := end - 1
		for start > 0 && log.final[start-1].offset == log.final[start].offset {
			start--
		}
		for _, e := range log.final[start:end] {
			w := c.writes.at(e.write)
			if !isOrdered(e, w) {
				continue
			}
			if later, ok := firstStartedOf[c.originOf(w).client]; ok && later.start < w.start {
				c.report(findingKey{kind: Reorder, log: log}, e, c.record(later.at))
			}
			if firstEnded.write != nil && firstEnded.end < w.start {
				c.report(findingKey{kind: RealtimeOrder, log: log}, e, c.record(firstEnded.at))
			}
		}
		for _, e := range log.final[start:end] {
			w := c.writes.at(e.write)
			if !isOrdered(e, w) || !w.acked() {
				continue
			}
			client := c.originOf(w).client
			if later, ok := firstStartedOf[client]; !ok || w.start < later.start {
				firstStartedOf[client] = laterWrite{e, w}
			}
			if firstEnded.write == nil || w.end < firstEnded.end {
				firstEnded = laterWrite{e, w}
			}
		}
		end = start
	}
}

// lowestOffsets returns where the final read first has each duplicated write.
func (x *index) lowestOffsets(log *partitionLog) map[writeID]int64 {
	if len(log.copies) == 0 {
		return nil
	}
	lowest := map[writeID]int64{}
	for _, e := range log.final {
		if x.writes.at(e.write).is(duplicated) {
			if _, seen := lowest[e.write]; !seen {
				lowest[e.write] = e.offset
			}
		}
	}
	return lowest
}
