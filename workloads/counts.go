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
	// Errors counts the failed attempts by Kafka's name for the error.
	Errors map[string]int64
	// AckedTo and PolledTo are one past the highest offset that was acknowledged, and that a consumer saw.
	AckedTo, PolledTo map[history.Partition]int64
	// Failure is why a client could not go on.
	Failure error
}

// counters keeps the Counts of running clients.
type counters struct {
	mu sync.Mutex
	Counts
	// ackedTo stands in for Counts.AckedTo, because searching a short list is faster on the producers' hot path.
	ackedTo []partitionEnd
}

type partitionEnd struct {
	partition history.Partition
	end       int64
}

// Counts returns the counts so far.
func (w *Workload) Counts() Counts {
	c := &w.counters
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := c.Counts
	counts.Errors = maps.Clone(c.Errors)
	counts.PolledTo = maps.Clone(c.PolledTo)
	counts.AckedTo = map[history.Partition]int64{}
	for _, acked := range c.ackedTo {
		counts.AckedTo[acked.partition] = acked.end
	}
	return counts
}

func (w *Workload) recordSend(send history.Send) {
	w.env.Recorder.Send(send)
	c := &w.counters
	c.mu.Lock()
	defer c.mu.Unlock()
	switch send.Outcome {
	case history.Refused:
		c.Refused++
	case history.Unknown:
		c.Unknown++
	case history.Acked:
		c.Acked++
		if c.Acked == 1 {
			c.FirstAck = send.End
		}
		for i := range c.ackedTo {
			if acked := &c.ackedTo[i]; acked.partition == send.Partition {
				acked.end = max(acked.end, send.Offset+1)
				return
			}
		}
		c.ackedTo = append(c.ackedTo, partitionEnd{send.Partition, send.Offset + 1})
	}
}

func (w *Workload) recordFailedAttempt(broker int32, errorName string) {
	w.env.Recorder.FailedAttempt(history.FailedAttempt{Time: w.now(), Broker: broker, Error: errorName})
	w.counters.mu.Lock()
	defer w.counters.mu.Unlock()
	if w.counters.Errors == nil {
		w.counters.Errors = map[string]int64{}
	}
	w.counters.Errors[errorName]++
}

func (w *Workload) recordPoll(poll history.Poll) {
	w.env.Recorder.Poll(poll)
	w.counters.mu.Lock()
	defer w.counters.mu.Unlock()
	if w.counters.PolledTo == nil {
		w.counters.PolledTo = map[history.Partition]int64{}
	}
	w.counters.PolledTo[poll.Partition] = max(w.counters.PolledTo[poll.Partition], nextOffset(poll))
}

func (w *Workload) recordProcessed(processed history.Processed) {
	w.env.Recorder.Processed(processed)
	w.counters.mu.Lock()
	defer w.counters.mu.Unlock()
	w.counters.Processed += int64(len(processed.Records))
}

// fail keeps the first error that stopped a client.
func (c *counters) fail(err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Failure == nil {
		c.Failure = err
	}
}

func (c *counters) consumersCaughtUp() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, acked := range c.ackedTo {
		if c.PolledTo[acked.partition] < acked.end {
			return false
		}
	}
	return true
}
