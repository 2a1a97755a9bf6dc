package checkpoint

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// Record is who ran a drill, on what, and what became of its steps. reports.Drill documents the fields.
type Record struct {
	Mode                        history.DrillMode
	Operator, Ticket, ClusterID string
	Steps                       []Step
	Refused, CleanupProof       []string
	Untouched                   bool
	Nodes                       []history.Node
	Workload                    history.Workload
	Standby                     *history.Standby
	Stranded                    []Stranded
	Lags                        []Lag
}

// Step is one step of a drill. Started is zero if it did not run, and Ended if its fault was never undone.
type Step struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind"`
	Hold    float64   `json:"hold_seconds,omitempty"`
	Skipped string    `json:"skipped,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Action says how a step of a site drill moved the clients, if it did.
	Action string `json:"action,omitempty"`
}

// Window is a fault and what was measured from its start until the next fault, or until the end of the run.
type Window struct {
	history.Fault
	Until time.Duration
	// Gaps has, for each partition, the gap that was open when the fault started and the longest that began later.
	Gaps []explain.Gap
	// Unwatched are the partitions whose outage may be longer than their gaps show: they acknowledged
	// nothing before the fault, or nothing after it.
	Unwatched []history.Partition
	// FailedOver and ControllerSwitched say that the fault was seen to cause an election of that kind.
	FailedOver, ControllerSwitched bool
}

// Overlap returns how much of a gap lies in the window.
func (w Window) Overlap(gap explain.Gap) time.Duration {
	return min(gap.To, w.Until) - max(gap.From, w.Start)
}

// disables reports whether the fault takes its nodes out of the cluster.
func (w Window) disables() bool {
	return w.Has(history.StopsProcess, history.PausesProcess, history.CutsController)
}

// Outcome is a drill's checkpoints, and its verdict once they and its refusals are counted.
type Outcome struct {
	Checkpoints []Checkpoint
	Verdict     checker.Verdict
	Why         []reason.Reason
	// Only a site drill has these.
	Stranded []Stranded
	Lags     []Lag
}

// drill is a saved drill, with the checker's result and the window of each fault.
type drill struct {
	*history.History
	checked checker.Result
	windows []Window
	// reads is empty unless a step has a budget for the consumers.
	reads readTimes
}

// Judge judges the drill that h holds.
func Judge(ctx context.Context, h *history.History, checked checker.Result, windows []Window) (Outcome, error) {
	checked.Why = reason.OrUncoded(checked.Why, checked.Reasons)
	if h.Run.Drill.Standby != nil {
		return drill{History: h, checked: checked}.judgeSites(ctx)
	}
	reads, err := findReadTimes(ctx, h)
	if err != nil {
		return Outcome{}, err
	}
	d := drill{h, checked, windows, reads}
	var all []Checkpoint
	for _, step := range h.Run.Drill.Steps {
		if step.Skipped == "" {
			c, err := d.availability(ctx, step)
			if err != nil {
				return Outcome{}, err
			}
			all = append(all, d.withdrawIfUnreliable(c, step))
			if step.ConsumerRecovery > 0 {
				all = append(all, d.withdrawIfUnreliable(d.consumerRecovery(step, c), step))
			}
		}
		if c, applies := d.controllerSwitch(step); applies {
			all = append(all, d.withdrawIfUnreliable(c, step))
		}
	}
	if !slices.ContainsFunc(all, func(c Checkpoint) bool { return c.Name == ControllerSwitch }) {
		c := Checkpoint{Name: ControllerSwitch, Step: allSteps}
		all = append(all, c.leftOut("No step that ran was seen to touch the active controller."))
	}
	all = append(all, d.noAnomaly(NoLoss, checker.LostWrite), d.noAnomaly(NoDuplicates, checker.Duplicate))
	return d.outcome(all), nil
}

func (d drill) windowsOf(step history.DrillStep) []Window {
	return slices.DeleteFunc(slices.Clone(d.windows), func(w Window) bool { return w.Step != step.Name })
}

func (d drill) manual() bool { return d.Run.Drill.Mode == history.ByHand }

// whyUnmeasurable says why a step's checkpoint cannot be measured. It is empty if it can.
func whyUnmeasurable(c Checkpoint, windows []Window) string {
	switch {
	case len(windows) == 0:
		return "The step was never reached."
	case slices.ContainsFunc(windows, func(w Window) bool { return !w.Proven }):
		return "The step's fault is not proven to have taken hold."
	case c.Budget <= 0:
		return "The step has no budget for it."
	}
	return ""
}

const partialHistory = "The history is partial, so some writes may be missing from it."

// withdrawIfUnreliable makes a checkpoint not measured if the harness lacked CPU or the history is partial.
func (d drill) withdrawIfUnreliable(c Checkpoint, step history.DrillStep) Checkpoint {
	paused := d.pausedDuring(step)
	starved := slices.ContainsFunc(d.Events, func(e history.Event) bool { return e.Code == reason.Starved })
	switch {
	case starved && c.Verdict == checker.Pass:
		return c.unmeasured("The harness got no CPU for a while, so its times cannot be relied on.")
	case starved && c.Verdict == checker.OverBudget:
		return c.unmeasured(fmt.Sprintf(
			"The harness got no CPU for a while, so the %s that it measured cannot be relied on.", c.Figure()))
	case c.Verdict == checker.OverBudget && *c.Seconds-paused < c.Budget:
		return c.unmeasured(fmt.Sprintf(
			"It measured %s, but the harness did not run for %s during the step, which may be why.",
			c.Figure(), text.Seconds(paused)))
	case d.Partial && c.Verdict == checker.Pass:
		return c.unmeasured(partialHistory)
	}
	return c
}

// pausedDuring adds up the seconds in which the harness did not run, in the windows of a step's faults.
func (d drill) pausedDuring(step history.DrillStep) float64 {
	windows := d.windowsOf(step)
	var total time.Duration
	for _, e := range d.Events {
		overlaps := func(w Window) bool { return e.Time > w.Start && e.Time-e.Paused < w.Until }
		if e.Paused > 0 && slices.ContainsFunc(windows, overlaps) {
			total += e.Paused
		}
	}
	return text.InSeconds(total)
}

// noAnomaly is the checkpoint that no anomaly of a kind was found.
func (d drill) noAnomaly(name, kind string) Checkpoint {
	c := Checkpoint{Name: name, Step: allSteps, Verdict: checker.Pass, Count: new(d.checked.Count(kind))}
	found := slices.IndexFunc(d.checked.Anomalies, func(a checker.Anomaly) bool { return a.Kind == kind })
	ran := d.checked.Verdict != checker.Skipped && d.Run.Skipped == ""
	switch {
	case found >= 0:
		cause := d.checked.Anomalies[found].Cause
		c.Verdict, c.Cause = checker.Fail, cause.Text
		if cause.Setting != "" {
			c.Fix = "Use " + cause.Fix() + "."
		}
	case d.checked.Writes.Acked == 0:
		return c.unmeasured("No write was acknowledged.")
	case !ran || !judge.LossJudged(d.checked.Writes, d.Workload.Acks, d.checked.Why):
		return c.unmeasured("The final read does not cover every write.")
	case d.Partial:
		return c.unmeasured(partialHistory)
	}
	return c
}

// outcome gives the drill the worst verdict for which there is a reason, and lists the reasons worst first.
func (d drill) outcome(checkpoints []Checkpoint) Outcome {
	outcome := Outcome{Checkpoints: checkpoints, Verdict: d.checked.Verdict}
	reasons := d.reasonsByVerdict(checkpoints)
	if d.Run.Skipped != "" {
		// The drill touched nothing, so only a refusal can change its verdict.
		if len(d.Run.Drill.Refused) > 0 {
			outcome.Verdict = checker.Refused
		}
		outcome.Why = reasons[outcome.Verdict]
		return outcome
	}
	for _, verdict := range judge.WorstFirst {
		if len(outcome.Why) == 0 && len(reasons[verdict]) > 0 {
			outcome.Verdict = verdict
		}
		outcome.Why = append(outcome.Why, reasons[verdict]...)
	}
	return outcome
}

func (d drill) reasonsByVerdict(checkpoints []Checkpoint) map[checker.Verdict][]reason.Reason {
	reasons := map[checker.Verdict][]reason.Reason{d.checked.Verdict: slices.Clip(d.checked.Why)}
	add := func(verdict checker.Verdict, code reason.Code, sentence string) {
		reasons[verdict] = append(reasons[verdict], reason.Reason{Code: code, Text: sentence})
	}
	for _, refusal := range d.Run.Drill.Refused {
		add(checker.Refused, reason.Refused, refusal)
	}
	if d.Run.Skipped != "" {
		return reasons
	}
	for _, c := range checkpoints {
		switch {
		case c.Verdict == checker.NotMeasured && !c.LeftOut:
			add(checker.Inconclusive, reason.NotMeasured, c.Finding())
		case c.Verdict == checker.OverBudget:
			add(checker.OverBudget, reason.OverBudget, c.Finding())
		case c.Verdict == checker.Fail && d.checked.Verdict != checker.Fail:
			add(checker.Fail, reason.CheckpointFailed, c.Finding())
		}
	}
	if !slices.ContainsFunc(d.Run.Drill.Steps, func(s history.DrillStep) bool { return s.Skipped == "" }) {
		add(checker.Inconclusive, reason.NothingRan, "The drill ran no step.")
	}
	return reasons
}
