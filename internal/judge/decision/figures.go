package decision

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// margin is how many times worse a median must be to count. Runs of one configuration on a busy machine
// differ by tens of per cent.
const margin = 1.5

// Figure is one metric of one scenario, on both sides.
type Figure struct {
	Scenario, Metric, Unit string
	Before, After          Spread
	Regressed              bool
}

// Spread is the median and range of a metric over the runs that have it.
type Spread struct {
	Runs   int     `json:"runs"`
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

type metric struct {
	name, unit string
	// floor is the smallest difference that can be a regression.
	floor        float64
	moreIsBetter bool
	of           func(Run) *float64
}

var metrics = []metric{
	{name: "failover", unit: "s", floor: 1, of: func(r Run) *float64 { return r.Failover }},
	{name: "time to a full ISR", unit: "s", floor: 5, of: func(r Run) *float64 { return r.FullISR }},
	// By chance, a client notices a failover one time-out or metadata refresh sooner or later.
	{name: "client outage", unit: "s", floor: 5, of: func(r Run) *float64 { return r.Outage }},
	{name: "throughput", unit: "writes/s", moreIsBetter: true, of: func(r Run) *float64 { return r.Throughput }},
	{name: "median latency", unit: "ms", floor: 20, of: func(r Run) *float64 { return r.P50 }},
	{name: "p99 latency", unit: "ms", floor: 250, of: func(r Run) *float64 { return r.P99 }},
}

func (s scenario) figures() []Figure {
	var figures []Figure
	for _, m := range metrics {
		before, after := m.spread(onSide(s.runs, Before)), m.spread(onSide(s.runs, After))
		if before.Runs == 0 && after.Runs == 0 {
			continue
		}
		regressed := after.exceeds(before, m.floor)
		if m.moreIsBetter {
			regressed = before.exceeds(after, m.floor)
		}
		figures = append(figures, Figure{s.name, m.name, m.unit, before, after, regressed})
	}
	return figures
}

func (m metric) spread(runs []Run) Spread {
	var values []float64
	for _, r := range runs {
		if value := m.of(r); value != nil && judge.Conclusive(r.Verdict) {
			values = append(values, *value)
		}
	}
	n := len(values)
	if n == 0 {
		return Spread{}
	}
	slices.Sort(values)
	return Spread{Runs: n, Median: (values[(n-1)/2] + values[n/2]) / 2, Min: values[0], Max: values[n-1]}
}

// exceeds is true only if every run is above every run of other, and the medians differ by margin and by floor.
func (s Spread) exceeds(other Spread, floor float64) bool {
	return min(s.Runs, other.Runs) >= MinRuns && s.Min > other.Max &&
		s.Median >= margin*other.Median && s.Median-other.Median >= floor
}

// Describe returns words such as "9.0 s (8.0 to 10.0)".
func (s Spread) Describe(unit string) string {
	if s.Runs == 0 {
		return "not measured"
	}
	if s.Median >= 100 {
		return fmt.Sprintf("%s %s (%s to %s)",
			text.Number(int64(s.Median)), unit, text.Number(int64(s.Min)), text.Number(int64(s.Max)))
	}
	return fmt.Sprintf("%.1f %s (%.1f to %.1f)", s.Median, unit, s.Min, s.Max)
}

func (f *findings) weighFigure(figure Figure) {
	name := figure.Scenario + ": " + figure.Metric
	before, after := figure.Before, figure.After
	if figure.Regressed {
		f.object(reason.Regressed,
			fmt.Sprintf("%s went from %s to %s.", name, before.Describe(figure.Unit), after.Describe(figure.Unit)))
	}
	if min(before.Runs, after.Runs) < MinRuns && max(before.Runs, after.Runs) >= MinRuns {
		f.doubt(reason.NotMeasured, name+" could be measured often enough on only one side.")
	}
}
