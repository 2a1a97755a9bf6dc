package view

import (
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// followFromStopping has the codes of the doubts that any run has whose application stopped or never began.
var followFromStopping = []reason.Code{
	reason.NoWritesToJudge, reason.FinalReadIncomplete, reason.GroupNotJudged, reason.IDsNotMatched,
	reason.ExpectedAnomalyMissing,
}

// cutOutput splits a reason from the application's output that it quotes, if it does.
func cutOutput(why reason.Reason) (sentence, output string, quotes bool) {
	sentence, output, quotes = strings.Cut(why.Text, "; "+text.OutputHeading+text.OutputIndent)
	if !quotes {
		sentence, quotes = strings.CutSuffix(why.Text, "; "+text.NoOutput+".")
		output = "(" + text.NoOutput + ")"
	}
	return sentence + ".", strings.TrimSuffix(output, "."), quotes
}

// OutputEnding returns the last lines of an application that exited, never connected or wrote nothing.
func (r Run) OutputEnding() []string {
	for _, why := range r.Why {
		if _, output, quotes := cutOutput(why); quotes {
			return strings.Split(output, text.OutputIndent)
		}
	}
	return nil
}

// shownReasons puts first what stopped an application, without its output, and leaves out what only follows from
// that. result.json has every reason in full.
func (r Run) shownReasons() []reason.Reason {
	var stopped, others []reason.Reason
	for _, why := range r.Why {
		if sentence, _, quotes := cutOutput(why); quotes {
			stopped = append(stopped, reason.Reason{Code: why.Code, Text: sentence})
		} else if !slices.Contains(followFromStopping, why.Code) {
			others = append(others, why)
		}
	}
	if stopped == nil {
		return r.Why
	}
	return append(stopped[:1], others...)
}

// OutageMeaning says between what the run's outages are measured.
func (r Run) OutageMeaning() string {
	switch app := r.Application; {
	case app == nil || !app.Fed:
		return "between acknowledgements"
	case app.ReportsProcessed:
		return "between processed records"
	}
	return "between received records"
}

// RecoveryLine puts an application's outage beside the cluster's recovery from one fault.
// It is empty for any other workload, and if nothing was measured.
func (r Run) RecoveryLine(f Fault) string {
	if r.Application == nil {
		return ""
	}
	var parts []string
	if f.Failover != nil {
		parts = append(parts, "a new leader after "+text.Seconds(*f.Failover))
	}
	if f.FullISR != nil {
		parts = append(parts, "a full ISR "+text.Seconds(*f.FullISR)+" after the fault's end")
	}
	var sentences []string
	if len(parts) > 0 {
		sentences = append(sentences, "The cluster had "+strings.Join(parts, ", and ")+".")
	}
	if f.Outage != nil {
		outage := "The application's outage was " + text.Seconds(*f.Outage) + " " + r.OutageMeaning()
		if f.UntilHealed {
			outage += " (" + checkpoint.NotUntilHealed + ")"
		}
		sentences = append(sentences, outage+".")
	}
	return strings.Join(sentences, " ")
}

// RedeliveryLine is empty unless an application did some work twice.
func (r Run) RedeliveryLine() string {
	if r.Application == nil || r.Redeliveries == 0 {
		return ""
	}
	return "the application processed a record again " + text.Counted(r.Redeliveries, "time")
}
