// Package checkpoint judges a drill: each step against its time budgets, and the whole against loss and duplicates.
package checkpoint

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/text"
)

// These are the names of the checkpoints.
const (
	PartitionUnavailable = "partition-unavailable"
	ConsumerRecovery     = "consumer-recovery"
	ControllerSwitch     = "controller-switch"
	NoLoss               = "no-loss"
	NoDuplicates         = "no-duplicates"
)

// allSteps is the step of a checkpoint that covers the whole drill.
const allSteps = "all"

// NotUntilHealed goes with a recovery time that shows only how long the fault was held.
const NotUntilHealed = "did not recover until healed"

// Checkpoint is one target of a drill, and what was measured against it.
type Checkpoint struct {
	Name string `json:"name"`
	Step string `json:"step"`
	// Run names the drill, in a result that has several.
	Run string `json:"run,omitempty"`
	// Verdict is Pass, OverBudget, Fail or NotMeasured. The last has neither Seconds nor Count.
	Verdict    checker.Verdict `json:"verdict"`
	Seconds    *float64        `json:"seconds,omitempty"`
	Count      *int64          `json:"count,omitempty"`
	Budget     float64         `json:"budget_seconds,omitempty"`
	Resolution float64         `json:"resolution_seconds,omitempty"`
	// Records is how many records the Seconds span, in a site drill. Skipped is how many the group passed over.
	Records *int64 `json:"records,omitempty"`
	Skipped *int64 `json:"skipped,omitempty"`
	// Cause says why the figure is what it is, or why there is none. Fix says what would meet the target.
	Cause string `json:"cause,omitempty"`
	Fix   string `json:"fix,omitempty"`
	// Caution is what a reader should know before relying on the verdict.
	Caution string `json:"caution,omitempty"`
	// UntilHealed says that the recovery came only when the fault was undone.
	// Seconds then shows how long the fault was held.
	UntilHealed bool `json:"until_healed,omitempty"`
	// LeftOut says that it was not measured only because steps were left out on purpose.
	LeftOut bool `json:"left_out,omitempty"`
}

// Title names the checkpoint and its step.
func (c Checkpoint) Title() string {
	if c.Step == allSteps {
		return c.Name
	}
	return c.Name + " in step " + c.Step
}

// Figure is the measured time or count, or empty if there is none.
// A time is rounded down, so that a pass never shows the figure of its budget.
func (c Checkpoint) Figure() string {
	switch {
	case c.Seconds != nil:
		millis := math.Round(*c.Seconds * 1000)
		return fmt.Sprintf("%.2f s", math.Floor(millis/10)/100) + c.recordCounts()
	case c.Count != nil:
		return text.Number(*c.Count)
	}
	return ""
}

func (c Checkpoint) recordCounts() string {
	switch {
	case c.Records == nil:
		return ""
	case c.Skipped == nil:
		return " (" + text.Counted(*c.Records, "record") + ")"
	}
	return fmt.Sprintf(" (%s twice, %s skipped)", text.Number(*c.Records), text.Number(*c.Skipped))
}

// Finding gives the outcome in a sentence.
func (c Checkpoint) Finding() string {
	switch {
	case c.UntilHealed && c.Seconds != nil:
		return fmt.Sprintf("%s %s, after %s, against a budget of %g s.",
			c.Title(), NotUntilHealed, c.Figure(), c.Budget)
	case c.UntilHealed:
		return fmt.Sprintf("%s %s, and the fault was too short to judge its budget of %g s.",
			c.Title(), NotUntilHealed, c.Budget)
	case c.Verdict == checker.NotMeasured:
		return c.Title() + " was not measured."
	case c.Skipped != nil && *c.Skipped > 0:
		return fmt.Sprintf("%s skipped %s, against a target of 0.", c.Title(), text.Counted(*c.Skipped, "record"))
	case c.Records != nil:
		return fmt.Sprintf("%s was %s, against a budget of %g s.", c.Title(), c.Figure(), c.Budget)
	case c.Count != nil:
		return fmt.Sprintf("%s counted %s, against a target of 0.", c.Title(), c.Figure())
	}
	return fmt.Sprintf("%s took %s, against a budget of %g s.", c.Title(), c.Figure(), c.Budget)
}

// Notable is false for a clear pass, which needs no explanation.
func (c Checkpoint) Notable() bool { return c.Verdict != checker.Pass || c.Caution != "" }

func (c Checkpoint) unmeasured(why string) Checkpoint {
	return Checkpoint{Name: c.Name, Step: c.Step, Verdict: checker.NotMeasured, Budget: c.Budget, Cause: why}
}

func (c Checkpoint) leftOut(why string) Checkpoint {
	c = c.unmeasured(why)
	c.LeftOut = true
	return c
}

// timed judges the time as it is reported, so that the figure and the verdict cannot disagree.
func (c Checkpoint) timed(took time.Duration) Checkpoint {
	c.Seconds = new(text.InSeconds(took))
	c.Verdict = checker.Pass
	if *c.Seconds >= c.Budget {
		c.Verdict = checker.OverBudget
	} else if *c.Seconds >= c.Budget*4/5 {
		c.Caution = "It passed within a fifth of its budget, so the next drill may miss it."
	}
	return c
}

// worstOf picks the checkpoint of a step that has several faults. A miss stands, whatever else was not measured.
func worstOf(checkpoints []Checkpoint) Checkpoint {
	bestFirst := []checker.Verdict{checker.Pass, checker.NotMeasured, checker.OverBudget}
	worst := checkpoints[0]
	for _, c := range checkpoints[1:] {
		worse := slices.Index(bestFirst, c.Verdict) > slices.Index(bestFirst, worst.Verdict)
		slower := c.Verdict == worst.Verdict && judge.Longer(c.Seconds, worst.Seconds)
		if worse || slower {
			worst = c
		}
	}
	return worst
}
