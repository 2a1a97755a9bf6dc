package workloads

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// sentinelValues keeps sentinels clear of whatever values a user's command chose.
const sentinelValues = 1 << 62

// FinalRead writes an acks=all sentinel to each partition, and reads the log up to it with a fresh client.
// It returns the sentinels' offsets. It gives up when the cluster has made no progress for patience.
// The workload must be drained and the cluster healed.
func (w *Workload) FinalRead(ctx context.Context, partitions []history.Partition, patience time.Duration) (map[history.Partition]int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no progress for %s", patience)) })
	defer stalled.Stop()
	r := finalReader{Workload: w, id: w.ids.Add(1), progress: func() { stalled.Reset(patience) }}
	client, err := kgo.NewClient(append(w.options(ctx, r.id, nil), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()),
		kgo.ConsumeResetOffset(fromStart()), kgo.FetchMaxPartitionBytes(8<<20))...)
	if err != nil {
		return nil, err
	}
	r.client = client
	defer context.AfterFunc(ctx, client.Close)() // an idempotent write ignores its context
	defer client.Close()

	sentinels, err := r.writeSentinels(ctx, partitions)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("a sentinel was not acknowledged: %w", err), context.Cause(ctx))
	}
	readable, err := r.awaitStable(ctx, sentinels)
	if err == nil {
		err = r.read(ctx, readable)
	}
	if err == nil && w.group != nil {
		err = w.group.readFinalOffsets(ctx, client, partitions)
	}
	return sentinels, err
}

type finalReader struct {
	*Workload
	id       int64
	client   *kgo.Client
	progress func()
}

func (r finalReader) writeSentinels(ctx context.Context, partitions []history.Partition) (map[history.Partition]int64, error) {
	offsets, ended := map[history.Partition]int64{}, make(chan error, len(partitions))
	for i, p := range partitions {
		send := history.Send{
			Client: r.id, Partition: p, Value: sentinelValues | valueFor(r.id, int64(i)), Start: r.now(),
			Offset: history.None, Txn: history.None, Broker: history.None, Sentinel: true,
		}
		payload := make([]byte, valueEnd)
		stamp(payload, send.Value)
		r.client.Produce(ctx, &kgo.Record{Topic: p.Topic, Partition: p.Index, Key: payload, Value: payload}, func(record *kgo.Record, err error) {
			if send.End = r.now(); err == nil {
				send.Outcome, send.Offset, offsets[p] = history.Acked, record.Offset, record.Offset
			}
			r.env.Recorder.Send(send)
			ended <- err
		})
	}
	var err error
	for range partitions {
		if failed := <-ended; err == nil {
			err = failed
		}
	}
	return offsets, err
}

// awaitStable returns the partitions whose sentinel a read-committed consumer can reach. It waits for open
// transactions until they are overdue, and records the bounds from which the checker tells one that hangs.
func (r finalReader) awaitStable(ctx context.Context, sentinels map[history.Partition]int64) (map[history.Partition]int64, error) {
	readable, waiting := map[history.Partition]int64{}, map[history.Partition]history.Bounds{}
	for p := range sentinels {
		waiting[p] = history.Bounds{LastStable: history.None}
	}
	for {
		var trouble error
		for p, before := range waiting {
			bounds, err := r.bounds(ctx, p)
			if err != nil {
				trouble = fmt.Errorf("%s: %w", p, err)
				continue
			}
			if bounds.LastStable == before.LastStable {
				bounds.Since = before.Since
			}
			waiting[p] = bounds
			stable := bounds.LastStable > sentinels[p]
			if stable {
				readable[p] = sentinels[p]
			}
			if stable || bounds.Time-bounds.Since >= r.transactionDeadline() {
				r.env.Recorder.Bounds(bounds)
				delete(waiting, p)
			}
		}
		if trouble == nil {
			r.progress()
		}
		if len(waiting) == 0 {
			return readable, nil
		}
		if !clock.Sleep(ctx, backoff/2) {
			return nil, errors.Join(context.Cause(ctx), trouble)
		}
	}
}

func (r finalReader) bounds(ctx context.Context, p history.Partition) (history.Bounds, error) {
	const earliest, latest, uncommitted, committed = -2, -1, 0, 1
	var failed error
	ask := func(timestamp int64, isolation int8) int64 {
		request := kmsg.NewPtrListOffsetsRequest()
		request.IsolationLevel = isolation
		request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{
			{Partition: p.Index, CurrentLeaderEpoch: history.None, Timestamp: timestamp},
		}}}
		reply, err := request.RequestWith(ctx, r.client)
		if err != nil || len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
			failed = errors.Join(errors.New("its offsets could not be listed"), err)
			return history.None
		}
		failed = errors.Join(failed, kerr.ErrorForCode(reply.Topics[0].Partitions[0].ErrorCode))
		return reply.Topics[0].Partitions[0].Offset
	}
	// The high watermark is asked for first, so that it cannot be ahead only because it was asked later.
	bounds := history.Bounds{Partition: p, LogStart: ask(earliest, uncommitted), HighWatermark: ask(latest, uncommitted), LastStable: ask(latest, committed)}
	bounds.Time = r.now()
	bounds.Since = bounds.Time
	return bounds, failed
}

// read takes the partitions that it has finished out of sentinels.
func (r finalReader) read(ctx context.Context, sentinels map[history.Partition]int64) error {
	for p := range sentinels {
		r.client.AddConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {p.Index: fromStart()}})
	}
	counts := map[history.Partition]int64{}
	for len(sentinels) > 0 {
		fetches := r.client.PollFetches(ctx)
		if err := errors.Join(context.Cause(ctx), fetches.Err()); err != nil {
			return fmt.Errorf("%d partitions were not read to the end: %w", len(sentinels), err)
		}
		r.progress()
		fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
			p := history.Partition{Topic: fetched.Topic, Index: fetched.Partition}
			sentinel, reading := sentinels[p]
			if !reading {
				return
			}
			last := slices.IndexFunc(fetched.Records, func(record *kgo.Record) bool { return record.Offset >= sentinel })
			if last >= 0 {
				fetched.Records = fetched.Records[:last+1]
			}
			records := r.decode(p, fetched.Records)
			r.env.Recorder.Final(history.Final{Partition: p, Records: records})
			if counts[p] += int64(len(records)); last >= 0 {
				r.env.Recorder.FinalEnd(history.FinalEnd{Partition: p, Count: counts[p]})
				delete(sentinels, p)
			}
		})
	}
	return nil
}
