package checkpoint

import (
	"cmp"
	"context"
	"fmt"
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
func (d drill) availability(ctx context.Context, step history.DrillStep) (Checkpoint, error) {
	c := Checkpoint{
		Name:       PartitionUnavailable,
		Step:       step.Name,
		Budget:     text.InSeconds(step.Unavailable),
		Resolution: text.InSeconds(d.writeInterval()),
	}
	windows := d.windowsOf(step)
	if why := whyUnmeasurable(c, windows); why != "" {
		return c.unmeasured(why), nil
	}
	var perFault []Checkpoint
	for _, w := range windows {
		judged, err := outage{d, step, w}.judge(ctx, c)
		if err != nil {
			return c, err
		}
		perFault = append(perFault, judged)
	}
	return worstOf(perFault), nil
}

// outage judges the gaps between acknowledgements in the window of one fault.
type outage struct {
	drill
	step   history.DrillStep
	window Window
}

func (o outage) judge(ctx context.Context, c Checkpoint) (Checkpoint, error) {
	gaps := slices.SortedFunc(slices.Values(o.window.Gaps), func(a, b explain.Gap) int {
		return cmp.Or(cmp.Compare(o.length(b), o.length(a)), a.Partition.Compare(b.Partition))
	})
	if len(gaps) == 0 {
		return c.unmeasured("No write was acknowledged around the fault."), nil
	}
	longest := c.timed(o.length(gaps[0]))
	if longest.Verdict == checker.OverBudget {
		return o.explainMiss(ctx, c, gaps)
	}
	if len(o.window.Unwatched) > 0 {
		var names []string
		for _, p := range o.window.Unwatched {
			names = append(names, p.String())
		}
		return c.unmeasured("Writes to " + text.Listed(names) +
			" were not acknowledged both before and after the fault, so the outage has no known length."), nil
	}
	return o.explainPass(ctx, longest, gaps[0])
}

// length is how much of a gap counts. A gap that began before the fault counts whole if cutting it could hide
// a miss, or if an operator caused the fault, whose true start is then not known.
func (o outage) length(gap explain.Gap) time.Duration {
	if gap.To > o.window.Until {
		return o.window.Overlap(gap)
	}
	if o.manual() || gap.Length() >= o.step.Unavailable && !o.judgedEarlier(gap) {
		return gap.Length()
	}
	return o.window.Overlap(gap)
}

// judgedEarlier reports whether another step's fault began the gap, and that step's checkpoint counts all of it.
func (o outage) judgedEarlier(gap explain.Gap) bool {
	if gap.From >= o.window.Start {
		return false
	}
	shares := explain.Shares(o.History, gap)
	if len(shares) < 2 || shares[0].Fault == o.window.ID {
		return false
	}
	for _, step := range o.Run.Drill.Steps {
		for _, other := range o.windowsOf(step) {
			if other.ID == shares[0].Fault {
				return step.Unavailable > 0 && gap.To <= other.Until
			}
		}
	}
	return false
}

// explainMiss times the longest gap in which the client had a write waiting. The gaps come longest first.
func (o outage) explainMiss(ctx context.Context, c Checkpoint, gaps []explain.Gap) (Checkpoint, error) {
	misses := slices.DeleteFunc(gaps, func(gap explain.Gap) bool {
		return c.timed(o.length(gap)).Verdict == checker.Pass
	})
	i, remedy, err := explain.Diagnose(ctx, o.History, misses, o.step.Unavailable)
	if i < 0 {
		longest := c.timed(o.length(misses[0]))
		return c.unmeasured("The client had no write waiting for most of " + longest.Figure() +
			", so it would not have seen an outage."), err
	}
	c = c.timed(o.length(misses[i]))
	c.Cause, c.Fix = remedy.Why, remedy.Fix
	c.UntilHealed = o.untilHealed(misses[i])
	return c, nil
}

// explainPass gives a pass its cause, and withdraws one that is owed only to the fault being short.
func (o outage) explainPass(ctx context.Context, c Checkpoint, gap explain.Gap) (Checkpoint, error) {
	if gap.Length() < time.Second && c.Caution == "" {
		return c, nil
	}
	if o.outlastedFault(gap) {
		held := o.window.End - o.window.Start
		heldFor := text.Seconds(held.Seconds())
		if held < o.step.Hold*9/10 && !o.manual() {
			return c.unmeasured(fmt.Sprintf(
				"The fault was ended after %s of its %s, while the outage still went on.", heldFor, o.step.Hold)), nil
		}
		c.Caution = strings.TrimSpace(c.Caution + " The outage still went on when the fault ended, after " +
			heldFor + ". A longer fault may miss the budget.")
	}
	_, remedy, err := explain.Diagnose(ctx, o.History, []explain.Gap{gap}, o.step.Unavailable)
	c.Cause = remedy.Why
	if c.Caution != "" {
		c.Fix = remedy.Fix
	}
	untilHealed := o.untilHealed(gap)
	// With no failover, a short enough hold would meet any budget.
	// In a manual drill, however, the node may have come back by itself.
	if untilHealed && !o.window.FailedOver && !o.manual() {
		c = c.unmeasured(remedy.Why + " Hold the fault for longer than the budget to judge it.")
		c.Fix = remedy.Fix
	}
	c.UntilHealed = untilHealed
	return c, err
}

// outlastedFault reports whether a gap was still open when a fault that blocks writes was undone.
func (o outage) outlastedFault(gap explain.Gap) bool {
	w := o.window
	blocksWrites := w.disables() || w.Has(history.CutsClients, history.CutsReplication)
	return blocksWrites && w.End != 0 && gap.From < w.End && gap.To >= w.End
}

func (d drill) untilHealed(gap explain.Gap) bool {
	shares := explain.Shares(d.History, gap)
	return len(shares) > 0 && shares[len(shares)-1].UntilHealed
}

// writeInterval is the longest that a healthy partition waits for its next write or retry, or zero if that is not
// known. The producers all send at the same moments, so more of them at one total rate make it longer.
func (d drill) writeInterval() time.Duration {
	settings := d.Workload.Settings
	rate, err := strconv.Atoi(settings["rate"])
	if err != nil {
		return 0
	}
	// A setting that was not recorded counts as zero.
	producers, _ := strconv.Atoi(settings["producers"])
	linger, _ := time.ParseDuration(settings["linger"])
	backoff, _ := time.ParseDuration(settings["retry-backoff"])
	if rate <= 0 {
		return linger + backoff
	}
	partitions := 1
	for _, topic := range d.Topics {
		partitions = max(partitions, len(topic.Replicas))
	}
	writesPerRound := partitions * max(producers, 1)
	return time.Second*time.Duration(writesPerRound)/time.Duration(rate) + linger + backoff
}
