package measure

import (
	"cmp"
	"iter"
	"math"
	"time"

	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
)

// ackproof's own workloads write to every partition all the time, so any gap in one partition is an outage.
// An application may write slowly, or stay on one partition for long. This file finds the gaps that mean something.

// steadyPause is the longest pause of a partition that is in steady use.
const steadyPause = time.Second

// progress is the kind of operation whose absence is an outage.
type progress int

const (
	acknowledgements progress = iota
	finishedWork
	receivedRecords
)

func progressOf(h *history.History) progress {
	switch app := h.Workload.Application; {
	case app == nil || !app.Fed:
		return acknowledgements
	case app.ReportsProcessed:
		return finishedWork
	}
	return receivedRecords
}

func (t *tally) processed(p history.Processed) {
	if partition, written := t.partitions[p.Partition]; written && t.progress == finishedWork && len(p.Records) > 0 {
		t.acks.addProgress(partition, p.Time)
	}
}

// addFed notes that the application had a record to work on, so that a silence until the end is a gap.
func (a *ackTimes) addFed(partition int, s history.Send) {
	if a != nil && s.Outcome == history.Acked {
		p := &a.partitions[partition]
		p.lastEnd = max(p.lastEnd, s.End)
	}
}

// addAccepted does the same for an application that goes on accepting records while its client sends none.
func (a *ackTimes) addAccepted(accepted history.Accepted) {
	if a != nil {
		a.lastAccepted = max(a.lastAccepted, accepted.Time)
	}
}

// addWait notes how long a write was under way, whatever its outcome.
func (a *ackTimes) addWait(partition int, s history.Send) {
	if a == nil || s.End <= 0 {
		return
	}
	p := &a.partitions[partition]
	if p.waits == nil {
		p.waits = make([]ackSpan, len(p.slices))
	}
	wait := &p.waits[s.End/a.slice]
	start := max(s.Start, 1) // Zero stands for none.
	wait.first = min(cmp.Or(wait.first, start), start)
	wait.last = max(wait.last, s.End)
}

// applicationGaps yields the times in which the application got nowhere at all, and the gaps of single partitions.
// Unless it used every partition steadily, those count only while a write was waiting.
func (a *ackTimes) applicationGaps(faults []history.Fault) iter.Seq[explain.Gap] {
	return func(yield func(explain.Gap) bool) {
		gaps := a.silences()
		if a.steadyBefore(faults) {
			for gap := range a.gaps() {
				if !yield(gap) {
					return
				}
			}
		} else {
			for _, p := range a.partitions {
				gaps = append(gaps, p.waitingGaps()...)
			}
		}
		for _, gap := range gaps {
			if !yield(gap) {
				return
			}
		}
	}
}

// steadyBefore says that each partition that the application ever used was in steady use until the first fault.
func (a *ackTimes) steadyBefore(faults []history.Fault) bool {
	firstFault := time.Duration(math.MaxInt64)
	for _, f := range faults {
		firstFault = min(firstFault, f.Start)
	}
	for _, p := range a.partitions {
		var last time.Duration
		used := false
		for _, span := range p.slices {
			used = used || span.last != 0
			if span.last == 0 || span.first > firstFault {
				continue
			}
			if last != 0 && span.first-last > steadyPause {
				return false
			}
			last = span.last
		}
		if used && (last == 0 || firstFault-last > steadyPause) {
			return false
		}
	}
	return true
}

// silences returns the gaps that all partitions share. Each is named after the partition that was used last before it.
func (a *ackTimes) silences() []explain.Gap {
	var gaps []explain.Gap
	var last time.Duration
	var lastUsed history.Partition
	for i := range a.partitions[0].slices {
		gap := explain.Gap{Partition: lastUsed, From: last, To: math.MaxInt64}
		for _, p := range a.partitions {
			span := p.slices[i]
			if span.last == 0 {
				continue
			}
			gap.To = min(gap.To, span.first)
			if span.last > last {
				last, lastUsed = span.last, p.id
			}
		}
		if gap.From != 0 && gap.To != math.MaxInt64 {
			gaps = append(gaps, gap)
		}
	}
	end := a.lastAccepted
	for _, p := range a.partitions {
		end = max(end, p.lastEnd)
	}
	if last != 0 && end > last {
		gaps = append(gaps, explain.Gap{Partition: lastUsed, From: last, To: end, Open: true})
	}
	return gaps
}

// waitingGaps returns the parts of a partition's gaps in which writes were waiting, or failing one after another.
// It leaves out the shortest, which are the usual time of a request.
func (p partitionAcks) waitingGaps() []explain.Gap {
	const shortest = 100 * time.Millisecond
	var gaps []explain.Gap
	var lastAck time.Duration
	gap := explain.Gap{Partition: p.id}
	end := func(open bool) {
		gap.Open = open
		if gap.Length() >= shortest {
			gaps = append(gaps, gap)
		}
		gap.From, gap.To = 0, 0
	}
	for i, wait := range p.waits {
		if wait.last == 0 {
			continue
		}
		if wait.first > gap.To+steadyPause {
			end(true)
		}
		gap.From = max(lastAck, min(cmp.Or(gap.From, wait.first), wait.first))
		gap.To = wait.last
		if acks := p.slices[i]; acks.last != 0 {
			gap.To, lastAck = acks.first, acks.last
			end(false)
		}
	}
	end(true)
	return gaps
}
