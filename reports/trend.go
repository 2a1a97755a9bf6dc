package reports

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// Trend is how each scenario fared over many jobs.
type Trend struct {
	Version   int             `json:"version"`
	Scenarios []ScenarioTrend `json:"scenarios"`
	// Notes name the files that were passed over, and why.
	Notes []string `json:"notes,omitempty"`
}

// ScenarioTrend is one scenario over time.
type ScenarioTrend struct {
	Name string `json:"name"`
	// Series splits the nights by set-up, since figures from unlike runs cannot be compared. They are in order of first use.
	Series []Series `json:"series"`
	// Setbacks are the nights on which the verdict turned bad, or from one bad verdict to another.
	Setbacks []Setback `json:"setbacks,omitempty"`
	// Drills compare the last two drills of each cluster.
	Drills []DrillTrend `json:"drills,omitempty"`
}

// Series is the nights of one scenario that had the same set-up.
type Series struct {
	// Setup holds the Kafka version, the runtime, the scenario's fingerprint and the settings.
	Setup  map[string]string `json:"setup"`
	Nights []Night           `json:"nights"`
}

// Night is one scenario in one result file. Under --repeat it has the worst verdict and figures of its runs.
type Night struct {
	File    string          `json:"file"`
	Started time.Time       `json:"started"`
	Tool    string          `json:"ackproof"`
	Verdict checker.Verdict `json:"verdict"`
	Runs    int             `json:"runs"`
	Summary string          `json:"summary"`
	// Recovery has the whole run's longest outage, and the slowest of each other figure among the faults.
	Recovery

	setup    map[string]string
	setupKey string
	explored bool
	run      Entry // the drill and checkpoints of the run with the worst verdict
}

// Setback is a first bad night.
type Setback struct {
	FirstBad Night `json:"first_bad"`
	// LastGood is the last night before it that passed, and Changes are what differs between the two.
	LastGood *Night   `json:"last_good,omitempty"`
	Changes  []Change `json:"changes,omitempty"`
	// PassedAgain is when the scenario next passed. It is zero if it has not.
	PassedAgain time.Time `json:"passed_again,omitzero"`
}

// Change is one difference between two nights. A side that did not have the setting is empty.
type Change struct {
	What string `json:"what"`
	From string `json:"from"`
	To   string `json:"to"`
}

// WriteJSON writes the trend for scripts.
func (t Trend) WriteJSON(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(t)
}

func setupOf(e Entry) map[string]string {
	setup := map[string]string{"Kafka": e.versions(), "runtime": e.Runtime, "scenario file": e.Fingerprint, "lab settings": strings.Join(e.LabSettings, " ")}
	maps.Copy(setup, e.Effective)
	for _, g := range e.Given {
		if g.Status == history.Applied {
			setup[strings.Join(g.For, " and ")+" setting "+g.Key] = g.Value
		}
	}
	if e.Drill != nil {
		e.addDrillSetup(setup)
	}
	maps.DeleteFunc(setup, func(_, value string) bool { return value == "" })
	return setup
}

var worstFirst = []checker.Verdict{checker.Fail, checker.Refused, checker.Inconclusive, checker.OverBudget, checker.Pass, checker.Skipped}

func (n *Night) add(e Entry) {
	if n.Runs++; n.Runs == 1 || slices.Index(worstFirst, e.Verdict) < slices.Index(worstFirst, n.Verdict) {
		n.Verdict, n.Summary, n.run = e.Verdict, e.gist(), Entry{Drill: e.Drill, Checkpoints: e.Checkpoints}
	}
	if e.Started.Before(n.Started) {
		n.Started = e.Started
	}
	// A run that proves nothing has no figures to compare: its fault may never have held.
	if !e.conclusive() {
		return
	}
	if longer := slower(n.Outage, e.Outage); longer != n.Outage {
		n.Outage, n.UntilHealed = longer, e.outageUntilHealed()
	}
	for _, f := range e.Faults {
		n.Failover, n.ControllerSwitch, n.FullISR = slower(n.Failover, f.Failover), slower(n.ControllerSwitch, f.ControllerSwitch), slower(n.FullISR, f.FullISR)
	}
}

// conclusive is false for a run that may have ended before it read its settings back or made a fault.
func (e Entry) conclusive() bool {
	return e.Verdict != checker.Inconclusive && e.Verdict != checker.Refused
}

func slower(a, b *float64) *float64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

func newScenarioTrend(name string, nights []Night) ScenarioTrend {
	slices.SortStableFunc(nights, func(a, b Night) int { return a.Started.Compare(b.Started) })
	for i := range nights {
		nights[i].setupKey = setupKey(nights[i].setup)
	}
	t := ScenarioTrend{Name: name, Setbacks: setbacksOf(nights), Drills: drillTrends(nights)}
	seriesOf := map[string]int{}
	for _, n := range nights {
		i, found := seriesOf[n.setupKey]
		if !found {
			i = len(t.Series)
			seriesOf[n.setupKey] = i
			t.Series = append(t.Series, Series{Setup: n.setup})
		}
		t.Series[i].Nights = append(t.Series[i].Nights, n)
	}
	return t
}

func changes(from, to map[string]string) (all []Change) {
	for _, change := range history.Changes(from, to) {
		all = append(all, Change{change.Key, change.Before, change.After})
	}
	return all
}
