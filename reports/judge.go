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
	"github.com/ackproof/ackproof/internal/known"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports/internal/measure"
)

// Judge checks a run or a history file, and gathers all that any report needs. The entry's size does not grow
// with the number of writes, and it stays valid after h is closed.
func Judge(ctx context.Context, h *history.History) (Entry, error) {
	result, err := checker.Check(ctx, h)
	if err != nil {
		return Entry{}, err
	}
	outcome, err := known.Judge(ctx, h, result)
	result = outcome.Result
	if err != nil { // The failure then stands, and must still be reported.
		result.NotChecked = append(result.NotChecked, "known defects of Kafka: "+err.Error()+".")
	}
	figures, err := measure.Take(ctx, h)
	if err != nil {
		return Entry{}, err
	}
	e := Entry{Name: h.Name, Effective: effectiveSettings(h), config: configBlocks(h), timeline: newTimeline(h, result, figures)}
	e.addFindings(h, result)
	e.Known, e.KnownAllowed = outcome.Defects, outcome.Allowed
	e.addFigures(h, figures)
	if h.Run != nil {
		e.addRun(h.Name, h.Run)
		e.Allow = stillAllowed(e.Allow, result.Anomalies)
		e.NotTested = notTested(h)
		if e.Fingerprint, err = fingerprint(h.Name); err != nil {
			return Entry{}, err
		}
	}
	if h.Run != nil && h.Run.Drill != nil {
		if err := e.addDrill(ctx, h, result, figures); err != nil {
			return Entry{}, err
		}
	}
	if e.Stories, err = stories(ctx, h, result, figures.Gaps); err != nil {
		return Entry{}, err
	}
	if v := result.Linearizability.Violation; v != nil {
		var page strings.Builder
		err = v.WriteHTML(&page)
		e.drawing = page.String()
	}
	return e, err
}

// stories tells every anomaly, and the three longest outages of a second or more.
func stories(ctx context.Context, h *history.History, result checker.Result, longestFirst []explain.Gap) ([]explain.Story, error) {
	anomalies, err := explain.Anomalies(h, result)
	if err != nil {
		return nil, err
	}
	gaps := slices.DeleteFunc(longestFirst, func(gap explain.Gap) bool { return gap.Length() < time.Second })
	outages, err := explain.Outages(ctx, h, gaps[:min(len(gaps), 3)])
	return append(anomalies, outages...), err
}

func (e *Entry) addFindings(h *history.History, result checker.Result) {
	e.Verdict, e.Reasons, e.Doubts = result.Verdict, result.Reasons, result.Doubts
	e.Why = reason.OrUncoded(result.Why, result.Reasons)
	e.Cause, e.NotChecked = result.Cause, result.NotChecked
	e.Writes, e.Linearizability, e.Redeliveries, e.staleness = result.Writes, result.Linearizability, result.Redeliveries, result.Staleness
	e.ignoredTypes = h.Ignored
	e.Anomalies = map[string]int64{}
	for _, a := range result.Anomalies {
		e.Anomalies[a.Kind] = a.Count
	}
	for _, event := range h.Events {
		if event.Assertion != nil {
			e.Assertions = append(e.Assertions, *event.Assertion)
		}
	}
}

// stillAllowed leaves out the kinds that failed the run although it lists them, as a broken promise does in a matrix cell.
func stillAllowed(allow []string, found []checker.Anomaly) []string {
	return slices.DeleteFunc(slices.Clone(allow), func(kind string) bool {
		return slices.ContainsFunc(found, func(a checker.Anomaly) bool { return a.Kind == kind && !a.Allowed })
	})
}

func (e *Entry) addFigures(h *history.History, figures measure.Figures) {
	e.Seconds, e.Outage, e.Latency, e.Cluster, e.Errors = figures.Seconds, figures.Outage, figures.Latency, figures.Cluster, figures.Errors
	e.Faults = []Fault{}
	for i, f := range h.Faults() {
		fault := Fault{
			Kind: f.Kind, Step: f.Step, Nodes: append([]string{}, f.Nodes...), Summary: f.Summary, Start: seconds(f.Start), End: seconds(f.End),
			Proven: f.Proven, Proof: f.Proof, Healed: f.Healed, HealProof: f.HealProof,
		}
		if i < len(figures.Recoveries) {
			fault.Recovery = figures.Recoveries[i]
		}
		e.Faults = append(e.Faults, fault)
	}
}

func (e *Entry) addRun(dir string, run *history.Run) {
	e.Name, e.Dir, e.Description = run.Name, dir, run.Description
	e.Kafka, e.Runtime, e.Seed, e.Tool, e.Started = run.Kafka, run.Runtime, run.Seed, run.Tool, run.Started.UTC()
	e.LabSettings, e.Expect, e.Allow, e.Replay = maskedSettings(run.LabSettings), run.Expect, run.Allow, run.Replay
	e.UpgradedTo, e.Given, e.Changed = run.UpgradedTo, maskedGiven(run.Given), maskedChanges(run.Changed)
	e.Cell, e.Cleanup, e.plan = run.Cell, run.Cleanup, run.Plan
	if run.Plan != nil {
		e.RepeatOf = run.Plan.RepeatOf
	}
}

func fingerprint(dir string) (string, error) {
	scenario, err := os.ReadFile(filepath.Join(dir, history.ScenarioFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	digest := sha256.Sum256(scenario)
	return hex.EncodeToString(digest[:6]), nil
}

func seconds(d time.Duration) float64 {
	return float64(d.Round(time.Millisecond).Milliseconds()) / 1000
}
