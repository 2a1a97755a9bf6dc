// Package trend follows each scenario over many jobs, finds the nights on which it turned bad, and prints that.
// The types of the same names in package reports document the fields.
package trend

import (
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/reports/internal/measure"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// Scenario is one scenario over time.
type Scenario struct {
	Name     string
	Series   []Series
	Setbacks []Setback
	Drills   []Drill
}

// Series is the nights of one scenario that had the same set-up.
type Series struct {
	Setup  map[string]string
	Nights []Night
}

// Night is one scenario in one result file.
type Night struct {
	File, Tool, Summary string
	Started             time.Time
	Verdict             checker.Verdict
	Runs                int
	// Search says that the night stands for all the schedules of a search.
	Search bool
	measure.Recovery

	setup    map[string]string
	setupKey string
	// drill and checkpoints are those of the run with the worst verdict.
	drill       *view.Drill
	checkpoints []checkpoint.Checkpoint
}

// Change is one difference between two set-ups.
type Change struct{ What, From, To string }

// File is one result file.
type File struct {
	Name string
	view.Job
}

// Of returns the trend of each scenario in the files, in order of name.
func Of(files []File) []Scenario {
	nights := nightsByScenario(files)
	var scenarios []Scenario
	for _, name := range slices.Sorted(maps.Keys(nights)) {
		scenarios = append(scenarios, newScenario(name, nights[name]))
	}
	return scenarios
}

func newScenario(name string, nights []Night) Scenario {
	slices.SortStableFunc(nights, func(a, b Night) int { return a.Started.Compare(b.Started) })
	s := Scenario{Name: name, Setbacks: setbacksOf(nights), Drills: drillsOf(nights)}
	seriesOf := map[string]int{}
	for _, n := range nights {
		i, found := seriesOf[n.setupKey]
		if !found {
			i = len(s.Series)
			seriesOf[n.setupKey] = i
			s.Series = append(s.Series, Series{Setup: n.setup})
		}
		s.Series[i].Nights = append(s.Series[i].Nights, n)
	}
	return s
}
