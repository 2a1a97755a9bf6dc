package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
)

type (
	// Drill is who ran a drill, on what, and what became of its steps.
	Drill = checkpoint.Record
	// DrillStep is one step of a drill.
	DrillStep = checkpoint.Step
)

// Untouched reports whether the run is a drill that ended before it changed anything.
func (r Run) Untouched() bool { return r.Drill != nil && r.Drill.Untouched }

// Refusals returns why a drill's safety checks refused to go on.
func (r Run) Refusals() []string {
	if r.Drill == nil {
		return nil
	}
	return r.Drill.Refused
}

// NotableCheckpoints returns the checkpoints that need more than a row of a table.
func (r Run) NotableCheckpoints() []checkpoint.Checkpoint {
	return Filter(r.Checkpoints, checkpoint.Checkpoint.Notable)
}

// Omissions names what a drill that ran did not cover, so that its verdict is not read as covering it.
func (r Run) Omissions() []string {
	if !r.Ran || r.Drill == nil {
		return nil
	}
	var unmeasured, skipped, sentences []string
	for _, c := range r.Checkpoints {
		if c.Verdict == checker.NotMeasured {
			unmeasured = append(unmeasured, c.Title())
		}
	}
	for _, step := range r.Drill.Steps {
		if step.Skipped != "" {
			skipped = append(skipped, step.Name+" ("+strings.TrimSuffix(step.Skipped, ".")+")")
		}
	}
	if len(unmeasured) > 0 {
		sentences = append(sentences, "Not measured: "+strings.Join(unmeasured, ", ")+".")
	}
	if len(skipped) > 0 {
		sentences = append(sentences, "Skipped steps: "+strings.Join(skipped, "; ")+".")
	}
	return sentences
}

// CheckpointTable has a row for each checkpoint of a drill.
func (r Run) CheckpointTable() Table {
	t := Table{
		Head:    []string{"step", "checkpoint", "target", "actual", "resolution", "verdict"},
		Numeric: []int{2, 3, 4},
	}
	for _, c := range r.Checkpoints {
		t.Add(Text(c.Step), Text(c.Name), Text(target(c)), Actual(c), resolution(c), Verdict(c.Verdict))
	}
	return t
}

func target(c checkpoint.Checkpoint) string {
	switch {
	case c.Name == checkpoint.NoLoss || c.Name == checkpoint.NoDuplicates || c.Name == checkpoint.NoMirrorGap:
		return "0"
	case c.Budget == 0:
		return NotMeasured.Text
	}
	return fmt.Sprintf("under %g s", c.Budget)
}

// Actual is a checkpoint's figure, with a warning if that shows only how long the fault was held.
func Actual(c checkpoint.Checkpoint) Cell {
	switch {
	case c.UntilHealed && c.Seconds != nil:
		return Text(checkpoint.NotUntilHealed + " (" + c.Figure() + ")")
	case c.UntilHealed:
		return Text(checkpoint.NotUntilHealed)
	}
	return cmp.Or(Text(c.Figure()), NotMeasured)
}

func resolution(c checkpoint.Checkpoint) Cell {
	switch {
	case c.Count != nil:
		return Text("exact")
	case c.Resolution > 0:
		return Text(text.Seconds(c.Resolution))
	}
	return NotMeasured
}
