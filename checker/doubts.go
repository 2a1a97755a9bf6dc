package checker

import (
	"fmt"

	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/workloadkind"
)

func (c *check) doubtEvents() {
	seen := map[string]bool{}
	doubtOnce := func(code reason.Code, doubt string) {
		if doubt != "" && !seen[doubt] {
			seen[doubt] = true
			c.doubt(code, "%s", sentence(doubt))
		}
	}
	for _, e := range c.history.Events {
		doubtOnce(e.Code, e.Doubt)
		doubtOnce(reason.HistoryPartial, e.Unrecorded)
	}
	if c.history.Partial {
		c.doubt(reason.HistoryPartial, "The history is partial: it was cut short, and some operations may be missing.")
	}
}

// measuresUnacknowledged says that the run is a matrix cell with acks=0, which has only unknown writes to show.
func (c *check) measuresUnacknowledged() bool {
	run := c.history.Run
	return run != nil && run.Cell != nil && run.Cell.Acks == "0"
}

// doubtWrites keeps a run from passing if it has no write whose loss could have been seen.
func (c *check) doubtWrites() {
	counts := c.result.Writes
	if c.measuresUnacknowledged() {
		if counts.Unknown == 0 {
			c.doubt(reason.NoWritesToJudge, "No write was sent.")
		}
		return
	}
	for _, w := range c.writes.all() {
		if c.promised(w) && !w.is(sentinel|excused) {
			return
		}
	}
	switch {
	case counts.Excused > 0:
		c.doubt(reason.NoWritesToJudge,
			"The log was allowed to drop every acknowledged write, and did, so loss cannot be judged.")
	case counts.Acked > 0:
		c.doubt(reason.NoWritesToJudge, "No acknowledged write was committed, so there was no promise to check.")
	default:
		c.doubt(reason.NoWritesToJudge, "No write was acknowledged, so there was no promise to check.")
	}
}

func (c *check) doubtFinalReads() {
	var incomplete, unfinished, miscounted []string
	for _, log := range c.logs {
		if log.complete() {
			continue
		}
		incomplete = append(incomplete, log.id.String())
		if log.finalEnd == nil {
			unfinished = append(unfinished, log.id.String())
		} else {
			miscounted = append(miscounted, fmt.Sprintf("%s (%d, not %d)", log.id, log.finalCount, log.finalEnd.Count))
		}
	}
	if len(incomplete) > 0 {
		c.notChecked("lost-write, vanished-read and torn-transaction in %s: the final read is not complete.",
			text.Listed(incomplete))
	}
	if len(unfinished) > 0 {
		c.doubtAbout(reason.Reason{Code: reason.FinalReadIncomplete, Partitions: unfinished},
			"The final read of %s did not reach its end, so loss cannot be judged there.", text.Listed(unfinished))
	}
	if len(miscounted) > 0 {
		c.doubt(reason.FinalReadIncomplete,
			"The final read of %s does not have as many records as its end says, so loss cannot be judged there.",
			text.Listed(miscounted))
	}
}

func (c *check) doubtGroups() {
	var unasked []string
	for _, g := range c.sortedGroups() {
		if !g.askedAtEnd() && !c.commitsNothing(g) && g.log.source == nil {
			unasked = append(unasked, fmt.Sprintf("group %s in %s", g.name, g.log.id))
		}
	}
	if len(unasked) > 0 {
		c.doubt(reason.GroupNotJudged, "The committed offset of %s was not read after healing.", text.Listed(unasked))
	}
	kind := c.history.Workload.Kind
	if (kind == workloadkind.Group || kind == workloadkind.Pipeline || kind == workloadkind.Share) && !c.anyProcessed {
		c.doubt(reason.GroupNotJudged, "No member of the group processed a record.")
	}
}

// doubtCompaction keeps a run from passing on a compacted topic that the log cleaner never came to.
func (c *check) doubtCompaction() {
	var untried []string
	for _, log := range c.logs {
		if log.config.compacts() && log.complete() && !log.compacted {
			untried = append(untried, log.id.String())
		}
	}
	if len(untried) == 0 || reason.Has(c.doubts, reason.CompactionNotTested) {
		return
	}
	if c.history.Run == nil {
		c.notChecked("Compaction of %s: nothing shows that it ran.", text.Listed(untried))
		return
	}
	c.doubtAbout(reason.Reason{Code: reason.CompactionNotTested, Partitions: untried},
		"The topic is compacted, but nothing shows that compaction ran in %s.", text.Listed(untried))
}

func (c *check) doubtExpectations() {
	if c.history.Run == nil {
		return
	}
	for _, kind := range c.history.Run.Expect {
		if c.result.Count(kind) == 0 {
			c.doubtAbout(reason.Reason{Code: reason.ExpectedAnomalyMissing, Anomaly: kind},
				"The run expects %s, which did not appear.", kind)
		}
	}
}
