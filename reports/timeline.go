package reports

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/measure"
)

// timeline is what the report's script draws. Times are in seconds.
type timeline struct {
	// From is when the workload started. The first view leaves out the start-up before it.
	From   float64         `json:"from"`
	To     float64         `json:"to"`
	Phases []span          `json:"phases"`
	Faults []span          `json:"faults"`
	Lost   []span          `json:"lost"`
	Lanes  []measure.Lane  `json:"lanes"`
	Series *measure.Series `json:"series"`
}

type span struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Label string  `json:"label"`
}

func newTimeline(h *history.History, result checker.Result, figures measure.Figures) *timeline {
	if figures.Series == nil {
		return nil
	}
	t := &timeline{To: figures.Seconds, Phases: []span{}, Faults: []span{}, Lost: []span{}, Lanes: append([]measure.Lane{}, figures.Lanes...), Series: figures.Series}
	for _, e := range h.Events {
		if e.Phase == "" {
			continue
		}
		if n := len(t.Phases); n > 0 {
			t.Phases[n-1].To = seconds(e.Time)
		}
		if t.Phases = append(t.Phases, span{seconds(e.Time), t.To, e.Phase}); e.Phase == "warm-up" {
			t.From = seconds(e.Time)
		}
	}
	for _, f := range h.Faults() {
		t.Faults = append(t.Faults, span{seconds(f.Start), cmp.Or(seconds(f.End), t.To), cmp.Or(f.Summary, f.Kind)})
	}
	for _, a := range result.Anomalies {
		if a.Kind == checker.LostWrite {
			for _, e := range a.Evidence {
				t.Lost = append(t.Lost, lostSpans(e, figures.Series.Origin)...)
			}
		}
	}
	return t
}

// lostSpans returns when the lost writes were acknowledged: range by range, if the ranges cover them all.
func lostSpans(e checker.Evidence, origin time.Duration) []span {
	var spans []span
	covered := int64(0)
	for _, r := range e.Ranges {
		label := text.Number(r.Count) + " lost from " + e.Partition.String()
		if r.FirstOffset != history.None {
			label += fmt.Sprintf(", offsets %d to %d", r.FirstOffset, r.LastOffset)
		}
		spans, covered = append(spans, span{seconds(r.FirstAck - origin), seconds(r.LastAck - origin), label}), covered+r.Count
	}
	if covered < e.Count {
		return []span{{seconds(e.FirstAck - origin), seconds(e.LastAck - origin), text.Number(e.Count) + " lost from " + e.Partition.String() + ", in many ranges"}}
	}
	return spans
}
