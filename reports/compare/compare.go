// Package compare reports, from the saved runs of two sides, whether a change is safe to make.
// The decision itself is made in internal/judge/decision.
package compare

import (
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/decision"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
)

// MinRuns is how many runs each side needs before a difference can be told from noise.
const MinRuns = decision.MinRuns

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

// Edit is a difference between the two sides' files. It holds the Key, whom it is For, its values Before and After,
// whether it was Tried or WhyNot, its Risk, and any Refusal that Kafka would give.
type Edit = decision.Edit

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

// Apply returns the job's result with the verdict and the reasons of the decision.
func (c *Comparison) Apply(result reports.Result) reports.Result {
	return result.DecidedBy(c.Decision, c.Verdict(), c.Coded)
}

// Verdict is a pass for a go, and a failure for a no-go.
func (c *Comparison) Verdict() checker.Verdict {
	switch c.Decision {
	case decision.Go:
		return checker.Pass
	case decision.NoGo:
		return checker.Fail
	}
	return checker.Inconclusive
}
