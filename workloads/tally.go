package workloads

import (
	"maps"
	"sync"
	"time"

	"github.com/ackproof/ackproof/history"
)

// Counts is how far a workload has come. It is for progress and for steps that wait; verdicts use the history.
type Counts struct {
	Acked, Refused, Unknown int64
	Processed               int64
	FirstAck                time.Duration
	Errors                  map[string]int64 // failed attempts, by Kafka's name for the error
	// AckedTo and PolledTo are one past the highest offset that was acknowledged, and that a consumer saw.
	AckedTo, PolledTo map[history.Partition]int64
	// Failure is why a client could not go on.
	Failure error
}

type tally struct {
	mu sync.Mutex
	Counts
	ackedTo []partitionEnd // searched, not hashed: this is the producers' hot path
}

type partitionEnd struct {
	partition history.Partition
	end       int64
}

// Counts returns the counts so far.
func (w *Workload) Counts() Counts {
	t := &w.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	counts := t.Counts
	counts.Errors, counts.PolledTo, counts.AckedTo = maps.Clone(t.Errors), maps.Clone(t.PolledTo), map[history.Partition]int64{}
	for _, acked := range t.ackedTo {
		counts.AckedTo[acked.partition] = acked.end
	}
	return counts
}

func (w *Workload) recordSend(send history.Send) {
	w.env.Recorder.Send(send)
	t := &w.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	switch send.Outcome {
	case history.Refused:
		t.Refused++
	case history.Unknown:
		t.Unknown++
	case history.Acked:
		if t.Acked++; t.Acked == 1 {
			t.FirstAck = send.End
		}
		for i := range t.ackedTo {
			if acked := &t.ackedTo[i]; acked.partition == send.Partition {
				acked.end = max(acked.end, send.Offset+1)
				return
			}
		}
		t.ackedTo = append(t.ackedTo, partitionEnd{send.Partition, send.Offset + 1})
	}
}

func (w *Workload) recordFailedAttempt(broker int32, reason string) {
	w.env.Recorder.FailedAttempt(history.FailedAttempt{Time: w.now(), Broker: broker, Error: reason})
	w.tally.mu.Lock()
	defer w.tally.mu.Unlock()
	if w.tally.Errors == nil {
		w.tally.Errors = map[string]int64{}
	}
	w.tally.Errors[reason]++
}

func (w *Workload) recordPoll(poll history.Poll) {
	w.env.Recorder.Poll(poll)
	w.tally.mu.Lock()
	defer w.tally.mu.Unlock()
	if w.tally.PolledTo == nil {
		w.tally.PolledTo = map[history.Partition]int64{}
	}
	w.tally.PolledTo[poll.Partition] = max(w.tally.PolledTo[poll.Partition], poll.Records[len(poll.Records)-1].Offset+1)
}

func (w *Workload) recordProcessed(processed history.Processed) {
	w.env.Recorder.Processed(processed)
	w.tally.mu.Lock()
	defer w.tally.mu.Unlock()
	w.tally.Processed += int64(len(processed.Records))
}

func (t *tally) fail(err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.Failure == nil {
		t.Failure = err
	}
}

func (t *tally) readersCaughtUp() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, acked := range t.ackedTo {
		if t.PolledTo[acked.partition] < acked.end {
			return false
		}
	}
	return true
}
