package workloads

import (
	"maps"
	"sync"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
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
	// LastAcked has the value of the write with the highest acknowledged offset in each partition.
	LastAcked []int64
	// ServedBy counts the records that each broker gave the consumers. It is kept only if they have a rack.
	ServedBy map[int32]int64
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
	partition  history.Partition
	end, value int64
}

// Counts returns the counts so far.
func (w *Workload) Counts() Counts {
	c := &w.counters
	c.mu.Lock()
	defer c.mu.Unlock()
	counts := c.Counts
	counts.Errors = maps.Clone(c.Errors)
	counts.PolledTo = maps.Clone(c.PolledTo)
	counts.ServedBy = maps.Clone(c.ServedBy)
	counts.AckedTo = map[history.Partition]int64{}
	for _, acked := range c.ackedTo {
		counts.AckedTo[acked.partition] = acked.end
		counts.LastAcked = append(counts.LastAcked, acked.value)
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
		c.addAcked(1, send.End, partitionEnd{send.Partition, send.Offset + 1, send.Value})
	}
}

// addBatch counts one attempt of an application. One that may be retried is not yet unknown.
func (c *counters) addBatch(batch *capture.Produce) {
	c.mu.Lock()
	defer c.mu.Unlock()
	records := int64(len(batch.Digests))
	switch {
	case batch.Outcome == history.Acked:
		c.addAcked(records, batch.End, partitionEnd{batch.Partition, batch.Offset + records, history.None})
	case batch.Outcome == history.Refused:
		c.Refused += records
	case batch.Acks == "0":
		c.Unknown += records
	}
}

// addAcked needs mu to be held.
func (c *counters) addAcked(writes int64, at time.Duration, to partitionEnd) {
	if c.Acked == 0 {
		c.FirstAck = at
	}
	c.Acked += writes
	for i := range c.ackedTo {
		if acked := &c.ackedTo[i]; acked.partition == to.partition {
			if to.end > acked.end {
				*acked = to
			}
			return
		}
	}
	c.ackedTo = append(c.ackedTo, to)
}

func (w *Workload) recordFailedAttempt(broker int32, errorName string) {
	w.env.Recorder.FailedAttempt(history.FailedAttempt{
		Time: w.now(), Broker: broker, Error: errorName, Cluster: w.env.Cluster,
	})
	w.counters.mu.Lock()
	defer w.counters.mu.Unlock()
	if w.counters.Errors == nil {
		w.counters.Errors = map[string]int64{}
	}
	w.counters.Errors[errorName]++
}

func (w *Workload) recordPoll(poll history.Poll) {
	w.env.Recorder.Poll(poll)
	w.counters.addPolled(poll.Partition, nextOffset(poll))
}

func (c *counters) addPolled(p history.Partition, end int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.PolledTo == nil {
		c.PolledTo = map[history.Partition]int64{}
	}
	c.PolledTo[p] = max(c.PolledTo[p], end)
}

func (c *counters) addServed(broker int32, records int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ServedBy == nil {
		c.ServedBy = map[int32]int64{}
	}
	c.ServedBy[broker] += records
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
