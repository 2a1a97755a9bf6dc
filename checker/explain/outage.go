package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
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

// Outages tells the story of each gap in which writes failed or were kept waiting. In the others, the clients were idle.
func Outages(ctx context.Context, h *history.History, gaps []Gap) ([]Story, error) {
	if h.Run == nil || len(gaps) == 0 {
		return nil, nil
	}
	outages, err := meetClients(ctx, h, gaps)
	if err != nil {
		return nil, err
	}
	var stories []Story
	for _, o := range outages {
		if o.idle(h) {
			continue
		}
		if o.scene, err = newScene(h, o.Partition); err != nil {
			return nil, err
		}
		stories = append(stories, o.story())
	}
	return stories, nil
}

// transactional clients also wait between writes, for a transaction to end, so they are never known to be idle.
func transactional(h *history.History) bool {
	return h.Workload.Kind == "transaction" || h.Workload.Kind == "pipeline"
}

// outage is a gap, and what the clients met in it.
type outage struct {
	Gap
	*scene
	failed      int64
	longestWait time.Duration
	errors      map[string]int64
}

func (o *outage) idle(h *history.History) bool {
	return o.failed == 0 && o.longestWait < o.Length()/2 && !transactional(h)
}

func meetClients(ctx context.Context, h *history.History, gaps []Gap) ([]*outage, error) {
	var outages []*outage
	for _, gap := range gaps {
		outages = append(outages, &outage{Gap: gap, errors: map[string]int64{}})
	}
	return outages, h.Scan(ctx, history.Visitor{
		Send: func(s history.Send) {
			for _, o := range outages {
				if s.End <= o.From || s.Start >= o.To || s.Partition != o.Partition || s.Sentinel {
					continue
				}
				if o.longestWait = max(o.longestWait, min(s.End, o.To)-max(s.Start, o.From)); s.Outcome != history.Acked {
					o.failed++
					o.met(s.Error)
				}
			}
		},
		FailedAttempt: func(a history.FailedAttempt) {
			for _, o := range outages {
				if o.From < a.Time && a.Time <= o.To {
					o.met(a.Error)
				}
			}
		},
	})
}

func (o *outage) met(code string) {
	const maxCodes = 32
	if code != "" && (o.errors[code] > 0 || len(o.errors) < maxCodes) {
		o.errors[code]++
	}
}

func (o *outage) story() Story {
	story := Story{
		Kind: OutageKind, Partition: o.partition, Detail: o.detail(),
		Title: fmt.Sprintf("No write to %s was acknowledged for %s", o.partition, lasting(o.Length())),
	}
	faults := o.faultsDuring(o.From, o.To)
	o.tellFaults(&story, faults, o.To)
	o.tellChanges(&story, o.From, o.To)
	o.tellElections(&story, o.From, o.To+observerLag)
	if o.Open {
		story.tell(o.To, ClientStep, "The last write ended, still without an acknowledgement.", "")
	} else {
		story.tell(o.To, ClientStep, "Acknowledgements resumed.", "")
	}
	if len(faults) == 0 {
		story.lacks("No injected fault was in force then.")
	}
	if len(o.states) == 0 {
		story.lacks("The observer recorded no state of %s.", o.partition)
	}
	parts := o.parts()
	story.Why, story.Shares = o.why(parts), o.shares(parts)
	return story
}

func (o *outage) detail() string {
	const shown = 3
	text := fmt.Sprintf("From %s to %s.", lasting(o.From), lasting(o.To))
	if o.failed > 0 {
		text += " " + counted(o.failed, "write") + " ended without an acknowledgement."
	}
	codes := slices.SortedFunc(maps.Keys(o.errors), func(a, b string) int { return cmp.Or(cmp.Compare(o.errors[b], o.errors[a]), cmp.Compare(a, b)) })
	var met []string
	for _, code := range codes[:min(len(codes), shown)] {
		met = append(met, fmt.Sprintf("%s (%s)", clipped(code), counted(o.errors[code], "time")))
	}
	if len(met) > 0 {
		text += " Errors: " + listed(met) + "."
	}
	return text
}
