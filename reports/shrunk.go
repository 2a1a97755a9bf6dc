package reports

import (
	"fmt"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/text"
)

// Shrunk is what cutting a failing scenario down adds to the Result of the runs that measured its rate.
type Shrunk struct {
	Anomaly string `json:"anomaly"`
	// File is the scenario. Save makes it relative to the output directory.
	File         string `json:"file"`
	FaultsBefore int    `json:"faults_before"`
	Faults       int    `json:"faults"`
	StepsBefore  int    `json:"steps_before"`
	Steps        int    `json:"steps"`
	Trials       int    `json:"trials"`
	// Minimal says that each smaller candidate was tried before the budget ended.
	Minimal bool `json:"minimal"`
	// Reproduced is how many of Runs showed the anomaly.
	Reproduced int `json:"reproduced"`
	Runs       int `json:"runs"`
}

// Sentence gives the figures in words.
func (s Shrunk) Sentence() string {
	words := fmt.Sprintf("Cut from %s in %s to %d in %d. It showed %s in %d of %s.",
		text.Counted(s.FaultsBefore, "fault"), text.Counted(s.StepsBefore, "step"), s.Faults, s.Steps,
		s.Anomaly, s.Reproduced, text.Counted(s.Runs, "run"))
	if !s.Minimal {
		words += " The search was cut short, so fewer steps may do."
	}
	return words
}

// Shrank is the result of a shrink. Like a control, it passes when the anomaly appears.
func (r Result) Shrank(s Shrunk) Result {
	r.Shrunk, r.Verdict = &s, checker.Pass
	if s.Reproduced == 0 {
		r.Verdict = checker.Inconclusive
	}
	return r
}
