package measure

import (
	"cmp"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
)

// Aftermath is what a drill's checkpoints need to know of one fault's window, beyond its Recovery.
type Aftermath struct {
	Until time.Duration
	// Gaps has, for each partition, the gap that was open when the fault started and the longest that began later.
	Gaps []explain.Gap
	// Unwatched are the partitions whose outage may be longer than their gaps show: they acknowledged
	// nothing before the fault, or nothing after it.
	Unwatched []history.Partition
}

// Within returns how much of a gap lies between a fault's start and the end of its window.
func (a Aftermath) Within(gap explain.Gap, start time.Duration) time.Duration {
	return min(gap.To, a.Until) - max(gap.From, start)
}

func (a *ackTimes) aftermath(w window) Aftermath {
	after := Aftermath{Until: w.until}
	if a == nil {
		return after
	}
	longest, stuck := map[history.Partition]explain.Gap{}, map[history.Partition]bool{}
	for gap := range a.gaps() {
		inside := after.Within(gap, w.Start)
		if inside <= 0 {
			continue
		}
		// A shorter open gap is only the writes that were in flight when the workload ended.
		stuck[gap.Partition] = gap.Open && gap.Length() >= time.Second
		if gap.From < w.Start {
			after.Gaps = append(after.Gaps, gap)
		} else if inside > after.Within(longest[gap.Partition], w.Start) {
			longest[gap.Partition] = gap
		}
	}
	for _, p := range a.partitions {
		if gap, found := longest[p.id]; found {
			after.Gaps = append(after.Gaps, gap)
		}
		var first, last time.Duration
		for _, span := range p.slices {
			first, last = cmp.Or(first, span.first), max(last, span.last)
		}
		if first == 0 || first > w.Start || last <= max(w.Start, w.End) || stuck[p.id] {
			after.Unwatched = append(after.Unwatched, p.id)
		}
	}
	slices.SortFunc(after.Unwatched, history.Partition.Compare)
	return after
}
