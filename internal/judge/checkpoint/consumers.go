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

// readTimes has the progress of the consumers in each partition that was written to.
type readTimes map[history.Partition]progress

type progress struct {
	// reads are the times at which a consumer got further than any had been.
	reads     []time.Duration
	lastWrite time.Duration
}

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
		own, furthest := progress{lastWrite: written}, int64(history.None)
		for _, r := range reads[p] {
			if r.offset > furthest {
				own.reads, furthest = append(own.reads, r.at), r.offset
			}
		}
		times[p] = own
	}
	return times, err
}

// longestWait is the longest time from a window's start on in which the consumers got nothing new. They count as
// stalled after a wait of usual. A stall counts in full even if the next fault began meanwhile, and isOver is false if
// it never ended, or if they had read nothing before the fault.
func (p progress) longestWait(w Window, usual time.Duration) (longest time.Duration, isOver bool) {
	if len(p.reads) == 0 || p.reads[0] > w.Start {
		return 0, false
	}
	times := append(slices.Clone(p.reads), p.lastWrite)
	for i, from := range p.reads {
		to := times[i+1]
		if w.Until-from <= usual {
			to = min(to, w.Until)
		}
		longest = max(longest, to-max(from, w.Start))
	}
	lastRead := p.reads[len(p.reads)-1]
	return longest, lastRead > w.Start && (lastRead > w.Until || p.lastWrite-lastRead <= usual)
}

// consumerRecovery is a step's consumer-recovery checkpoint. Consumers can read only what was written, so it depends
// on the step's checkpoint for the producers.
func (d drill) consumerRecovery(step history.DrillStep, producers Checkpoint) Checkpoint {
	c := Checkpoint{
		Name: ConsumerRecovery, Step: step.Name,
		Budget: text.InSeconds(step.ConsumerRecovery), Resolution: producers.Resolution,
	}
	if producers.Verdict == checker.NotMeasured {
		return c.unmeasured("The producers' recovery was not measured, and consumers can read only what was written.")
	}
	var all []Checkpoint
	for _, w := range d.windowsOf(step) {
		for _, partition := range slices.SortedFunc(maps.Keys(d.reads), history.Partition.Compare) {
			wait, isOver := d.reads[partition].longestWait(w, time.Second+d.writeInterval())
			judged := explainWait(c.timed(wait), partition, producers)
			if !isOver && judged.Verdict == checker.Pass {
				judged = c.unmeasured(fmt.Sprintf("%s was not read both before and after the fault.", partition))
			}
			all = append(all, judged)
		}
	}
	if all == nil {
		return c.unmeasured("No write was acknowledged.")
	}
	c = worstOf(all)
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
	} else {
		c.Cause = "There was nothing new to read until writes resumed; see " + producers.Title() + "."
	}
	return c
}
