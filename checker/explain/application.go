package explain

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker/internal/library"
	"github.com/ackproof/ackproof/history"
)

// fed says that the run's outages are those of an application that consumes, and not gaps in acknowledgements.
func fed(h *history.History) bool {
	return h.Workload.Application != nil && h.Workload.Application.Fed
}

// waitsForISR says that the clients get nowhere until every in-sync replica has a record. That holds for any consumer.
func (o *outage) waitsForISR() bool { return o.Workload.Acks == "all" || fed(o.History) }

// outageWords are the sentences that depend on what an outage is the absence of.
type outageWords struct {
	// title is a format for the partition and the length.
	title            string
	resumed, unended string
	// next names what ends the outage.
	next string
}

func (o *outage) words() outageWords {
	const unended = "The last record was fed, and the application had still not resumed."
	switch app := o.Workload.Application; {
	case fed(o.History) && app.ReportsProcessed:
		return outageWords{
			"The application processed no record of %s for %s", "Processing resumed.", unended, "processed record",
		}
	case fed(o.History):
		return outageWords{
			"The application received no record of %s for %s", "Fetches resumed.", unended, "received record",
		}
	}
	return outageWords{
		"No write to %s was acknowledged for %s", "Acknowledgements resumed.",
		"The last write ended, still without an acknowledgement.", "acknowledgement",
	}
}

// faultInForce says that some fault overlaps a gap.
func faultInForce(h *history.History, gap Gap) bool {
	return slices.ContainsFunc(h.Faults(), func(f history.Fault) bool {
		return f.Start < gap.To && (f.End == 0 || f.End > gap.From)
	})
}

// applicationStopped explains an outage by a fault on the application itself.
func (o *outage) applicationStopped() string {
	for _, f := range o.faultsDuring(o.From, o.To) {
		if !f.Proven || !f.Has(history.KillsApplication, history.PausesApplication) {
			continue
		}
		stopped, continued := "killed", "started again"
		if f.Has(history.PausesApplication) {
			stopped, continued = "paused", "allowed to continue"
		}
		sentence := "The application was " + stopped + "."
		if !o.Open && f.End != 0 && f.End < o.To {
			sentence += " The next " + o.words().next + " came " + formatDuration(o.To-f.End) + " after it was " +
				continued + "."
		}
		return sentence
	}
	return ""
}

// requestTimeoutOf sets the client's request time-out, in the words of an application's first producer if there is one.
func (o *outage) requestTimeoutOf(timeout time.Duration) string {
	var producer history.Client
	for _, id := range slices.Sorted(maps.Keys(o.Clients)) {
		if c := o.Clients[id]; o.Workload.Application != nil && !c.Harness && c.Acks != "" {
			producer = c
			break
		}
	}
	key := library.NamesOf(producer).RequestTimeout
	if strings.HasSuffix(key, "ms") {
		return fmt.Sprintf("%s=%d", key, timeout.Milliseconds())
	}
	return fmt.Sprintf("%s to %d ms", key, timeout.Milliseconds())
}
