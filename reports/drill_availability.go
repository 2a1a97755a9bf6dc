package reports

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// availability is a step's partition-unavailable checkpoint.
func (j drillJudge) availability(ctx context.Context, step history.DrillStep) (Checkpoint, error) {
	c := Checkpoint{Name: partitionUnavailable, Step: step.Name, Budget: seconds(step.Unavailable), Resolution: seconds(j.writeInterval())}
	faults := j.faultsOf(step)
	if why := obstacle(c, faults); why != "" {
		return c.unmeasured(why), nil
	}
	each := make([]Checkpoint, len(faults))
	for i, f := range faults {
		var err error
		if each[i], err = j.outage(ctx, c, step, f); err != nil {
			return c, err
		}
	}
	return worstOf(each), nil
}

func (j drillJudge) outage(ctx context.Context, c Checkpoint, step history.DrillStep, f stepFault) (Checkpoint, error) {
	// A gap that began before the fault counts whole where cutting it could hide a miss, and where the fault's true start is not known.
	length := func(gap explain.Gap) time.Duration {
		if gap.To <= f.Until && (j.manual() || gap.Length() >= step.Unavailable && !j.judgedEarlier(gap, f)) {
			return gap.Length()
		}
		return f.Within(gap, f.Start)
	}
	gaps := slices.SortedFunc(slices.Values(f.Gaps), func(a, b explain.Gap) int {
		return cmp.Or(cmp.Compare(length(b), length(a)), a.Partition.Compare(b.Partition))
	})
	if len(gaps) == 0 {
		return c.unmeasured("No write was acknowledged around the fault."), nil
	}
	longest := c.timed(length(gaps[0]))
	if longest.Verdict == checker.OverBudget {
		misses := slices.DeleteFunc(gaps, func(gap explain.Gap) bool { return c.timed(length(gap)).Verdict == checker.Pass })
		i, remedy, err := explain.Diagnose(ctx, j.History, misses, step.Unavailable)
		if i < 0 {
			return c.unmeasured("The client had no write waiting for most of " + longest.actual().Text + ", so it would not have seen an outage."), err
		}
		c = c.timed(length(misses[i]))
		c.Cause, c.Fix = remedy.Why, remedy.Fix
		c.UntilHealed = j.untilHealed(misses[i])
		return c, nil
	}
	if len(f.Unwatched) > 0 {
		var names []string
		for _, p := range f.Unwatched {
			names = append(names, p.String())
		}
		return c.unmeasured("Writes to " + text.Listed(names) + " were not acknowledged both before and after the fault, so the outage has no known length."), nil
	}
	return j.explainPass(ctx, longest, step, f, gaps[0])
}

// judgedEarlier says that another step's fault began the outage, and that its checkpoint counts all of it.
func (j drillJudge) judgedEarlier(gap explain.Gap, f stepFault) bool {
	if gap.From >= f.Start {
		return false
	}
	shares := explain.Shares(j.History, gap)
	if len(shares) < 2 || shares[0].Fault == f.ID {
		return false
	}
	for _, step := range j.Run.Drill.Steps {
		for _, other := range j.faultsOf(step) {
			if other.ID == shares[0].Fault {
				return step.Unavailable > 0 && gap.To <= other.Until
			}
		}
	}
	return false
}

func (j drillJudge) untilHealed(gap explain.Gap) bool {
	shares := explain.Shares(j.History, gap)
	return len(shares) > 0 && shares[len(shares)-1].UntilHealed
}

// explainPass also looks for a pass that is owed only to the fault being short.
func (j drillJudge) explainPass(ctx context.Context, c Checkpoint, step history.DrillStep, f stepFault, gap explain.Gap) (Checkpoint, error) {
	if gap.Length() < time.Second && c.Caution == "" {
		return c, nil
	}
	if lasted := f.End - f.Start; f.End != 0 && f.disables(history.CutsClients, history.CutsReplication) && gap.From < f.End && gap.To >= f.End {
		if lasted < step.Hold*9/10 && !j.manual() {
			return c.unmeasured("The fault was ended after " + text.Seconds(lasted.Seconds()) + " of its " + step.Hold.String() + ", while the outage still went on."), nil
		}
		c.Caution = strings.TrimSpace(c.Caution + " The outage still went on when the fault ended, after " + text.Seconds(lasted.Seconds()) + ". A longer fault may miss the budget.")
	}
	_, remedy, err := explain.Diagnose(ctx, j.History, []explain.Gap{gap}, step.Unavailable)
	if c.Cause = remedy.Why; c.Caution != "" {
		c.Fix = remedy.Fix
	}
	untilHealed := j.untilHealed(gap)
	// With no failover, a short enough hold would meet any budget. In a manual drill, the node may have come back by itself.
	if untilHealed && f.Failover == nil && !j.manual() {
		c = c.unmeasured(remedy.Why + " Hold the fault for longer than the budget to judge it.")
		c.Fix = remedy.Fix
	}
	c.UntilHealed = untilHealed
	return c, err
}

// disables says that a fault takes its nodes out of the cluster, or has one of the other effects.
func (f stepFault) disables(others ...history.Effect) bool {
	return f.Has(history.StopsProcess, history.PausesProcess, history.CutsController) || f.Has(others...)
}

// writeInterval is the longest that a sound partition waits for its next write, or its next retry. It is zero if not known.
// The producers keep the same beat, so more of them at one rate make it longer.
func (j drillJudge) writeInterval() time.Duration {
	settings := j.Workload.Settings
	rate, err := strconv.Atoi(settings["rate"])
	if err != nil {
		return 0
	}
	producers, _ := strconv.Atoi(settings["producers"])
	linger, _ := time.ParseDuration(settings["linger"])
	backoff, _ := time.ParseDuration(settings["retry-backoff"])
	partitions := 1
	for _, topic := range j.Topics {
		partitions = max(partitions, len(topic.Replicas))
	}
	if rate <= 0 {
		return linger + backoff
	}
	return time.Second*time.Duration(partitions*max(producers, 1))/time.Duration(rate) + linger + backoff
}
