package reports

import (
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// Drill is who ran a drill, on what, and what became of its steps.
type Drill struct {
	Mode      history.DrillMode `json:"mode"`
	Operator  string            `json:"operator,omitempty"`
	Ticket    string            `json:"ticket,omitempty"`
	ClusterID string            `json:"cluster_id,omitempty"`
	Steps     []DrillStep       `json:"steps"`
	Refused   []string          `json:"refused,omitempty"`
	// Untouched says that it ended before it changed or recorded anything.
	Untouched    bool     `json:"untouched,omitempty"`
	CleanupProof []string `json:"cleanup_proof,omitempty"`

	// nodes are kept without their settings.
	nodes    []history.Node
	workload history.Workload
}

// DrillStep is one step. Started is zero if it did not run, and Ended if its fault was never undone.
type DrillStep struct {
	Name    string    `json:"name"`
	Kind    string    `json:"kind"`
	Hold    float64   `json:"hold_seconds,omitempty"`
	Skipped string    `json:"skipped,omitempty"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
}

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
	// UntilHealed says that the recovery came only when the fault was undone.
	// Seconds then shows how long the fault was held.
	UntilHealed bool `json:"until_healed,omitempty"`
	// LeftOut says that it was not measured only because steps were left out on purpose.
	LeftOut bool `json:"left_out,omitempty"`
}

func publicCheckpoint(c checkpoint.Checkpoint) Checkpoint { return Checkpoint(c) }

func (c Checkpoint) internal() checkpoint.Checkpoint { return checkpoint.Checkpoint(c) }

func (e *Entry) addDrill(h *history.History, outcome checkpoint.Outcome) {
	e.Verdict = outcome.Verdict
	e.Why = outcome.Why
	e.Reasons = reason.Texts(outcome.Why)
	e.Checkpoints = convert(outcome.Checkpoints, publicCheckpoint)

	saved := h.Run.Drill
	e.Drill = &Drill{
		Mode: saved.Mode, Operator: saved.Operator, Ticket: saved.Ticket, ClusterID: saved.ClusterID,
		Steps: []DrillStep{}, Refused: saved.Refused, Untouched: h.Run.Skipped != "", CleanupProof: saved.CleanupProof,
		workload: h.Run.Workload,
	}
	for _, node := range h.Run.Nodes {
		node.Config = nil
		e.Drill.nodes = append(e.Drill.nodes, node)
	}
	for _, step := range saved.Steps {
		e.Drill.Steps = append(e.Drill.Steps, newDrillStep(h, step))
	}
}

// newDrillStep dates a step from the start of its first fault to the end of its last.
func newDrillStep(h *history.History, planned history.DrillStep) DrillStep {
	step := DrillStep{
		Name: planned.Name, Kind: planned.Kind, Hold: checkpoint.Seconds(planned.Hold), Skipped: planned.Skipped,
	}
	for _, f := range h.Faults() {
		if f.Step != step.Name {
			continue
		}
		if step.Started.IsZero() {
			step.Started = h.Run.Started.Add(f.Start).UTC()
		}
		step.Ended = time.Time{}
		if f.End != 0 {
			step.Ended = h.Run.Started.Add(f.End).UTC()
		}
	}
	return step
}

// checkpointsOf lists the checkpoints of every drill.
func checkpointsOf(entries []Entry) []Checkpoint {
	var all []Checkpoint
	drills := view.Filter(entries, func(e Entry) bool { return e.Drill != nil })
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
