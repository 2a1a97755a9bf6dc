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
// A compacted topic is compacted first. It returns the sentinels' offsets.
// It gives up when the cluster has made no progress for patience.
// The workload must be drained and the cluster healed.
func (w *Workload) FinalRead(ctx context.Context, partitions []history.Partition, patience time.Duration) (map[history.Partition]int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no progress for %s", patience)) })
	defer stalled.Stop()
	r := finalReader{Workload: w, id: w.ids.Add(1), progress: func() { stalled.Reset(patience) }}
	client, err := kgo.NewClient(append(w.options(ctx, r.id, nil), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0), kgo.ProducerBatchCompression(kgo.NoCompression()))...)
	if err != nil {
		return nil, err
	}
	r.client = client
	defer context.AfterFunc(ctx, client.Close)() // an idempotent write ignores its context
	defer client.Close()

	r.compact(ctx, partitions, patience)
	sentinels, err := r.writeSentinels(ctx, partitions)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("a sentinel was not acknowledged: %w", err), context.Cause(ctx))
	}
	stable, hanging, err := r.awaitStable(ctx, sentinels)
	if err == nil {
		err = r.read(ctx, stable, readCommitted)
	}
	if err == nil {
		err = r.read(ctx, hanging, readByMarkers)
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

// lastOffsets says how far each partition is to be read.
type lastOffsets = map[history.Partition]int64

// awaitStable sorts the partitions into those whose sentinel a read-committed consumer can reach, and the others.
// It waits for open transactions until they are overdue, and records the bounds from which the checker tells one that hangs.
func (r finalReader) awaitStable(ctx context.Context, sentinels lastOffsets) (stable, hanging lastOffsets, err error) {
	stable, hanging = lastOffsets{}, lastOffsets{}
	waiting := map[history.Partition]history.Bounds{}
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
			switch {
			case bounds.LastStable > sentinels[p]:
				stable[p] = sentinels[p]
			case bounds.Time-bounds.Since >= r.transactionDeadline():
				// A marker that decides an earlier record may lie after the sentinel.
				hanging[p] = max(sentinels[p], bounds.HighWatermark-1)
			default:
				continue
			}
			r.env.Recorder.Bounds(bounds)
			delete(waiting, p)
		}
		if trouble == nil {
			r.progress()
		}
		if len(waiting) == 0 {
			return stable, hanging, nil
		}
		if !clock.Sleep(ctx, backoff/2) {
			return nil, nil, errors.Join(context.Cause(ctx), trouble)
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

// awaitBounds asks until it is answered, since a partition's leader may be changing.
func (r finalReader) awaitBounds(ctx context.Context, p history.Partition) (history.Bounds, error) {
	for {
		bounds, err := r.bounds(ctx, p)
		if err == nil {
			return bounds, nil
		}
		if !clock.Sleep(ctx, backoff) {
			return bounds, errors.Join(context.Cause(ctx), fmt.Errorf("%s: %w", p, err))
		}
	}
}

// readMode is how a read leaves out aborted records.
type readMode int

const (
	readCommitted readMode = iota
	// readByMarkers gets past a hanging transaction. It reads uncommitted, and applies the markers itself.
	readByMarkers
)

// read records each partition from its start to its last offset.
func (r finalReader) read(ctx context.Context, ends lastOffsets, mode readMode) error {
	if len(ends) == 0 {
		return nil
	}
	// If retention overtakes the read, it goes on from the log start. The client reports a truncation as an error.
	start := kgo.NewOffset().AtStart()
	options := append(r.options(ctx, r.id, nil), kgo.ConsumeResetOffset(start), kgo.FetchMaxPartitionBytes(8<<20))
	if mode == readByMarkers {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadUncommitted()), kgo.KeepControlRecords())
	}
	consumer, err := kgo.NewClient(options...)
	if err != nil {
		return err
	}
	defer consumer.Close()
	reads := map[history.Partition]*partitionRead{}
	for p, last := range ends {
		reads[p] = &partitionRead{partition: p, last: last, mode: mode, open: openTransactions{}}
		consumer.AddConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {p.Index: start}})
	}
	for len(reads) > 0 {
		fetches := consumer.PollFetches(ctx)
		err := errors.Join(context.Cause(ctx), fetches.Err())
		fetches.EachPartition(func(fetched kgo.FetchTopicPartition) {
			p := history.Partition{Topic: fetched.Topic, Index: fetched.Partition}
			if read := reads[p]; err == nil && read != nil && r.take(read, fetched.Records) {
				err = r.finish(ctx, read)
				delete(reads, p)
			}
		})
		if err != nil {
			return fmt.Errorf("not every partition was read to the end: %w", err)
		}
		r.progress()
	}
	return nil
}

// partitionRead is the state of one partition's final read.
type partitionRead struct {
	partition history.Partition
	last      int64
	mode      readMode
	open      openTransactions
	count     int64
}

// take records what was fetched, and says whether that reached the end.
func (r finalReader) take(read *partitionRead, fetched []*kgo.Record) (done bool) {
	last := slices.IndexFunc(fetched, func(record *kgo.Record) bool { return record.Offset >= read.last })
	done = last >= 0
	if done {
		fetched = fetched[:last+1]
	}
	if read.mode == readByMarkers {
		fetched = read.open.decide(fetched)
	}
	if done {
		fetched = append(fetched, read.open.undecided()...)
	}
	records := r.decode(read.partition, slices.DeleteFunc(fetched, isProbe))
	r.env.Recorder.Final(history.Final{Partition: read.partition, Records: records})
	read.count += int64(len(records))
	return done
}

// finish takes the bounds again, since retention may have moved the log start during the read.
// They are recorded first, so that no history has the end of the read without them.
func (r finalReader) finish(ctx context.Context, read *partitionRead) error {
	bounds, err := r.awaitBounds(ctx, read.partition)
	if err != nil {
		return err
	}
	r.env.Recorder.Bounds(bounds)
	r.env.Recorder.FinalEnd(history.FinalEnd{Partition: read.partition, Count: read.count})
	return nil
}
