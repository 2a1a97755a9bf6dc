package view

import (
	"strings"

	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
)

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
