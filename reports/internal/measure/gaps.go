package measure

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
)

// ackTimes keeps each partition's first and last acknowledgement in each slice of time.
// Writes may therefore come in any order, and every gap that is longer than a slice is exact.
type ackTimes struct {
	slice      time.Duration
	partitions []partitionAcks
	// lastAccepted is when an application last took on a record.
	lastAccepted time.Duration
}

type partitionAcks struct {
	id     history.Partition
	slices []ackSpan
	// waits holds, for an application, the earliest start and the last end of the writes that ended in each slice.
	waits []ackSpan
	// lastEnd is when the last write ended, whatever its outcome.
	lastEnd time.Duration
}

type ackSpan struct{ first, last time.Duration }

// newAckTimes returns nil for a history without faults to measure against, or without acknowledgements.
func newAckTimes(h *history.History, e extent) *ackTimes {
	const maxSlices, budget = 8192, 1 << 21
	unacknowledged := h.Workload.Acks == "0" && progressOf(h) == acknowledgements
	if h.Run == nil || h.Untimed || unacknowledged || len(e.partitions) == 0 {
		return nil
	}
	count := time.Duration(min(max(budget/len(e.partitions), 16), maxSlices))
	a := &ackTimes{slice: e.to/count + 1, partitions: make([]partitionAcks, len(e.partitions))}
	for id, i := range e.partitions {
		a.partitions[i] = partitionAcks{id: id, slices: make([]ackSpan, count)}
	}
	return a
}

func (a *ackTimes) add(partition int, s history.Send) {
	if a == nil || s.End <= 0 {
		return
	}
	p := &a.partitions[partition]
	p.lastEnd = max(p.lastEnd, s.End)
	if s.Outcome == history.Acked {
		a.addProgress(partition, s.End)
	}
}

// addProgress notes an acknowledgement, or what stands for one in an application that consumes.
func (a *ackTimes) addProgress(partition int, at time.Duration) {
	if a == nil || at <= 0 {
		return
	}
	spans := a.partitions[partition].slices
	span := &spans[min(int(at/a.slice), len(spans)-1)]
	span.first = min(cmp.Or(span.first, at), at)
	span.last = max(span.last, at)
}

// gaps starts at each partition's first acknowledgement: the time before is start-up.
func (a *ackTimes) gaps() iter.Seq[explain.Gap] {
	return func(yield func(explain.Gap) bool) {
		for _, p := range a.partitions {
			var last time.Duration
			for _, span := range p.slices {
				if span.last == 0 {
					continue
				}
				if last != 0 && !yield(explain.Gap{Partition: p.id, From: last, To: span.first}) {
					return
				}
				last = span.last
			}
			open := explain.Gap{Partition: p.id, From: last, To: p.lastEnd, Open: true}
			if last != 0 && p.lastEnd > last && !yield(open) {
				return
			}
		}
	}
}

// addShares notes what one fault had to do with an outage. It notes nothing if the fault caused none of it.
func (r *Recovery) addShares(shares []explain.Share, fault int) {
	var own, others float64
	for _, share := range shares {
		if share.Fault == fault {
			own += share.Seconds
		} else if share.Fault != 0 {
			others += share.Seconds
		}
	}
	if own == 0 {
		return
	}
	r.UntilHealed = shares[len(shares)-1].UntilHealed
	if others > 0 {
		r.OutageShare = new(math.Round(own*1000) / 1000)
	}
}

// measure finds the longest gap of the run, and the longest within each fault's window.
func (a *ackTimes) measure(h *history.History, figures *Figures, windows []checkpoint.Window) {
	if a == nil {
		return
	}
	var longest explain.Gap
	worst, overlaps := make([]explain.Gap, len(windows)), make([]time.Duration, len(windows))
	gaps := a.gaps()
	if h.Workload.Application != nil {
		gaps = a.applicationGaps(h.Faults())
	}
	for gap := range gaps {
		if gap.Length() > longest.Length() {
			longest = gap
		}
		for i, w := range windows {
			if overlap := w.Overlap(gap); overlap > overlaps[i] {
				worst[i], overlaps[i] = gap, overlap
			}
		}
	}
	if longest.Length() == 0 {
		return
	}
	figures.Outage = new(text.InSeconds(longest.Length()))
	figures.Gaps = []explain.Gap{longest}
	for i, gap := range worst {
		if overlaps[i] == 0 {
			continue
		}
		figures.Recoveries[i].Outage = new(text.InSeconds(overlaps[i]))
		figures.Recoveries[i].addShares(explain.Shares(h, gap), windows[i].ID)
		if !slices.Contains(figures.Gaps, gap) {
			figures.Gaps = append(figures.Gaps, gap)
		}
	}
	slices.SortStableFunc(figures.Gaps, func(a, b explain.Gap) int { return cmp.Compare(b.Length(), a.Length()) })
}
