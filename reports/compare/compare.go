// Package compare decides, from the saved runs of two sides, whether a change is safe to make.
package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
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
	Why     []string         `json:"reasons,omitempty"`
	Before  Side             `json:"before"`
	After   Side             `json:"after"`
	Figures []Figure         `json:"figures"`
	Changes []history.Change `json:"config_changes"`
}

// Side is all the runs of one side.
type Side struct {
	Kafka     string           `json:"kafka"`
	Runs      int              `json:"runs"`
	Passed    int              `json:"passed"`
	Anomalies map[string]int64 `json:"anomalies"`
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
	return decide(samples, result.Reasons), nil
}

func decide(samples []sample, doubts []string) *Comparison {
	c := &Comparison{Version: 1, Before: Side{Anomalies: map[string]int64{}}, After: Side{Anomalies: map[string]int64{}}}
	doubts = slices.Clone(doubts)
	var scenarios []string
	runs := map[[2]string]int{}
	for _, s := range samples {
		side := map[string]*Side{"before": &c.Before, "after": &c.After}[s.side]
		side.add(s)
		if runs[[2]string{s.side, s.scenario}]++; !slices.Contains(scenarios, s.scenario) {
			scenarios = append(scenarios, s.scenario)
		}
		switch reason := fmt.Sprintf("%s: %s", s.Name, strings.Join(s.Reasons, " ")); {
		case s.Verdict == checker.Fail && s.side == "after":
			c.Why = append(c.Why, s.blame(reason))
		case s.Verdict != checker.Pass && s.Verdict != checker.Fail && s.Verdict != checker.OverBudget:
			doubts = append(doubts, reason)
		}
	}
	c.Changes = changesIn(scenarios, samples)
	for _, change := range c.Changes {
		if weakens(change) {
			c.Why = append(c.Why, fmt.Sprintf("%s went from %s to %s, which protects writes less.", change.Key, change.Before, change.After))
		}
	}
	for _, scenario := range scenarios {
		if min(runs[[2]string{"before", scenario}], runs[[2]string{"after", scenario}]) < MinRuns {
			doubts = append(doubts, fmt.Sprintf("%s ran fewer than %d times on a side, so noise cannot be told from a regression.", scenario, MinRuns))
		}
		against, doubtful := missedBudgets(scenario, samples)
		c.Why, doubts = append(c.Why, against...), append(doubts, doubtful...)
		c.addFigures(scenario, samples)
	}
	for _, f := range c.Figures {
		if min(f.Before.Runs, f.After.Runs) < MinRuns && max(f.Before.Runs, f.After.Runs) >= MinRuns {
			doubts = append(doubts, fmt.Sprintf("%s: %s could be measured often enough on only one side.", f.Scenario, f.Measure))
		}
	}
	switch {
	case len(c.Why) > 0:
		c.Decision = noGo
	case len(doubts) > 0:
		c.Decision, c.Why = undecided, doubts
	default:
		c.Decision = goAhead
	}
	return c
}

func (side *Side) add(s sample) {
	side.Kafka = cmp.Or(side.Kafka, s.Kafka)
	if side.Runs++; s.Verdict == checker.Pass {
		side.Passed++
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

func (c *Comparison) addFigures(scenario string, samples []sample) {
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
		if c.Figures = append(c.Figures, f); f.Regressed {
			c.Why = append(c.Why, fmt.Sprintf("%s: %s went from %s to %s.", scenario, m.name, f.Before.in(m.unit), f.After.in(m.unit)))
		}
	}
}

// Verdict is a pass for a go, and a failure for a no-go.
func (c *Comparison) Verdict() checker.Verdict {
	return map[string]checker.Verdict{goAhead: checker.Pass, noGo: checker.Fail, undecided: checker.Inconclusive}[c.Decision]
}
