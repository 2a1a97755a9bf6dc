package reports

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/measure"
)

// drillJudge measures a drill against its budgets.
type drillJudge struct {
	*history.History
	figures measure.Figures
}

// stepFault is a fault of a step, with what was measured of it.
type stepFault struct {
	history.Fault
	measure.Recovery
	measure.Aftermath
}

// addDrill needs the checker's findings to be in the entry.
func (e *Entry) addDrill(ctx context.Context, h *history.History, result checker.Result, figures measure.Figures) error {
	j := drillJudge{h, figures}
	e.Drill = newDrill(h)
	for _, step := range h.Run.Drill.Steps {
		if step.Skipped == "" {
			c, err := j.availability(ctx, step)
			if err != nil {
				return err
			}
			e.Checkpoints = append(e.Checkpoints, j.trusted(c, step))
		}
		if c, concerned := j.controller(step); concerned {
			e.Checkpoints = append(e.Checkpoints, j.trusted(c, step))
		}
	}
	if !slices.ContainsFunc(e.Checkpoints, func(c Checkpoint) bool { return c.Name == controllerSwitch }) {
		e.Checkpoints = append(e.Checkpoints, Checkpoint{Name: controllerSwitch, Step: wholeDrill}.leftOut("No step that ran was seen to touch the active controller."))
	}
	e.Checkpoints = append(e.Checkpoints, j.safety(*e, result, noLoss, checker.LostWrite), j.safety(*e, result, noDuplicates, checker.Duplicate))
	e.judgeDrill()
	return nil
}

func (j drillJudge) faultsOf(step history.DrillStep) []stepFault {
	var faults []stepFault
	for i, f := range j.Faults() {
		if f.Step == step.Name {
			faults = append(faults, stepFault{f, j.figures.Recoveries[i], j.figures.Aftermaths[i]})
		}
	}
	return faults
}

func (j drillJudge) manual() bool { return j.Run.Drill.Mode == history.ByHand }

// obstacle says why a step's checkpoint cannot be measured, if it cannot.
func obstacle(c Checkpoint, faults []stepFault) string {
	switch {
	case len(faults) == 0:
		return "The step was never reached."
	case slices.ContainsFunc(faults, func(f stepFault) bool { return !f.Proven }):
		return "The step's fault is not proven to have taken hold."
	case c.Budget <= 0:
		return "The step has no budget for it."
	}
	return ""
}

// trusted withdraws a verdict that rests on a clock or a record that cannot be relied on.
func (j drillJudge) trusted(c Checkpoint, step history.DrillStep) Checkpoint {
	paused := j.pausedDuring(step)
	starved := slices.ContainsFunc(j.Events, func(e history.Event) bool { return e.Code == reason.Starved })
	switch {
	case starved && c.Verdict == checker.Pass:
		return c.unmeasured("The harness got no CPU for a while, so its times cannot be relied on.")
	case starved && c.Verdict == checker.OverBudget:
		return c.unmeasured("The harness got no CPU for a while, so the " + c.figure().Text + " that it measured cannot be relied on.")
	case c.Verdict == checker.OverBudget && *c.Seconds-paused < c.Budget:
		return c.unmeasured(fmt.Sprintf("It measured %s, but the harness did not run for %s during the step, which may be why.",
			c.figure().Text, text.Seconds(paused)))
	case j.Partial && c.Verdict == checker.Pass:
		return c.unmeasured(partialHistory)
	}
	return c
}

// pausedDuring adds up the seconds in which the harness did not run, in the windows of a step's faults.
func (j drillJudge) pausedDuring(step history.DrillStep) float64 {
	faults := j.faultsOf(step)
	var total time.Duration
	for _, e := range j.Events {
		overlaps := func(f stepFault) bool { return e.Time > f.Start && e.Time-e.Paused < f.Until }
		if e.Paused > 0 && slices.ContainsFunc(faults, overlaps) {
			total += e.Paused
		}
	}
	return seconds(total)
}

const partialHistory = "The history is partial, so some writes may be missing from it."

// safety is the checkpoint that no anomaly of a kind was found.
func (j drillJudge) safety(e Entry, result checker.Result, name, kind string) Checkpoint {
	c := Checkpoint{Name: name, Step: wholeDrill, Verdict: checker.Pass, Count: new(result.Count(kind))}
	switch i := slices.IndexFunc(result.Anomalies, func(a checker.Anomaly) bool { return a.Kind == kind }); {
	case i >= 0:
		cause := result.Anomalies[i].Cause
		if c.Verdict, c.Cause = checker.Fail, cause.Text; cause.Setting != "" {
			c.Fix = "Use " + cause.Fix() + "."
		}
	case e.Writes.Acked == 0:
		return c.unmeasured("No write was acknowledged.")
	case !e.lossJudged():
		return c.unmeasured("The final read does not cover every write.")
	case j.Partial:
		return c.unmeasured(partialHistory)
	}
	return c
}

// judgeDrill lays the refusals and the checkpoints over the checker's verdict.
func (e *Entry) judgeDrill() {
	d, checked := e.Drill, e.Verdict
	reasons := map[checker.Verdict][]reason.Reason{checked: e.Why}
	add := func(verdict checker.Verdict, code reason.Code, sentence string) {
		reasons[verdict] = append(reasons[verdict], reason.Reason{Code: code, Text: sentence})
	}
	for _, refusal := range d.Refused {
		add(checker.Refused, reason.Refused, refusal)
	}
	if d.Untouched {
		if len(d.Refused) > 0 {
			e.Verdict, e.Reasons, e.Why = checker.Refused, d.Refused, reasons[checker.Refused]
		}
		return
	}
	for _, c := range e.Checkpoints {
		switch {
		case c.Verdict == checker.NotMeasured && !c.LeftOut:
			add(checker.Inconclusive, reason.NotMeasured, c.finding())
		case c.Verdict == checker.OverBudget:
			add(checker.OverBudget, reason.OverBudget, c.finding())
		case c.Verdict == checker.Fail && checked != checker.Fail:
			add(checker.Fail, reason.CheckpointFailed, c.finding())
		}
	}
	if !slices.ContainsFunc(d.Steps, func(s DrillStep) bool { return s.Skipped == "" }) {
		add(checker.Inconclusive, reason.NothingRan, "The drill ran no step.")
	}
	e.Verdict, e.Why = "", nil
	for _, verdict := range worstFirst {
		e.Why = append(e.Why, reasons[verdict]...)
		if len(reasons[verdict]) > 0 {
			e.Verdict = cmp.Or(e.Verdict, verdict)
		}
	}
	e.Reasons = reason.Texts(e.Why)
	e.Verdict = cmp.Or(e.Verdict, checked)
}
