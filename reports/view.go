package reports

import (
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// view returns the result as the renderers see it.
func (r Result) view() view.Job {
	job := view.Job{
		Verdict: r.Verdict, Decision: r.Decision, Suite: r.Suite, Reasons: r.Reasons, Cleanup: r.Cleanup,
		NothingRan: r.nothingRan(),
		Runs:       convert(r.Scenarios, Entry.view),
		Rates:      convert(r.Rates, func(rate Rate) view.Rate { return view.Rate(rate) }),
		LeftOut:    r.LeftOut,
	}
	if r.Exploration != nil {
		job.Search, job.States = r.Exploration.sentences(), r.Exploration.States
	}
	if r.Shrunk != nil {
		job.Shrunk = &view.Shrunk{Anomaly: r.Shrunk.Anomaly, File: r.Shrunk.File, Sentence: r.Shrunk.Sentence()}
	}
	return job
}

func (e Entry) view() view.Run {
	return view.Run{
		Name: e.Name, Description: e.Description, RepeatOf: e.RepeatOf,
		Verdict: e.Verdict, Why: reason.OrUncoded(e.Why, e.Reasons), Cleanup: e.Cleanup,
		Ran: e.ran(), Missing: e.Missing, StrictlySkipped: e.strictlySkipped(),

		Dir: e.Dir, Schedule: e.Schedule, Fingerprint: e.Fingerprint,
		Kafka: e.Kafka, UpgradedTo: e.UpgradedTo, Runtime: e.Runtime, Tool: e.Tool,
		Replay: e.Replay, Seed: e.Seed, Started: e.Started, Seconds: e.Seconds, Cell: e.Cell,

		Effective: e.Effective, LabSettings: e.LabSettings, UserSettings: e.Given, Changed: e.Changed,
		Clients: e.Clients,

		Expect: e.Expect, Allow: e.Allow, Known: e.Known, KnownAllowed: e.KnownAllowed,
		Writes: e.Writes, Anomalies: e.Anomalies, Linearizability: e.Linearizability, Cause: e.Cause,
		Assertions: e.Assertions, Proofs: e.Proofs, Stories: e.Stories,
		NotChecked: e.NotChecked, NotTested: e.NotTested,

		Faults: convert(e.Faults, func(f Fault) view.Fault { return view.Fault(f) }),
		Outage: e.Outage, Latency: e.Latency, Cluster: e.Cluster, Errors: e.Errors, Redeliveries: e.Redeliveries,

		Drill:       e.Drill.view(),
		Checkpoints: convert(e.Checkpoints, Checkpoint.internal),
		Details:     e.details,
	}
}

func (d *Drill) view() *view.Drill {
	if d == nil {
		return nil
	}
	return &view.Drill{
		Mode: d.Mode, Operator: d.Operator, Ticket: d.Ticket, ClusterID: d.ClusterID,
		Steps:   convert(d.Steps, func(s DrillStep) view.DrillStep { return view.DrillStep(s) }),
		Refused: d.Refused, CleanupProof: d.CleanupProof, Untouched: d.Untouched,
		Nodes: d.nodes, Workload: d.workload, Standby: d.Standby, Stranded: d.Stranded, Lags: d.lags,
	}
}

// convert applies a conversion to each item. It returns nil if there are none.
func convert[From, To any](items []From, conversion func(From) To) []To {
	var converted []To
	for _, item := range items {
		converted = append(converted, conversion(item))
	}
	return converted
}

// convertOptional applies a conversion to an item that may be nil.
func convertOptional[From, To any](item *From, conversion func(From) To) *To {
	if item == nil {
		return nil
	}
	return new(conversion(*item))
}
