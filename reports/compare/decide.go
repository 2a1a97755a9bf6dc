package compare

import (
	"cmp"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge/decision"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
)

// Of returns nil for a result that is not a comparison's.
func Of(result reports.Result) (*Comparison, error) {
	samples, err := samplesOf(result)
	if err != nil || len(samples) == 0 {
		return nil, err
	}
	c := decide(samples, reason.OrUncoded(result.Why, result.Reasons))
	c.LeftOut = result.LeftOut
	return c, nil
}

func decide(samples []sample, doubts []reason.Reason) *Comparison {
	c := &Comparison{Version: 1}
	c.Before.Anomalies, c.After.Anomalies = map[string]int64{}, map[string]int64{}
	var runs []decision.Run
	for _, s := range samples {
		c.addRun(s)
		runs = append(runs, s.decisionRun())
	}
	outcome := decision.Decide(runs, doubts)
	c.Decision, c.Changes, c.Edits = outcome.Decision, outcome.Changes, outcome.Edits
	c.Coded, c.Why = outcome.Why, reason.Texts(outcome.Why)
	for _, f := range outcome.Figures {
		figure := Figure{f.Scenario, f.Metric, f.Unit, Spread(f.Before), Spread(f.After), f.Regressed}
		c.Figures = append(c.Figures, figure)
	}
	return c
}

func (c *Comparison) addRun(s sample) {
	if s.side == decision.Before {
		c.Before.add(s)
	} else {
		c.After.add(s)
	}
	if c.Started.IsZero() || !s.Started.IsZero() && s.Started.Before(c.Started) {
		c.Started = s.Started
	}
}

func (side *Side) add(s sample) {
	side.Kafka = cmp.Or(side.Kafka, s.Kafka)
	side.Runs++
	if s.Verdict == checker.Pass {
		side.Passed++
	}
	for _, setting := range s.settings {
		if setting.File != "" && !slices.Contains(side.Files, setting.File) {
			side.Files = append(side.Files, setting.File)
		}
	}
	for kind, count := range s.Anomalies {
		side.Anomalies[kind] += count
	}
}
