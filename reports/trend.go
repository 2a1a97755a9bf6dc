package reports

import (
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/trend"
	render "github.com/ackproof/ackproof/reports/internal/trend"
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
	// Series splits the nights by set-up, since figures from unlike runs cannot be compared.
	// They are in order of first use.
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

	search bool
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

// DrillTrend is the latest drill of one cluster in one mode, against the one before. Labs count as one cluster.
type DrillTrend struct {
	Mode      history.DrillMode `json:"mode"`
	ClusterID string            `json:"cluster_id,omitempty"`
	// Previous is nil for a first drill.
	Previous    *Night            `json:"previous,omitempty"`
	Latest      Night             `json:"latest"`
	Changes     []Change          `json:"changes,omitempty"`
	Checkpoints []CheckpointTrend `json:"checkpoints"`
	// Months has the RPO and the RTO of each month in which the cluster had a site drill, oldest first.
	Months []Month `json:"months,omitempty"`
}

// Month holds the number of Drills in a Month, and their worst Verdict, RecoveryPoint and RecoveryTime.
type Month = trend.Month

// CheckpointTrend is one checkpoint in two drills. A side that did not have it is nil.
type CheckpointTrend struct {
	Name     string      `json:"name"`
	Step     string      `json:"step"`
	Previous *Checkpoint `json:"previous,omitempty"`
	Latest   *Checkpoint `json:"latest,omitempty"`
	// Change is the latest figure less the previous one.
	// It is nil if either is missing, or if Unlike says why they do not compare.
	Change *float64 `json:"change,omitempty"`
	Unlike string   `json:"unlike,omitempty"`
}

// ReadTrend reads every result file below dir, whatever its name before ".json". It follows no link below dir,
// and passes over other JSON with a note. A directory with no result is a *history.InputError.
func ReadTrend(dir string) (Trend, error) {
	const fix = "name a directory that holds the result.json files of earlier jobs, at any depth"
	reader := resultReader{dir: os.DirFS(dir)}
	if err := fs.WalkDir(reader.dir, ".", reader.visit); err != nil {
		return Trend{}, unreadable(dir, err, fix)
	}
	scenarios := trend.Of(convert(reader.files, trendFile))
	if len(scenarios) == 0 {
		return Trend{}, &history.InputError{File: dir, Problem: "holds no result of a run", Fix: fix}
	}
	return Trend{Version: resultVersion, Scenarios: convert(scenarios, publicScenario), Notes: reader.notes}, nil
}

// Print writes each scenario's latest nights, set-up by set-up, and then the first bad nights.
func (t Trend) Print(w io.Writer) {
	render.Print(w, convert(t.Scenarios, ScenarioTrend.internal), t.Notes)
}

// WriteJSON writes the trend for scripts.
func (t Trend) WriteJSON(w io.Writer) error { return jsonEncoder(w).Encode(t) }
