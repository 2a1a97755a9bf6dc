package checkpoint

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// readTimes has, for each partition, the times at which the consumers got further than any of them had been.
// If writes went on after the last of those, the time of the last write ends the list, so that the wait counts.
type readTimes map[history.Partition][]time.Duration

func findReadTimes(ctx context.Context, h *history.History) (readTimes, error) {
	if !slices.ContainsFunc(h.Run.Drill.Steps, func(step history.DrillStep) bool { return step.ConsumerRecovery > 0 }) {
		return nil, nil
	}
	type read struct {
		at     time.Duration
		offset int64
	}
	reads := map[history.Partition][]read{}
	lastWrite := map[history.Partition]time.Duration{}
	err := h.Scan(ctx, history.Visitor{
		Poll: func(p history.Poll) {
			if len(p.Records) > 0 {
				reads[p.Partition] = append(reads[p.Partition], read{p.End, p.Records[len(p.Records)-1].Offset})
			}
		},
		Send: func(s history.Send) {
			if s.Outcome == history.Acked && !s.Sentinel {
				lastWrite[s.Partition] = max(lastWrite[s.Partition], s.End)
			}
		},
	})
	times := readTimes{}
	for p, written := range lastWrite {
		slices.SortFunc(reads[p], func(a, b read) int { return cmp.Compare(a.at, b.at) })
		furthest := read{offset: history.None}
		for _, r := range reads[p] {
			if r.offset > furthest.offset {
				furthest = r
				times[p] = append(times[p], r.at)
			}
		}
		if written > furthest.at {
			times[p] = append(times[p], written)
		}
	}
	return times, err
}

// longestWait is the longest part of a window in which a partition gave the consumers nothing new.
// It is not known unless they read from every partition before the fault, and writes went on after its start.
func (r readTimes) longestWait(w Window) (longest time.Duration, partition history.Partition, known bool) {
	for _, p := range slices.SortedFunc(maps.Keys(r), history.Partition.Compare) {
		times := r[p]
		if times[0] > w.Start || times[len(times)-1] < w.Start {
			return 0, p, false
		}
		for i := 1; i < len(times); i++ {
			if wait := min(times[i], w.Until) - max(times[i-1], w.Start); wait > longest {
				longest, partition = wait, p
			}
		}
	}
	return longest, partition, len(r) > 0
}

// consumerRecovery is a step's consumer-recovery checkpoint. Consumers can read only what was written, so it depends
// on the step's checkpoint for the producers.
func (d drill) consumerRecovery(step history.DrillStep, producers Checkpoint) Checkpoint {
	c := Checkpoint{
		Name: ConsumerRecovery, Step: step.Name, Budget: Seconds(step.ConsumerRecovery), Resolution: producers.Resolution,
	}
	if producers.Verdict == checker.NotMeasured {
		return c.unmeasured("The producers' recovery was not measured, and consumers can read only what was written.")
	}
	var perFault []Checkpoint
	for _, w := range d.windowsOf(step) {
		wait, partition, known := d.reads.longestWait(w)
		if !known {
			return c.unmeasured("The consumers did not read every partition both before and after the fault.")
		}
		perFault = append(perFault, explainWait(c.timed(wait), partition, producers))
	}
	c = worstOf(perFault)
	if producers.UntilHealed && c.Verdict == checker.Pass {
		return c.leftOut("Writes resumed only when the fault was undone. Hold it for longer than this budget.")
	}
	c.UntilHealed = producers.UntilHealed
	return c
}

func explainWait(c Checkpoint, partition history.Partition, producers Checkpoint) Checkpoint {
	if !c.Notable() {
		return c
	}
	const sameOutage = 1.0 // Within this many seconds, the consumers only waited for the writes.
	if later := *c.Seconds - *producers.Seconds; later > sameOutage {
		c.Cause = fmt.Sprintf("The consumers got nothing new from %s for %s longer than writes were held up.",
			partition, text.Seconds(later))
		c.Fix = "A consumer notices a silent leader only when its fetch times out. Check its request.timeout.ms."
	} else {
		c.Cause = "There was nothing new to read until writes resumed; see " + producers.Title() + "."
	}
	return c
}
