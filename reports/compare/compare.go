// Package compare decides, from the saved runs of two sides, whether a change is safe to make.
package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
)

// MinRuns is how many runs each side needs before a difference can be told from noise.
const MinRuns = 3

// margin is how many times worse a median must be to count. Runs of one configuration on a busy machine
// differ by tens of per cent.
const margin = 1.5

// The decisions.
const (
	goAhead   = "go"
	noGo      = "no-go"
	undecided = "inconclusive"
)

// Comparison is the decision and what it rests on.
type Comparison struct {
	Version  int    `json:"version"`
	Decision string `json:"decision"`
	// Why lists what stands against the change, or what is in doubt.
	Why []string `json:"reasons,omitempty"`
	// Coded holds the same reasons in the same order, each with its stable code.
	Coded []reason.Reason `json:"why,omitempty"`
	// Started is when the first run began, in UTC.
	Started time.Time `json:"started,omitzero"`
	Before  Side      `json:"before"`
	After   Side      `json:"after"`
	Figures []Figure  `json:"figures"`
	// Changes are the differences that were read back from the labs, and Edits those between the sides' files.
	Changes []history.Change `json:"config_changes"`
	Edits   []Edit           `json:"file_changes"`
	// LeftOut lists the features of either side's files that no run had in force.
	LeftOut []reports.LeftOut `json:"left_out,omitempty"`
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

// Figure is one measure of one scenario, on both sides.
type Figure struct {
	Scenario  string `json:"scenario"`
	Measure   string `json:"measure"`
	Unit      string `json:"unit"`
	Before    Spread `json:"before"`
	After     Spread `json:"after"`
	Regressed bool   `json:"regressed"`
}

// Spread is the median and range of a measure over the runs that have it.
type Spread struct {
	Runs   int     `json:"runs"`
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

func spreadOf(values []float64) Spread {
	n := len(values)
	if slices.Sort(values); n == 0 {
		return Spread{}
	}
	return Spread{n, (values[(n-1)/2] + values[n/2]) / 2, values[0], values[n-1]}
}

// worse is true only if every run is worse than every run before, and the medians differ by the margin and by floor.
func worse(before, after Spread, floor float64) bool {
	return min(before.Runs, after.Runs) >= MinRuns && after.Min > before.Max &&
		after.Median >= margin*before.Median && after.Median-before.Median >= floor
}

// Of returns nil for a result that is not a comparison's.
func Of(result reports.Result) (*Comparison, error) {
	samples, err := samplesOf(result)
	if err != nil || len(samples) == 0 {
		return nil, err
	}
	c := decide(samples, reason.OrUncoded(result.Why, result.Reasons))
	c.LeftOut = result.LeftOut
	return c, nil
}

// Apply returns the job's result with the verdict and the reasons of the decision.
func (c *Comparison) Apply(result reports.Result) reports.Result {
	return result.DecidedBy(c.Decision, c.Verdict(), c.Coded)
}

// findings are the reasons for a decision.
type findings struct{ against, doubts []reason.Reason }

func (f *findings) object(code reason.Code, format string, args ...any) {
	f.against = append(f.against, reason.Reason{Code: code, Text: fmt.Sprintf(format, args...)})
}

func (f *findings) doubt(code reason.Code, format string, args ...any) {
	f.doubts = append(f.doubts, reason.Reason{Code: code, Text: fmt.Sprintf(format, args...)})
}

func decide(samples []sample, doubts []reason.Reason) *Comparison {
	c := &Comparison{Version: 1, Before: Side{Anomalies: map[string]int64{}}, After: Side{Anomalies: map[string]int64{}}}
	found := &findings{doubts: slices.Clone(doubts)}
	var scenarios []string
	for _, s := range samples {
		c.addRun(s, found)
		if !slices.Contains(scenarios, s.scenario) {
			scenarios = append(scenarios, s.scenario)
		}
	}
	c.Changes = changesIn(scenarios, samples)
	for _, change := range c.Changes {
		if weakens(change) {
			found.object(reason.WeakerSetting, "%s went from %s to %s, which protects writes less.",
				change.Key, change.Before, change.After)
		}
	}
	c.Edits = editsIn(scenarios, samples)
	for _, edit := range c.Edits {
		if !edit.Tried {
			found.doubt(reason.ChangeNotTried, "%s", edit.notTried())
		}
	}
	for _, scenario := range scenarios {
		if min(countRuns(samples, scenario, "before"), countRuns(samples, scenario, "after")) < MinRuns {
			found.doubt(reason.TooFewRuns, "%s ran fewer than %d times on a side, so noise cannot be told from a regression.",
				scenario, MinRuns)
		}
		found.weighBudgets(scenario, samples)
		c.addFigures(scenario, samples, found)
	}
	switch {
	case len(found.against) > 0:
		c.Decision, c.Coded = noGo, found.against
	case len(found.doubts) > 0:
		c.Decision, c.Coded = undecided, found.doubts
	default:
		c.Decision = goAhead
	}
	c.Why = reason.Texts(c.Coded)
	return c
}

func countRuns(samples []sample, scenario, side string) int {
	runs := 0
	for _, s := range samples {
		if s.scenario == scenario && s.side == side {
			runs++
		}
	}
	return runs
}

func (c *Comparison) addRun(s sample, found *findings) {
	if s.side == "before" {
		c.Before.add(s)
	} else {
		c.After.add(s)
	}
	if c.Started.IsZero() || !s.Started.IsZero() && s.Started.Before(c.Started) {
		c.Started = s.Started
	}
	told := fmt.Sprintf("%s: %s", s.Name, strings.Join(s.Reasons, " "))
	switch {
	case s.Verdict == checker.Fail && s.side == "after":
		found.object(reason.RunFailed, "%s", s.blame(told))
	case s.Verdict != checker.Pass && s.Verdict != checker.Fail && s.Verdict != checker.OverBudget:
		found.doubt(reason.RunInconclusive, "%s", told)
	}
}

func (side *Side) add(s sample) {
	side.Kafka = cmp.Or(side.Kafka, s.Kafka)
	if side.Runs++; s.Verdict == checker.Pass {
		side.Passed++
	}
	for _, given := range s.given {
		if given.File != "" && !slices.Contains(side.Files, given.File) {
			side.Files = append(side.Files, given.File)
		}
	}
	for kind, count := range s.Anomalies {
		side.Anomalies[kind] += count
	}
}

func (side Side) anomalies() string {
	var found []string
	for _, kind := range slices.Sorted(maps.Keys(side.Anomalies)) {
		found = append(found, fmt.Sprintf("%d %s", side.Anomalies[kind], kind))
	}
	return cmp.Or(strings.Join(found, ", "), "none")
}

func (c *Comparison) addFigures(scenario string, samples []sample, found *findings) {
	for _, m := range measures {
		values := map[string][]float64{}
		for _, s := range samples {
			if value := m.of(s); value != nil && s.scenario == scenario && s.Verdict != checker.Inconclusive && s.Verdict != checker.Refused {
				values[s.side] = append(values[s.side], *value)
			}
		}
		if len(values) == 0 {
			continue
		}
		f := Figure{Scenario: scenario, Measure: m.name, Unit: m.unit, Before: spreadOf(values["before"]), After: spreadOf(values["after"])}
		if f.Regressed = worse(f.Before, f.After, m.floor); m.moreIsBetter {
			f.Regressed = worse(f.After, f.Before, m.floor)
		}
		c.Figures = append(c.Figures, f)
		if f.Regressed {
			found.object(reason.Regressed, "%s: %s went from %s to %s.", scenario, m.name, f.Before.in(m.unit), f.After.in(m.unit))
		}
		if min(f.Before.Runs, f.After.Runs) < MinRuns && max(f.Before.Runs, f.After.Runs) >= MinRuns {
			found.doubt(reason.NotMeasured, "%s: %s could be measured often enough on only one side.", scenario, m.name)
		}
	}
}

// Verdict is a pass for a go, and a failure for a no-go.
func (c *Comparison) Verdict() checker.Verdict {
	return map[string]checker.Verdict{goAhead: checker.Pass, noGo: checker.Fail, undecided: checker.Inconclusive}[c.Decision]
}
