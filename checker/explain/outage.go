package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/workloadkind"
)

// Gap is a time in which one partition acknowledged nothing.
type Gap struct {
	Partition history.Partition
	From, To  time.Duration
	// Open says that no acknowledgement followed: To is when the last write ended without one.
	Open bool
}

// Length is the time from From to To.
func (g Gap) Length() time.Duration { return g.To - g.From }

// Outages tells the story of each gap in which writes failed or were kept waiting.
// In the other gaps, the clients were idle.
func Outages(ctx context.Context, h *history.History, gaps []Gap) ([]Story, error) {
	if h.Run == nil || len(gaps) == 0 {
		return nil, nil
	}
	outages, err := readOutages(ctx, h, gaps)
	if err != nil {
		return nil, err
	}
	var stories []Story
	for _, o := range outages {
		if o.idle(h) {
			continue
		}
		o.timeline, err = newTimeline(h, o.Partition)
		if err != nil {
			return nil, err
		}
		stories = append(stories, o.story())
	}
	return stories, nil
}

func transactional(h *history.History) bool {
	return h.Workload.Kind == workloadkind.Transaction || h.Workload.Kind == workloadkind.Pipeline
}

// outage is a gap, with the failures and delays that the clients saw in it.
type outage struct {
	Gap
	*timeline
	failed      int64
	longestWait time.Duration
	errors      map[string]int64
}

// idle says that the clients had nothing to write. Transactional clients also wait between writes, for a
// transaction to end, so they are never known to be idle.
func (o *outage) idle(h *history.History) bool {
	// What an application holds back while it is blocked never shows on the wire.
	if h.Workload.Application != nil && faultInForce(h, o.Gap) {
		return false
	}
	return o.failed == 0 && o.longestWait < o.Length()/2 && !transactional(h)
}

// readOutages reads what the clients saw in each gap. The outages have no timeline yet.
func readOutages(ctx context.Context, h *history.History, gaps []Gap) ([]*outage, error) {
	var outages []*outage
	for _, gap := range gaps {
		outages = append(outages, &outage{Gap: gap, errors: map[string]int64{}})
	}
	return outages, h.Scan(ctx, history.Visitor{
		Send: func(s history.Send) {
			if h.Clients[s.Client].Harness {
				return
			}
			for _, o := range outages {
				if s.End <= o.From || s.Start >= o.To || s.Partition != o.Partition || s.Sentinel {
					continue
				}
				waited := min(s.End, o.To) - max(s.Start, o.From)
				o.longestWait = max(o.longestWait, waited)
				if s.Outcome != history.Acked {
					o.failed++
					o.countError(s.Error)
				}
			}
		},
		FailedAttempt: func(a history.FailedAttempt) {
			for _, o := range outages {
				if o.From < a.Time && a.Time <= o.To {
					o.countError(a.Error)
				}
			}
		},
	})
}

func (o *outage) countError(code string) {
	const maxCodes = 32
	if code != "" && (o.errors[code] > 0 || len(o.errors) < maxCodes) {
		o.errors[code]++
	}
}

func (o *outage) story() Story {
	story := Story{
		Kind: OutageKind, Partition: o.partition, Detail: o.detail(),
		Title: fmt.Sprintf(o.words().title, o.partition, formatDuration(o.Length())),
	}
	faults := o.faultsDuring(o.From, o.To)
	o.describeFaults(&story, faults, o.To)
	o.describeChanges(&story, o.From, o.To)
	o.describeElections(&story, o.From, o.To+observerLag)
	if o.Open {
		story.addStep(o.To, ClientStep, o.words().unended, "")
	} else {
		story.addStep(o.To, ClientStep, o.words().resumed, "")
	}
	if len(faults) == 0 {
		story.addMissing("No injected fault was in force then.")
	}
	if len(o.states) == 0 {
		story.addMissing("The observer recorded no state of %s.", o.partition)
	}
	parts := o.parts()
	story.Why = o.why(parts)
	story.Shares = o.shares(parts)
	return story
}

func (o *outage) detail() string {
	const shown = 3
	text := fmt.Sprintf("From %s to %s.", formatDuration(o.From), formatDuration(o.To))
	if o.failed > 0 {
		text += " " + counted(o.failed, "write") + " ended without an acknowledgement."
	}
	codes := slices.SortedFunc(maps.Keys(o.errors), func(a, b string) int {
		return cmp.Or(cmp.Compare(o.errors[b], o.errors[a]), cmp.Compare(a, b))
	})
	var commonest []string
	for _, code := range codes[:min(len(codes), shown)] {
		commonest = append(commonest, fmt.Sprintf("%s (%s)", clipped(code), counted(o.errors[code], "time")))
	}
	if len(commonest) > 0 {
		text += " Errors: " + listed(commonest) + "."
	}
	return text
}
