package reports

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/known"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/clients"
	"github.com/ackproof/ackproof/reports/internal/measure"
	"github.com/ackproof/ackproof/reports/internal/settings"
	"github.com/ackproof/ackproof/reports/internal/untested"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// Judge checks a run or a history file, and gathers all that any report needs. The entry's size does not grow
// with the number of writes, and it stays valid after h is closed.
func Judge(ctx context.Context, h *history.History) (Entry, error) {
	result, err := checker.Check(ctx, h)
	if err != nil {
		return Entry{}, err
	}
	defects, err := known.Judge(ctx, h, result)
	result = defects.Result
	if err != nil {
		// The run's failure then stands, and must still be reported.
		result.NotChecked = append(result.NotChecked, "known defects of Kafka: "+err.Error()+".")
	}
	figures, err := measure.Take(ctx, h)
	if err != nil {
		return Entry{}, err
	}

	e := Entry{Name: h.Name, Effective: settings.Effective(h), Known: defects.Defects, KnownAllowed: defects.Allowed}
	e.Clients = clients.Of(h)
	e.addFindings(h, result)
	e.addFigures(h, figures)
	if h.Run != nil {
		if err := e.addRun(h, result); err != nil {
			return Entry{}, err
		}
		e.addRerun(h.Run)
	}
	if h.Run != nil && h.Run.Drill != nil {
		outcome, err := checkpoint.Judge(ctx, h, result, figures.Windows)
		if err != nil {
			return Entry{}, err
		}
		e.addDrill(h, outcome)
	}
	e.Stories, err = stories(ctx, h, result, figures.Gaps)
	if err != nil {
		return Entry{}, err
	}
	e.details, err = detailsOf(h, result, figures)
	return e, err
}

// stories explains every anomaly, and the three longest outages of a second or more. The gaps come longest first.
func stories(ctx context.Context, h *history.History, r checker.Result, gaps []explain.Gap) ([]explain.Story, error) {
	anomalies, err := explain.Anomalies(h, r)
	if err != nil {
		return nil, err
	}
	gaps = slices.DeleteFunc(gaps, func(gap explain.Gap) bool { return gap.Length() < time.Second })
	outages, err := explain.Outages(ctx, h, gaps[:min(len(gaps), 3)])
	return append(anomalies, outages...), err
}

func detailsOf(h *history.History, result checker.Result, figures measure.Figures) (view.Details, error) {
	details := view.Details{
		Staleness:    result.Staleness,
		Application:  h.Workload.Application,
		IgnoredTypes: h.Ignored,
		Timeline:     view.NewTimeline(h, result, figures),
		Config:       settings.Blocks(h),
	}
	violation := result.Linearizability.Violation
	if violation == nil {
		return details, nil
	}
	var drawing strings.Builder
	err := violation.WriteHTML(&drawing)
	details.Drawing = drawing.String()
	return details, err
}

func (e *Entry) addFindings(h *history.History, result checker.Result) {
	e.Verdict = result.Verdict
	e.Reasons = result.Reasons
	e.Why = reason.OrUncoded(result.Why, result.Reasons)
	e.Doubts = result.Doubts
	e.Cause = result.Cause
	e.NotChecked = result.NotChecked
	e.Writes = result.Writes
	e.Linearizability = result.Linearizability
	e.Redeliveries = result.Redeliveries
	e.Anomalies = map[string]int64{}
	for _, a := range result.Anomalies {
		e.Anomalies[a.Kind] = a.Count
	}
	for _, event := range h.Events {
		if event.Assertion != nil {
			e.Assertions = append(e.Assertions, *event.Assertion)
		}
		if event.Proof != "" {
			e.Proofs = append(e.Proofs, event.Proof)
		}
	}
}

// addRerun says whether a failure on a reused cluster came again on a new one. It never changes the verdict.
func (e *Entry) addRerun(run *history.Run) {
	e.ReusedCluster, e.Rerun = run.ReusedCluster, run.Rerun
	if !run.ReusedCluster || e.Verdict != checker.Fail {
		return
	}
	doubt := "Earlier runs had used this cluster, and "
	switch run.Rerun {
	case history.Reproduced:
		e.Proofs = append(e.Proofs, "It failed in the same way when it was run again on a new cluster.")
		return
	case history.NotReproduced:
		doubt += "the failure did not come again in one run on a new cluster."
	case history.RerunInconclusive:
		doubt += "a second run on a new cluster was inconclusive."
	default:
		doubt += "the failure was not tried on a new one."
	}
	e.Reasons = append(e.Reasons, doubt)
	e.Why = append(e.Why, reason.Reason{Code: reason.NotReproduced, Text: doubt})
}

func (e *Entry) addFigures(h *history.History, figures measure.Figures) {
	e.Seconds = figures.Seconds
	e.Outage = figures.Outage
	e.Latency = figures.Latency
	e.Cluster = figures.Cluster
	e.Errors = figures.Errors
	e.Faults = []Fault{}
	for i, f := range h.Faults() {
		fault := Fault{
			Kind: f.Kind, Step: f.Step, Nodes: append([]string{}, f.Nodes...), Summary: f.Summary,
			Proven: f.Proven, Proof: f.Proof, Healed: f.Healed, HealProof: f.HealProof,
			Start: text.InSeconds(f.Start), End: text.InSeconds(f.End),
		}
		if i < len(figures.Recoveries) {
			fault.Recovery = figures.Recoveries[i]
		}
		e.Faults = append(e.Faults, fault)
	}
}

// addRun adds what a run directory records and a history file does not.
func (e *Entry) addRun(h *history.History, result checker.Result) (err error) {
	run := h.Run
	e.Name, e.Dir, e.Description = run.Name, h.Name, run.Description
	e.Kafka, e.UpgradedTo, e.Runtime, e.Tool = run.Kafka, run.UpgradedTo, run.Runtime, run.Tool
	e.Seed, e.Replay, e.Cell, e.Cleanup = run.Seed, run.Replay, run.Cell, run.Cleanup
	e.Started = run.Started.UTC()
	e.LabSettings = settings.MaskedPairs(run.LabSettings)
	e.Given = settings.Masked(run.Given)
	e.Changed = settings.MaskedChanges(run.Changed)
	e.Expect = stillAllowed(run.Expect, result.Anomalies)
	e.Allow = stillAllowed(run.Allow, result.Anomalies)
	e.NotTested = untested.Of(h)
	e.plan = run.Plan
	if run.Plan != nil {
		e.RepeatOf = run.Plan.RepeatOf
	}
	e.Fingerprint, err = fingerprint(h.Name)
	return err
}

// stillAllowed leaves out the kinds that failed the run although it allows or expects them. That happens in a matrix
// cell whose settings promise that the anomaly cannot occur, and for duplicates that a mirror did not cause.
func stillAllowed(allow []string, found []checker.Anomaly) []string {
	return slices.DeleteFunc(slices.Clone(allow), func(kind string) bool {
		return slices.ContainsFunc(found, func(a checker.Anomaly) bool { return a.Kind == kind && !a.Allowed })
	})
}

// fingerprint returns a short digest of the run's scenario file, or an empty string if there is no such file.
func fingerprint(dir string) (string, error) {
	scenario, err := os.ReadFile(filepath.Join(dir, history.ScenarioFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(scenario)
	return hex.EncodeToString(digest[:6]), nil
}
