// Package trend follows each scenario over many jobs, and finds the nights on which it turned bad.
// The released types of package reports document the fields.
package trend

import (
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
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
	Recovery

	setup    map[string]string
	setupKey string
	// drill and checkpoints are those of the run with the worst verdict.
	drill       *checkpoint.Record
	checkpoints []checkpoint.Checkpoint
}

// Recovery is in seconds, and a figure that was not measured is nil. It converts to reports.Recovery.
type Recovery struct {
	Failover, ControllerSwitch, FullISR, Outage, OutageShare *float64
	UntilHealed                                              bool
}

// File is one result file.
type File struct {
	Name string
	Runs []Run
	// Search stands for all the runs if they are the schedules of a search. It is nil for any other job.
	Search *Night
}

// Run is one judged run. reports.Entry documents the fields that the two share.
type Run struct {
	Name, RepeatOf, Tool, Summary string
	Started                       time.Time
	Verdict                       checker.Verdict
	Ran, OutageUntilHealed        bool
	Outage                        *float64
	Faults                        []Recovery
	Drill                         *checkpoint.Record
	Checkpoints                   []checkpoint.Checkpoint

	// These make up the set-up. Versions names Kafka's version, and any to which it was upgraded.
	Versions, Runtime, Fingerprint string
	LabSettings                    []string
	Effective                      map[string]string
	UserSettings                   []history.Setting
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
