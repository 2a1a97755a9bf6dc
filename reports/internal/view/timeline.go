package view

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/measure"
)

// Timeline is what the script of report.html draws. Times are in seconds.
type Timeline struct {
	// From is when the workload started. The first view leaves out the start-up before it.
	From   float64         `json:"from"`
	To     float64         `json:"to"`
	Phases []Span          `json:"phases"`
	Faults []Span          `json:"faults"`
	Lost   []Span          `json:"lost"`
	Lanes  []measure.Lane  `json:"lanes"`
	Series *measure.Series `json:"series"`
}

// Span is a labelled period of a timeline.
type Span struct {
	From  float64 `json:"from"`
	To    float64 `json:"to"`
	Label string  `json:"label"`
}

// NewTimeline returns nil for a history that has no clock or no writes.
func NewTimeline(h *history.History, result checker.Result, figures measure.Figures) *Timeline {
	if figures.Series == nil {
		return nil
	}
	// The script needs empty lists, and would fail on null.
	t := &Timeline{To: figures.Seconds, Series: figures.Series, Phases: []Span{}, Faults: []Span{}, Lost: []Span{}}
	t.Lanes = append([]measure.Lane{}, figures.Lanes...)
	for _, e := range h.Events {
		if e.Phase != "" {
			t.startPhase(e.Phase, text.InSeconds(e.Time))
		}
	}
	for _, f := range h.Faults() {
		end := cmp.Or(text.InSeconds(f.End), t.To)
		t.Faults = append(t.Faults, Span{text.InSeconds(f.Start), end, cmp.Or(f.Summary, f.Kind)})
	}
	for _, a := range result.Anomalies {
		if a.Kind == checker.LostWrite {
			for _, evidence := range a.Evidence {
				t.Lost = append(t.Lost, lostSpans(evidence, figures.Series.Origin)...)
			}
		}
	}
	return t
}

func (t *Timeline) startPhase(name string, at float64) {
	if n := len(t.Phases); n > 0 {
		t.Phases[n-1].To = at
	}
	t.Phases = append(t.Phases, Span{at, t.To, name})
	if name == "warm-up" {
		t.From = at
	}
}

// lostSpans returns when the lost writes were acknowledged. It has a span for each range if those cover them all.
func lostSpans(e checker.Evidence, origin time.Duration) []Span {
	since := func(at time.Duration) float64 { return text.InSeconds(at - origin) }
	lost := func(count int64) string { return text.Number(count) + " lost from " + e.Partition.String() }
	var spans []Span
	var covered int64
	for _, r := range e.Ranges {
		label := lost(r.Count)
		if r.FirstOffset != history.None {
			label += fmt.Sprintf(", offsets %d to %d", r.FirstOffset, r.LastOffset)
		}
		spans = append(spans, Span{since(r.FirstAck), since(r.LastAck), label})
		covered += r.Count
	}
	if covered < e.Count {
		return []Span{{since(e.FirstAck), since(e.LastAck), lost(e.Count) + ", in many ranges"}}
	}
	return spans
}
