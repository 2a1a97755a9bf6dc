package checker

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

const (
	// minWrites must be acknowledged before a fault starts, and as many after, or it was not tested under load.
	minWrites = 10
	// maxSilence is how long before a fault the last write may have ended, if none is sent while the fault lasts.
	maxSilence = 10 * time.Second
)

// doubtFaults doubts each fault that lacks a proof, or writes to judge around it.
func (c *check) doubtFaults() {
	faults := c.history.Faults()
	if len(faults) == 0 {
		return
	}
	all := c.newTraffic(faults, sentinel|unsent)
	kept := all
	if c.result.Writes.Excused > 0 {
		kept = c.newTraffic(faults, sentinel|unsent|excused)
	}
	silentSince := c.allowedSilences(faults)
	for _, f := range faults {
		name := fmt.Sprintf("Fault %d (%s)", f.ID, f.Kind)
		switch {
		case !f.Proven:
			c.doubtAbout(reason.Reason{Code: reason.FaultNotProven, Fault: f.ID},
				"%s is not proven to have taken hold%s", name, because(f.Proof))
		case f.Has(history.CrashesConsumer, history.RebalancesGroup),
			c.fed() && f.Has(history.KillsApplication, history.PausesApplication):
			// What a group did with a record is judged even after retention has taken it.
			c.doubtLoad(f, name, all, silentSince[f.ID])
		default:
			c.doubtLoad(f, name, kept, silentSince[f.ID])
		}
		if !f.Healed {
			c.doubtAbout(reason.Reason{Code: reason.FaultNotHealed, Fault: f.ID},
				"%s is not proven to have healed%s", name, because(f.HealProof))
		}
	}
}

func (c *check) doubtLoad(f history.Fault, name string, t traffic, silentSince time.Duration) {
	done := "acknowledged"
	if c.measuresUnacknowledged() {
		done = "sent"
	}
	if t.leavesOut&excused != 0 {
		done += " and still in the log"
	}
	about := reason.Reason{Code: reason.FaultWithoutLoad, Fault: f.ID}
	before := t.doneBy(f.Start)
	after := t.doneBy(math.MaxInt64) - before
	switch {
	case before < minWrites:
		c.doubtAbout(about, "%s started with only %s %s before it, and needs %d.",
			name, text.Counted(before, "write"), done, minWrites)
	case after < minWrites:
		c.doubtAbout(about, "%s has only %s %s after its start, and needs %d.",
			name, text.Counted(after, "write"), done, minWrites)
	case t.busyUntil(endOf(f)) < silentSince:
		c.doubtAbout(about, "%s met idle clients: no write was under way while it lasted, or in the %s before it.",
			name, maxSilence)
	}
}

// allowedSilences returns, by fault ID, the earliest time at which the clients may have fallen silent.
// A producer that waits for its transaction coordinator sends nothing, so its silence may date from an earlier fault.
func (c *check) allowedSilences(faults []history.Fault) map[int]time.Duration {
	byStart := slices.Clone(faults)
	slices.SortFunc(byStart, func(a, b history.Fault) int { return cmp.Compare(a.Start, b.Start) })
	silences := map[int]time.Duration{}
	since := time.Duration(0)
	blockedUntil := time.Duration(math.MinInt64)
	for _, f := range byStart {
		if len(c.txns) == 0 || f.Start-maxSilence > blockedUntil {
			since = f.Start - maxSilence
		}
		silences[f.ID] = since
		blockedUntil = max(blockedUntil, endOf(f)+maxSilence)
	}
	return silences
}

func endOf(f history.Fault) time.Duration { return max(f.Start, f.End) }

// traffic sums up the writes at each time when a fault started or ended.
type traffic struct {
	// leavesOut holds the marks of the writes that do not count.
	leavesOut mark
	// times are sorted, and end in the highest time there is. The other slices hold a value for each.
	times   []time.Duration
	done    []int64
	lastEnd []time.Duration
}

func (c *check) newTraffic(faults []history.Fault, leavesOut mark) traffic {
	t := traffic{leavesOut: leavesOut, times: []time.Duration{math.MaxInt64}}
	for _, f := range faults {
		t.times = append(t.times, f.Start, endOf(f))
	}
	slices.Sort(t.times)
	t.done = make([]int64, len(t.times))
	t.lastEnd = slices.Repeat([]time.Duration{math.MinInt64}, len(t.times))
	anySent := c.measuresUnacknowledged()
	for _, w := range c.writes.all() {
		if w.is(leavesOut) {
			continue
		}
		if w.acked() || (anySent && !w.refused()) {
			t.done[t.slot(w.end())]++
		}
		i := t.slot(w.start())
		t.lastEnd[i] = max(t.lastEnd[i], w.end())
	}
	for i := 1; i < len(t.times); i++ {
		t.done[i] += t.done[i-1]
		t.lastEnd[i] = max(t.lastEnd[i], t.lastEnd[i-1])
	}
	return t
}

func (t traffic) slot(at time.Duration) int {
	i, _ := slices.BinarySearch(t.times, at)
	return i
}

// doneBy counts the writes that had been acknowledged by a time.
func (t traffic) doneBy(at time.Duration) int64 { return t.done[t.slot(at)] }

// busyUntil returns the latest end among the writes that had started by a time, whatever their outcome.
func (t traffic) busyUntil(at time.Duration) time.Duration { return t.lastEnd[t.slot(at)] }

func because(proof string) string {
	if proof == "" {
		return "."
	}
	return ": " + sentence(proof)
}
