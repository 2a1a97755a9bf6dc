package explain

import (
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
)

// pause is a time in which the harness itself did not run. Its clients and its observer stood still, so that time
// says nothing about Kafka or about a fault.
type pause struct{ from, to time.Duration }

func pausesOf(h *history.History) []pause {
	var pauses []pause
	for _, e := range h.Events {
		length := e.Paused
		if strings.HasPrefix(e.Doubt, history.Starved) {
			// Every release records a long pause as a doubt that ends with its length.
			length, _ = time.ParseDuration(e.Doubt[strings.LastIndex(e.Doubt, " ")+1:])
		}
		if length > 0 {
			pauses = append(pauses, pause{from: e.Time - length, to: e.Time})
		}
	}
	return pauses
}

func (p pause) overlap(from, to time.Duration) time.Duration {
	return max(min(p.to, to)-max(p.from, from), 0)
}

// timePaused returns how long the harness did not run between two times.
func (tl *timeline) timePaused(from, to time.Duration) time.Duration {
	var total time.Duration
	for _, p := range tl.pauses {
		total += p.overlap(from, to)
	}
	// A recorded length is rounded, and counts a laptop's sleep, so pauses can seem to overlap.
	return min(total, to-from)
}

// mostlyPaused says that the harness saw too little of the outage to blame any of it on a fault.
func (o *outage) mostlyPaused() bool {
	return 2*o.timePaused(o.From, o.To) > o.Length()
}

// pauseSentence is "" if the harness ran all through the outage.
func (o *outage) pauseSentence() string {
	paused := o.timePaused(o.From, o.To)
	if paused == 0 {
		return ""
	}
	return "For " + formatDuration(paused) + " of this time the harness itself did not run, " +
		"so its clients stood still. " +
		"That time is not due to any fault."
}
