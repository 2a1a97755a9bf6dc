package reports

import (
	"time"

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

// DrillStep is one step, with its Name, the Kind of its fault, its Hold, why it was Skipped, and when it Started
// and Ended. docs/result-json.md describes the fields.
type DrillStep checkpoint.Step

// Checkpoint is one target of a drill, and what was measured against it. It has a Name, a Step and a Verdict, which
// rests on Seconds against a Budget, or on a Count. docs/result-json.md describes these and the other fields.
type Checkpoint checkpoint.Checkpoint

func (c Checkpoint) internal() checkpoint.Checkpoint { return checkpoint.Checkpoint(c) }

func (e *Entry) addDrill(h *history.History, outcome checkpoint.Outcome) {
	e.Verdict = outcome.Verdict
	e.Why = outcome.Why
	e.Reasons = reason.Texts(outcome.Why)
	e.Checkpoints = convert(outcome.Checkpoints, func(c checkpoint.Checkpoint) Checkpoint { return Checkpoint(c) })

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
