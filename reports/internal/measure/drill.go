package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
)

// addGaps notes the gaps in a drill's window, and the partitions whose outage has no known length.
func (a *ackTimes) addGaps(w *checkpoint.Window) {
	if a == nil {
		return
	}
	longest := map[history.Partition]explain.Gap{}
	stuck := map[history.Partition]bool{}
	for gap := range a.gaps() {
		overlap := w.Overlap(gap)
		if overlap <= 0 {
			continue
		}
		// A shorter open gap is only the writes that were in flight when the workload ended.
		stuck[gap.Partition] = gap.Open && gap.Length() >= time.Second
		if gap.From < w.Start {
			w.Gaps = append(w.Gaps, gap)
		} else if overlap > w.Overlap(longest[gap.Partition]) {
			longest[gap.Partition] = gap
		}
	}
	for _, p := range a.partitions {
		if gap, found := longest[p.id]; found {
			w.Gaps = append(w.Gaps, gap)
		}
		if stuck[p.id] || !p.ackedAround(w.Fault) {
			w.Unwatched = append(w.Unwatched, p.id)
		}
	}
	slices.SortFunc(w.Unwatched, history.Partition.Compare)
}

// ackedAround reports whether the partition acknowledged a write both before a fault and after it.
func (p partitionAcks) ackedAround(f history.Fault) bool {
	var first, last time.Duration
	for _, span := range p.slices {
		first = cmp.Or(first, span.first)
		last = max(last, span.last)
	}
	return first != 0 && first <= f.Start && last > max(f.Start, f.End)
}
