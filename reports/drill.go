package reports

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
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

	nodes    []history.Node // without their settings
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

func newDrill(h *history.History) *Drill {
	run := h.Run
	d := &Drill{
		Mode: run.Drill.Mode, Operator: run.Drill.Operator, Ticket: run.Drill.Ticket, ClusterID: run.Drill.ClusterID, Steps: []DrillStep{},
		Refused: run.Drill.Refused, Untouched: run.Skipped != "", CleanupProof: run.Drill.CleanupProof, workload: run.Workload,
	}
	for _, n := range run.Nodes {
		n.Config = nil
		d.nodes = append(d.nodes, n)
	}
	for _, planned := range run.Drill.Steps {
		step := DrillStep{Name: planned.Name, Kind: planned.Kind, Hold: seconds(planned.Hold), Skipped: planned.Skipped}
		for _, f := range h.Faults() {
			if f.Step != step.Name {
				continue
			}
			if step.Started, step.Ended = cmp.Or(step.Started, run.Started.Add(f.Start).UTC()), (time.Time{}); f.End != 0 {
				step.Ended = run.Started.Add(f.End).UTC()
			}
		}
		d.Steps = append(d.Steps, step)
	}
	return d
}

func drillsOf(entries []Entry) []Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return e.Drill == nil })
}

// onUsersCluster says that the run was a drill on a cluster that ackproof did not start.
func (e Entry) onUsersCluster() bool { return e.Drill != nil && e.Drill.Mode != history.OnLab }

func (e Entry) untouched() bool { return e.Drill != nil && e.Drill.Untouched }

func (e Entry) refusals() []string {
	if e.Drill == nil {
		return nil
	}
	return e.Drill.Refused
}

// skippedSteps gives each as "name (why)".
func (e Entry) skippedSteps() []string {
	if e.Drill == nil {
		return nil
	}
	var steps []string
	for _, s := range e.Drill.Steps {
		if s.Skipped != "" {
			steps = append(steps, s.Name+" ("+strings.TrimSuffix(s.Skipped, ".")+")")
		}
	}
	return steps
}

func (e Entry) notableCheckpoints() []Checkpoint {
	return slices.DeleteFunc(slices.Clone(e.Checkpoints), func(c Checkpoint) bool { return !c.notable() })
}

// omissions names what a drill that ran did not cover, so that its verdict is not read as covering it.
func (e Entry) omissions() []string {
	if !e.ran() {
		return nil
	}
	var unmeasured, sentences []string
	for _, c := range e.Checkpoints {
		if c.Verdict == checker.NotMeasured {
			unmeasured = append(unmeasured, c.title())
		}
	}
	if len(unmeasured) > 0 {
		sentences = append(sentences, "Not measured: "+strings.Join(unmeasured, ", ")+".")
	}
	if skipped := e.skippedSteps(); len(skipped) > 0 {
		sentences = append(sentences, "Skipped steps: "+strings.Join(skipped, "; ")+".")
	}
	return sentences
}

func (r Result) omissions() []string {
	var sentences []string
	for _, e := range r.Scenarios {
		for _, sentence := range e.omissions() {
			if !slices.Contains(sentences, sentence) {
				sentences = append(sentences, sentence)
			}
		}
	}
	return sentences
}

// toldByDrill says that a reason is shown among the refusals or the checkpoints.
func toldByDrill(why reason.Reason) bool {
	return slices.Contains([]reason.Code{reason.Refused, reason.CheckpointFailed, reason.OverBudget, reason.NotMeasured}, why.Code)
}
