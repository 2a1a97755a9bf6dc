package reports

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/text"
)

// The names of the checkpoints, and the step of those that cover a whole drill.
const (
	partitionUnavailable = "partition-unavailable"
	controllerSwitch     = "controller-switch"
	noLoss               = "no-loss"
	noDuplicates         = "no-duplicates"
	wholeDrill           = "all"
)

// Checkpoint is one target of a drill, and what was measured against it.
type Checkpoint struct {
	Name string `json:"name"`
	Step string `json:"step"`
	// Run names the drill, in a Result that has several.
	Run string `json:"run,omitempty"`
	// Verdict is Pass, OverBudget, Fail or NotMeasured. The last has neither Seconds nor Count.
	Verdict    checker.Verdict `json:"verdict"`
	Seconds    *float64        `json:"seconds,omitempty"`
	Count      *int64          `json:"count,omitempty"`
	Budget     float64         `json:"budget_seconds,omitempty"`
	Resolution float64         `json:"resolution_seconds,omitempty"`
	// Cause says why the figure is what it is, or why there is none. Fix says what would meet the target.
	Cause string `json:"cause,omitempty"`
	Fix   string `json:"fix,omitempty"`
	// Caution is what a reader should know before relying on the verdict.
	Caution string `json:"caution,omitempty"`
	// UntilHealed says that the recovery came only when the fault was undone. Seconds then shows how long that was held.
	UntilHealed bool `json:"until_healed,omitempty"`
	// LeftOut says that it was not measured only because steps were left out on purpose.
	LeftOut bool `json:"left_out,omitempty"`
}

func (c Checkpoint) unmeasured(why string) Checkpoint {
	return Checkpoint{Name: c.Name, Step: c.Step, Verdict: checker.NotMeasured, Budget: c.Budget, Cause: why}
}

func (c Checkpoint) leftOut(why string) Checkpoint {
	c = c.unmeasured(why)
	c.LeftOut = true
	return c
}

// timed judges the figure as it is reported, so that the two cannot disagree.
func (c Checkpoint) timed(took time.Duration) Checkpoint {
	c.Seconds, c.Verdict = new(seconds(took)), checker.Pass
	if *c.Seconds >= c.Budget {
		c.Verdict = checker.OverBudget
	} else if *c.Seconds >= c.Budget*4/5 {
		c.Caution = "It passed within a fifth of its budget, so the next drill may miss it."
	}
	return c
}

// worstOf is for a step of several faults. A miss stands, whatever else was not measured.
func worstOf(checkpoints []Checkpoint) Checkpoint {
	order := []checker.Verdict{checker.Pass, checker.NotMeasured, checker.OverBudget}
	worst := checkpoints[0]
	for _, c := range checkpoints[1:] {
		if slices.Index(order, c.Verdict) > slices.Index(order, worst.Verdict) || c.Verdict == worst.Verdict && slower(worst.Seconds, c.Seconds) != worst.Seconds {
			worst = c
		}
	}
	return worst
}

func (c Checkpoint) title() string {
	if c.Step == wholeDrill {
		return c.Name
	}
	return c.Name + " in step " + c.Step
}

func (c Checkpoint) target() string {
	switch {
	case c.Name == noLoss || c.Name == noDuplicates:
		return "0"
	case c.Budget == 0:
		return notMeasured.Text
	}
	return fmt.Sprintf("under %g s", c.Budget)
}

// actual is the figure, unless that shows only how long the fault was held.
func (c Checkpoint) actual() cell {
	switch {
	case c.UntilHealed && c.Seconds != nil:
		return plain(notUntilHealed + " (" + c.figure().Text + ")")
	case c.UntilHealed:
		return plain(notUntilHealed)
	}
	return c.figure()
}

// figure rounds down, so that a pass never shows the figure of its budget.
func (c Checkpoint) figure() cell {
	switch {
	case c.Seconds != nil:
		return plain(fmt.Sprintf("%.2f s", math.Floor(math.Round(*c.Seconds*1000)/10)/100))
	case c.Count != nil:
		return number(*c.Count)
	}
	return notMeasured
}

func (c Checkpoint) resolution() cell {
	switch {
	case c.Count != nil:
		return plain("exact")
	case c.Resolution > 0:
		return plain(text.Seconds(c.Resolution))
	}
	return notMeasured
}

// finding is the checkpoint's outcome in a sentence.
func (c Checkpoint) finding() string {
	switch {
	case c.UntilHealed && c.Seconds != nil:
		return fmt.Sprintf("%s %s, after %s, against a budget of %g s.", c.title(), notUntilHealed, c.figure().Text, c.Budget)
	case c.UntilHealed:
		return fmt.Sprintf("%s %s, and the fault was too short to judge its budget of %g s.", c.title(), notUntilHealed, c.Budget)
	case c.Verdict == checker.NotMeasured:
		return c.title() + " was not measured."
	case c.Count != nil:
		return fmt.Sprintf("%s counted %s, against a target of 0.", c.title(), c.actual().Text)
	}
	return fmt.Sprintf("%s took %s, against a budget of %g s.", c.title(), c.actual().Text, c.Budget)
}

// notable says that a summary must tell more of it than its row.
func (c Checkpoint) notable() bool { return c.Verdict != checker.Pass || c.Caution != "" }

func checkpointTable(checkpoints []Checkpoint) table {
	t := table{Head: []string{"step", "checkpoint", "target", "actual", "resolution", "verdict"}, numeric: []int{2, 3, 4}}
	for _, c := range checkpoints {
		t.add(plain(c.Step), plain(c.Name), plain(c.target()), c.actual(), c.resolution(), verdictCell(c.Verdict))
	}
	return t
}

// checkpointsOf lists those of every drill.
func checkpointsOf(entries []Entry) []Checkpoint {
	var all []Checkpoint
	drills := drillsOf(entries)
	for _, e := range drills {
		for _, c := range e.Checkpoints {
			if len(drills) > 1 {
				c.Run = e.Name
			}
			all = append(all, c)
		}
	}
	return all
}
