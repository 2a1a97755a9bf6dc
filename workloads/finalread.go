package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
)

// sentinelBit is set in a sentinel's value, to keep it apart from whatever values a user's command chose.
const sentinelBit = 1 << 62

// FinalRead writes a sentinel, which is a last record with acks=all, to each partition. It then reads the log up to
// that record with a fresh client.
// A compacted topic is compacted first. It returns the sentinels' offsets, and gives up when the cluster has made
// no progress for the timeout. The workload must be drained and the cluster healed.
func (w *Workload) FinalRead(
	ctx context.Context, partitions []history.Partition, timeout time.Duration,
) (map[history.Partition]int64, error) {
	if w.group == nil {
		return w.finalRead(ctx, partitions, timeout, nil)
	}
	return w.finalRead(ctx, partitions, timeout, []*group{w.group})
}

// finalRead also reads the offsets that the groups have committed.
func (w *Workload) finalRead(
	ctx context.Context, partitions []history.Partition, timeout time.Duration, groups []*group,
) (map[history.Partition]int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("no progress for %s", timeout)) })
	defer stalled.Stop()
	id := w.nextID()
	client, err := w.newClient(ctx, id,
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerLinger(0),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
	)
	if err != nil {
		return nil, err
	}
	// An idempotent write ignores its context, so only closing the client ends it.
	cancelClose := context.AfterFunc(ctx, client.Close)
	defer cancelClose()
	defer client.Close()
	w.identify(client, history.Client{ID: id, Acks: "all", Idempotence: true})
	r := finalReader{Workload: w, id: id, client: client, progress: func() { stalled.Reset(timeout) }}

	r.compact(ctx, partitions, timeout)
	sentinels, err := r.writeSentinels(ctx, partitions)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("a sentinel was not acknowledged: %w", err), context.Cause(ctx))
	}
	stable, hanging, err := r.awaitStable(ctx, sentinels)
	if err != nil {
		return sentinels, err
	}
	if err := r.read(ctx, stable, readCommitted); err != nil {
		return sentinels, err
	}
	if err := r.read(ctx, hanging, readByMarkers); err != nil {
		return sentinels, err
	}
	for _, g := range groups {
		readOffsets := g.readFinalOffsets
		if g.share != nil {
			readOffsets = g.share.readStartOffsets
		}
		if err := readOffsets(ctx, client, partitions); err != nil {
			return sentinels, err
		}
	}
	return sentinels, nil
}

// finalReader is the state of one call of FinalRead.
type finalReader struct {
	*Workload
	id     int64
	client *kgo.Client
	// progress restarts the timeout.
	progress func()
}

func (r finalReader) writeSentinels(ctx context.Context, partitions []history.Partition) (lastOffsets, error) {
	offsets := lastOffsets{}
	ended := make(chan error, len(partitions))
	for i, p := range partitions {
		send := history.Send{
			Client: r.id, Partition: p, Value: sentinelBit | valueFor(r.id, int64(i)), Start: r.now(),
			Offset: history.None, Txn: history.None, Broker: history.None, Sentinel: true,
		}
		payload := make([]byte, valueEnd)
		setValue(payload, send.Value)
		sentinel := &kgo.Record{Topic: p.Topic, Partition: p.Index, Key: payload, Value: payload}
		r.client.Produce(ctx, sentinel, func(record *kgo.Record, err error) {
			send.End = r.now()
			if err == nil {
				send.Outcome = history.Acked
				send.Offset = record.Offset
				offsets[p] = record.Offset
			}
			r.env.Recorder.Send(send)
			ended <- err
		})
	}
	var firstErr error
	for range partitions {
		firstErr = cmp.Or(firstErr, <-ended)
	}
	return offsets, firstErr
}

// lastOffsets says how far each partition is to be read.
type lastOffsets = map[history.Partition]int64

// readMode is how a read leaves out aborted records.
type readMode int

const (
	readCommitted readMode = iota
	// readByMarkers gets past a hanging transaction. It reads uncommitted, and applies the commit and abort markers.
	readByMarkers
)

// read records each partition from its start to its last offset.
func (r finalReader) read(ctx context.Context, ends lastOffsets, mode readMode) error {
	if len(ends) == 0 {
		return nil
	}
	// If retention overtakes the read, it goes on from the log start. The client reports a truncation as an error.
	start := kgo.NewOffset().AtStart()
	options := []kgo.Opt{kgo.ConsumeResetOffset(start), kgo.FetchMaxPartitionBytes(8 << 20)}
	if mode == readByMarkers {
		options = append(options, kgo.FetchIsolationLevel(kgo.ReadUncommitted()), kgo.KeepControlRecords())
	}
	consumer, err := r.newClient(ctx, r.id, options...)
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
			read := reads[r.partition(fetched.Topic, fetched.Partition)]
			if err != nil || read == nil {
				return
			}
			if done := r.recordFetched(read, fetched.Records); done {
				err = r.finish(ctx, read)
				delete(reads, read.partition)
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

// recordFetched records what was fetched, and says whether that reached the end.
func (r finalReader) recordFetched(read *partitionRead, fetched []*kgo.Record) (done bool) {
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
	records, keys := r.decode(read.partition, slices.DeleteFunc(fetched, isProbe))
	r.env.Recorder.Final(history.Final{Partition: read.partition, Records: records, Keys: keys})
	read.count += int64(len(records))
	return done
}

// finish lists the bounds again, since retention may have moved the log start during the read.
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
