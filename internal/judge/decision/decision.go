// Package decision decides, from the runs before and after a change, whether the change is safe to make.
package decision

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/reason"
)

// MinRuns is how many runs each side needs before a difference can be told from noise.
const MinRuns = 3

// These are the decisions.
const (
	Go           = "go"
	NoGo         = "no-go"
	Inconclusive = "inconclusive"
)

// These are the sides of a comparison.
const (
	Before = "before"
	After  = "after"
)

// Run is one judged run of one side. A figure that was not measured is nil.
type Run struct {
	Name, Side, Scenario, Kafka string
	Started                     time.Time
	Verdict                     checker.Verdict
	Anomalies                   map[string]int64
	Reasons                     []string
	Cause                       *checker.Cause
	Checkpoints                 []checkpoint.Checkpoint
	// Config is what was in force. It is nil if the run ended before it recorded that.
	Config map[string]string
	// Settings are those of the side's files, as they were saved, which tells apart values that reports mask.
	Settings []history.Setting
	// Failover, FullISR and Outage are the longest of any fault, in seconds.
	Failover, FullISR, Outage *float64
	// Throughput is in writes a second, and P50 and P99 are in milliseconds.
	Throughput, P50, P99 *float64
}

// Outcome is the decision and what it rests on.
type Outcome struct {
	Decision string
	Why      []reason.Reason
	// Started is when the first run began.
	Started       time.Time
	Before, After Side
	Figures       []Figure
	// Changes are the differences that were read back from the labs, and Edits are those between the sides' files.
	Changes []history.Change
	Edits   []Edit
}

// Side is all the runs of one side.
type Side struct {
	Kafka     string           `json:"kafka"`
	Runs      int              `json:"runs"`
	Passed    int              `json:"passed"`
	Anomalies map[string]int64 `json:"anomalies"`
	// Files are those that gave the side a setting.
	Files []string `json:"files,omitempty"`
}

func tally(runs []Run) Side {
	side := Side{Anomalies: map[string]int64{}}
	for _, r := range runs {
		side.Kafka = cmp.Or(side.Kafka, r.Kafka)
		side.Runs++
		if r.Verdict == checker.Pass {
			side.Passed++
		}
		for _, setting := range r.Settings {
			if setting.File != "" && !slices.Contains(side.Files, setting.File) {
				side.Files = append(side.Files, setting.File)
			}
		}
		for kind, count := range r.Anomalies {
			side.Anomalies[kind] += count
		}
	}
	return side
}

// Decide compares the two sides. doubts are the job's own, such as a run that is missing.
func Decide(runs []Run, doubts []reason.Reason) Outcome {
	found := findings{doubts: slices.Clone(doubts)}
	scenarios := byScenario(runs)
	outcome := Outcome{
		Before: tally(onSide(runs, Before)), After: tally(onSide(runs, After)),
		Changes: changesIn(scenarios), Edits: editsIn(scenarios),
	}
	for _, r := range runs {
		found.weighVerdict(r)
		if outcome.Started.IsZero() || !r.Started.IsZero() && r.Started.Before(outcome.Started) {
			outcome.Started = r.Started
		}
	}
	for _, change := range outcome.Changes {
		if weakens(change) {
			found.object(reason.WeakerSetting, fmt.Sprintf("%s went from %s to %s, which protects writes less.",
				change.Key, change.Before, change.After))
		}
	}
	for _, edit := range outcome.Edits {
		if !edit.Tried {
			found.doubt(reason.ChangeNotTried, edit.notTried())
		}
	}
	for _, s := range scenarios {
		if min(len(onSide(s.runs, Before)), len(onSide(s.runs, After))) < MinRuns {
			found.doubt(reason.TooFewRuns, fmt.Sprintf(
				"%s ran fewer than %d times on a side, so noise cannot be told from a regression.", s.name, MinRuns))
		}
		found.weighBudgets(s)
		for _, figure := range s.figures() {
			found.weighFigure(figure)
			outcome.Figures = append(outcome.Figures, figure)
		}
	}
	outcome.Decision, outcome.Why = found.decision()
	return outcome
}

// scenario is the runs of one scenario, on both sides.
type scenario struct {
	name string
	runs []Run
}

func byScenario(runs []Run) []scenario {
	var scenarios []scenario
	for _, r := range runs {
		i := slices.IndexFunc(scenarios, func(s scenario) bool { return s.name == r.Scenario })
		if i < 0 {
			i = len(scenarios)
			scenarios = append(scenarios, scenario{name: r.Scenario})
		}
		scenarios[i].runs = append(scenarios[i].runs, r)
	}
	return scenarios
}

func onSide(runs []Run, side string) []Run {
	return slices.DeleteFunc(slices.Clone(runs), func(r Run) bool { return r.Side != side })
}

// configured returns the runs of a side that came far enough to record their settings.
func (s scenario) configured(side string) []Run {
	return slices.DeleteFunc(onSide(s.runs, side), func(r Run) bool { return r.Config == nil })
}

// findings are the reasons for a decision.
type findings struct{ objections, doubts []reason.Reason }

func (f *findings) object(code reason.Code, sentence string) {
	f.objections = append(f.objections, reason.Reason{Code: code, Text: sentence})
}

func (f *findings) doubt(code reason.Code, sentence string) {
	f.doubts = append(f.doubts, reason.Reason{Code: code, Text: sentence})
}

func (f *findings) decision() (string, []reason.Reason) {
	switch {
	case len(f.objections) > 0:
		return NoGo, f.objections
	case len(f.doubts) > 0:
		return Inconclusive, f.doubts
	}
	return Go, nil
}

// weighVerdict holds a failure against the change only if it came after the change.
func (f *findings) weighVerdict(r Run) {
	sentence := r.Name + ": " + strings.Join(r.Reasons, " ")
	switch {
	case r.Verdict == checker.Fail && r.Side == After:
		if r.Cause != nil {
			sentence += " " + r.Cause.Text
		}
		f.object(reason.RunFailed, sentence)
	case r.Verdict != checker.Pass && r.Verdict != checker.Fail && r.Verdict != checker.OverBudget:
		f.doubt(reason.RunInconclusive, sentence)
	}
}
