package evidence

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
)

// worstOf words the longest of a site drill's checkpoints of one name, beside its objective.
func (d drill) worstOf(name, meaning string) string {
	worst := checkpoint.Worst(d.Checkpoints, name)
	if worst == nil {
		return "Not measured."
	}
	words := fmt.Sprintf("%s, in step %s, against an objective of %g s: %s.",
		worst.Figure(), worst.Step, worst.Budget, meaning)
	unmeasured := func(c checkpoint.Checkpoint) bool { return c.Name == name && c.Verdict == checker.NotMeasured }
	if slices.ContainsFunc(d.Checkpoints, unmeasured) {
		words += " Some steps were not measured, and may be worse."
	}
	return words
}

// The chart's size is in the units of its view box.
const (
	chartWidth, chartHeight = 640.0, 110.0
	chartGap                = 8.0
)

// lagChart has a panel for each step, all on one scale.
type lagChart struct {
	Panels []lagPanel
	// Top is the lag at the top of the chart.
	Top string
}

type lagPanel struct {
	X, Width float64
	// Points outline the area under the lag.
	Points string
	// Step, Began, Length and Peak are its labels.
	Step, Began, Length, Peak string
}

// LagChart is nil if no step got as far as moving its clients.
func (d drill) LagChart() *lagChart {
	lags := d.Drill.Lags
	if len(lags) == 0 {
		return nil
	}
	top := 1.0
	for _, lag := range lags {
		top = max(top, math.Ceil(slices.Max(lag.Seconds)))
	}

	chart := &lagChart{Top: fmt.Sprintf("%g s", top)}
	width := (chartWidth+chartGap)/float64(len(lags)) - chartGap
	for i, lag := range lags {
		panel := lagPanel{
			X: math.Round(float64(i) * (width + chartGap)), Width: math.Round(width), Step: lag.Step,
			Began:  d.Started.Add(secondsOf(lag.From)).UTC().Format("15:04:05"),
			Length: text.Seconds(lag.To - lag.From), Peak: text.Seconds(slices.Max(lag.Seconds)),
		}
		var points strings.Builder
		fmt.Fprintf(&points, "%g,%g 0,%[2]g", panel.Width, chartHeight)
		for part, seconds := range lag.Seconds {
			x := panel.Width * float64(part) / float64(len(lag.Seconds)-1)
			fmt.Fprintf(&points, " %.1f,%.1f", x, chartHeight*(1-seconds/top))
		}
		panel.Points = points.String()
		chart.Panels = append(chart.Panels, panel)
	}
	return chart
}
