package workloads

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// attempts follows one producer's requests on the wire. The error that franz-go gives a record describes
// only the last attempt, and it does not say which broker acknowledged.
type attempts struct {
	w *Workload

	mu         sync.Mutex
	unanswered int
	// lastUnsure is when the latest attempt that may have been appended was sent.
	lastUnsure time.Duration
	// batches holds, by partition, the acknowledged batches whose records have not yet reached brokerOf.
	batches [][]batchAck
	// current holds, by partition, the broker of the batch that brokerOf saw last.
	current []int32
}

// batchAck is the base offset of a batch, and the broker that acknowledged it.
type batchAck struct {
	offset int64
	broker int32
}

// watch counts a produce request as unanswered, and returns the function that reads its reply.
func (a *attempts) watch(broker int32, request kafkawire.Request) kafkawire.OnReply {
	if request.Key != kmsg.Produce || a.w.spec.Acks == "0" {
		return nil
	}
	sent := a.w.now()
	a.mu.Lock()
	a.unanswered++
	a.mu.Unlock()
	return func(reply []byte) bool {
		a.mu.Lock()
		defer a.mu.Unlock()
		a.unanswered--
		appendedNothing := a.readReply(broker, request, reply)
		if !appendedNothing {
			a.lastUnsure = max(a.lastUnsure, sent)
		}
		return true
	}
}

func (a *attempts) readReply(broker int32, request kafkawire.Request, reply []byte) (appendedNothing bool) {
	body, err := request.DecodeReply(reply)
	if err != nil {
		a.w.recordFailedAttempt(broker, "no reply")
		return false
	}
	appendedNothing = true
	for _, topic := range body.(*kmsg.ProduceResponse).Topics {
		for _, p := range topic.Partitions {
			err := kerr.ErrorForCode(p.ErrorCode)
			appendedNothing = appendedNothing && kafkawire.BeforeAppend(err)
			if err != nil {
				a.w.recordFailedAttempt(broker, errorName(err))
				continue
			}
			for int(p.Partition) >= len(a.batches) {
				a.batches = append(a.batches, nil)
				a.current = append(a.current, history.None)
			}
			a.batches[p.Partition] = append(a.batches[p.Partition], batchAck{p.BaseOffset, broker})
		}
	}
	return appendedNothing
}

// brokerOf returns the broker that acknowledged a record.
// It must be called for a partition's acknowledged records in the order of their promises.
func (a *attempts) brokerOf(partition int32, offset int64) int32 {
	a.mu.Lock()
	defer a.mu.Unlock()
	if int(partition) >= len(a.batches) {
		return history.None
	}
	for i, batch := range a.batches[partition] {
		if batch.offset == offset {
			a.current[partition] = batch.broker
			// The batches before it are from replies that franz-go discarded.
			a.batches[partition] = a.batches[partition][i+1:]
			break
		}
	}
	return a.current[partition]
}

// refused says whether a write that began at start and failed with err cannot be in any log.
func (a *attempts) refused(start time.Duration, err error) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.w.spec.inFlight() == 1 && kafkawire.BeforeAppend(err) && a.unanswered == 0 && a.lastUnsure < start
}

// errorName gives an error a short name, by which failures are counted.
func errorName(err error) string {
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return code.Message
	}
	switch {
	case errors.Is(err, kgo.ErrClientClosed), errors.Is(err, context.Canceled):
		return "client closed"
	case errors.Is(err, kgo.ErrRecordRetries):
		return "out of retries"
	case errors.Is(err, kgo.ErrRecordTimeout):
		return "delivery timeout"
	case errors.Is(err, kgo.ErrMaxBuffered):
		return "buffer full"
	default:
		return "client error"
	}
}
