// Package compare reports, from the saved runs of two sides, whether a change is safe to make.
// The decision itself is made in internal/judge/decision, and reports/internal/comparison renders it.
package compare

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/atomicfile"
	"github.com/ackproof/ackproof/internal/judge/decision"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
	"github.com/ackproof/ackproof/reports/internal/comparison"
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

// Side is all the runs of one side. It holds their Kafka version, how many Runs there were and how many Passed,
// their Anomalies by kind, and the Files that gave the side a setting.
type Side decision.Side

// Figure is one measure of one scenario, on both sides.
type Figure struct {
	Scenario  string `json:"scenario"`
	Measure   string `json:"measure"`
	Unit      string `json:"unit"`
	Before    Spread `json:"before"`
	After     Spread `json:"after"`
	Regressed bool   `json:"regressed"`
}

// Spread is the Median, Min and Max of a measure over the Runs that have it.
type Spread decision.Spread

// Of returns nil for a result that is not a comparison's.
func Of(result reports.Result) (*Comparison, error) {
	runs, err := runsIn(result)
	if err != nil || len(runs) == 0 {
		return nil, err
	}
	c := decide(runs, reason.OrUncoded(result.Why, result.Reasons))
	c.LeftOut = result.LeftOut
	return c, nil
}

func decide(runs []decision.Run, doubts []reason.Reason) *Comparison {
	o := decision.Decide(runs, doubts)
	c := &Comparison{
		Version: 1, Decision: o.Decision, Why: reason.Texts(o.Why), Coded: o.Why, Started: o.Started,
		Before: Side(o.Before), After: Side(o.After), Changes: o.Changes, Edits: o.Edits,
	}
	for _, f := range o.Figures {
		figure := Figure{f.Scenario, f.Metric, f.Unit, Spread(f.Before), Spread(f.After), f.Regressed}
		c.Figures = append(c.Figures, figure)
	}
	return c
}

// page is made from the exported fields, since a caller may have changed them or decoded them from compare.json.
func (c *Comparison) page() comparison.Page {
	o := decision.Outcome{
		Decision: c.Decision, Started: c.Started,
		Before: decision.Side(c.Before), After: decision.Side(c.After), Changes: c.Changes, Edits: c.Edits,
	}
	for _, f := range c.Figures {
		o.Figures = append(o.Figures, decision.Figure{
			Scenario: f.Scenario, Metric: f.Measure, Unit: f.Unit,
			Before: decision.Spread(f.Before), After: decision.Spread(f.After), Regressed: f.Regressed,
		})
	}
	return comparison.Page{Outcome: o, Reasons: c.Why, LeftOut: c.LeftOut}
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

// Print writes the page for a terminal, with the decision last.
func (c *Comparison) Print(w io.Writer) { c.page().Print(w) }

// WriteMarkdown writes the page for a CI summary.
func (c *Comparison) WriteMarkdown(w io.Writer) error { return c.page().WriteMarkdown(w) }

const figuresFile, pageFile, markdownFile = "compare.json", "compare.html", "compare.md"

// Files are the names of all that Save writes.
func Files() []string { return []string{figuresFile, pageFile, markdownFile} }

// Save writes compare.html, compare.md and compare.json. With no comparison it does nothing.
func (c *Comparison) Save(dir string) error {
	if c == nil {
		return nil
	}
	var web, markdown bytes.Buffer
	figures, err := json.MarshalIndent(c, "", "  ")
	if err := errors.Join(err, c.page().WriteHTML(&web), c.WriteMarkdown(&markdown)); err != nil {
		return err
	}
	return errors.Join(
		atomicfile.Write(filepath.Join(dir, figuresFile), figures),
		atomicfile.Write(filepath.Join(dir, pageFile), web.Bytes()),
		atomicfile.Write(filepath.Join(dir, markdownFile), markdown.Bytes()),
	)
}
