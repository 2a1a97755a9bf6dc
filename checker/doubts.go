package checker

import (
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// minWrites must be acknowledged before a fault starts, and as many after, or it was not tested under load.
const minWrites = 10

func (c *check) doubtEvents() {
	said := map[string]bool{"": true}
	say := func(code reason.Code, doubt string) {
		if !said[doubt] {
			said[doubt] = true
			c.doubt(code, "%s", sentence(doubt))
		}
	}
	for _, e := range c.history.Events {
		say(e.Code, e.Doubt)
		say(reason.HistoryPartial, e.Unrecorded)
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

func (c *check) doubtFaults() {
	faults := c.history.Faults()
	load := c.loadAround(faults)
	done := "acknowledged"
	if c.measuresUnacknowledged() {
		done = "sent"
	}
	for _, f := range faults {
		name := fmt.Sprintf("Fault %d (%s)", f.ID, f.Kind)
		switch around := load[f.Start]; {
		case !f.Proven:
			c.doubtAbout(reason.Reason{Code: reason.FaultNotProven, Fault: f.ID},
				"%s is not proven to have taken hold%s", name, because(f.Proof))
		case around.before < minWrites:
			c.doubtAbout(reason.Reason{Code: reason.FaultWithoutLoad, Fault: f.ID},
				"%s started with only %s %s before it, and needs %d.", name, counted(around.before, "write"), done, minWrites)
		case around.after < minWrites:
			c.doubtAbout(reason.Reason{Code: reason.FaultWithoutLoad, Fault: f.ID},
				"%s has only %s %s after its start, and needs %d.", name, counted(around.after, "write"), done, minWrites)
		}
		if !f.Healed {
			c.doubtAbout(reason.Reason{Code: reason.FaultNotHealed, Fault: f.ID},
				"%s is not proven to have healed%s", name, because(f.HealProof))
		}
	}
}

func because(proof string) string {
	if proof == "" {
		return "."
	}
	return ": " + sentence(proof)
}

type load struct{ before, after int64 }

// loadAround counts the writes that ended on each side of each fault's start.
func (c *check) loadAround(faults []history.Fault) map[time.Duration]load {
	if len(faults) == 0 {
		return nil
	}
	var starts []time.Duration
	for _, f := range faults {
		starts = append(starts, f.Start)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	between, total := make([]int64, len(starts)+1), int64(0)
	anySent := c.measuresUnacknowledged()
	for _, w := range c.writes.all() {
		if !w.is(sentinel|unsent) && (w.acked() || anySent && w.outcome == history.Unknown) {
			i, _ := slices.BinarySearch(starts, w.end)
			between[i]++
			total++
		}
	}
	loads, before := map[time.Duration]load{}, int64(0)
	for i, start := range starts {
		before += between[i]
		loads[start] = load{before, total - before}
	}
	return loads
}

func (c *check) doubtWrites() {
	counts := c.result.Writes
	if c.measuresUnacknowledged() {
		if counts.Unknown == 0 {
			c.doubt(reason.NoWritesToJudge, "No write was sent.")
		}
		return
	}
	for _, w := range c.writes.all() {
		if w.acked() && !w.is(sentinel|excused) && c.originOf(w).txn.committed() {
			return
		}
	}
	switch {
	case counts.Excused > 0:
		c.doubt(reason.NoWritesToJudge, "The log was allowed to drop every acknowledged write, and did, so loss cannot be judged.")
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
		switch {
		case c.found[subject{kind: HangingTransaction, log: log}] != nil:
			// That is why the read could not finish, and it is judged as an anomaly.
		case log.finalEnd == nil:
			unfinished = append(unfinished, log.id.String())
		default:
			miscounted = append(miscounted, fmt.Sprintf("%s (%d, not %d)", log.id, log.finalCount, log.finalEnd.Count))
		}
	}
	if len(incomplete) > 0 {
		c.notChecked("lost-write, vanished-read and torn-transaction in %s: the final read is not complete.", listed(incomplete))
	}
	if len(unfinished) > 0 {
		c.doubtAbout(reason.Reason{Code: reason.FinalReadIncomplete, Partitions: unfinished},
			"The final read of %s did not reach its end, so loss cannot be judged there.", listed(unfinished))
	}
	if len(miscounted) > 0 {
		c.doubt(reason.FinalReadIncomplete,
			"The final read of %s does not have as many records as its end says, so loss cannot be judged there.", listed(miscounted))
	}
}

func (c *check) doubtGroups() {
	var unasked []string
	for _, g := range c.sortedGroups() {
		if !slices.ContainsFunc(g.answers, func(a history.Committed) bool { return a.Final }) {
			unasked = append(unasked, fmt.Sprintf("group %s in %s", g.name, g.log.id))
		}
	}
	if len(unasked) > 0 {
		c.doubt(reason.GroupNotJudged, "The committed offset of %s was not read after healing.", listed(unasked))
	}
	if kind := c.history.Workload.Kind; (kind == "group" || kind == "pipeline") && !c.processing {
		c.doubt(reason.GroupNotJudged, "No member of the group processed a record.")
	}
}

func (c *check) doubtExpectations() {
	r := &c.result
	if v := r.Linearizability.Violation; v != nil && len(r.Anomalies) == 0 {
		c.doubtAbout(reason.Reason{Code: reason.NotLinearizable, Partitions: []string{v.Partition.String()}},
			"The appends to %s are not linearizable, but no anomaly could be confirmed.", v.Partition)
	}
	if c.history.Run == nil {
		return
	}
	for _, kind := range c.history.Run.Expect {
		if r.Count(kind) == 0 {
			c.doubtAbout(reason.Reason{Code: reason.ExpectedAnomalyMissing, Anomaly: kind},
				"The run expects %s, which did not appear.", kind)
		}
	}
}
