package reports

import (
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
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

	// Standby is set for a drill across two clusters. Stranded then lists what each lost primary alone still had.
	Standby  *history.Standby `json:"standby,omitempty"`
	Stranded []Stranded       `json:"stranded,omitempty"`

	lags []checkpoint.Lag
	// nodes are kept without their settings.
	nodes    []history.Node
	workload history.Workload
}

// Stranded is the records from FirstOffset to LastOffset of a Partition, of which some were Acked, in one Step.
type Stranded = checkpoint.Stranded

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
		Standby: saved.Standby, Stranded: outcome.Stranded, lags: outcome.Lags, workload: h.Run.Workload,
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
		Name: planned.Name, Kind: planned.Kind, Hold: text.InSeconds(planned.Hold), Skipped: planned.Skipped,
	}
	if moved := planned.Failover; moved != nil {
		step.Started, step.Ended = dated(h, moved.Began), dated(h, moved.Ended)
		step.Action = checkpoint.DescribeMove(*moved)
		return step
	}
	for _, f := range h.Faults() {
		if f.Step != step.Name {
			continue
		}
		if step.Started.IsZero() {
			step.Started = h.Run.Started.Add(f.Start).UTC()
		}
		step.Ended = dated(h, f.End)
	}
	return step
}

// dated is the zero time for a moment that was never reached.
func dated(h *history.History, at time.Duration) time.Time {
	if at == 0 {
		return time.Time{}
	}
	return h.Run.Started.Add(at).UTC()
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
