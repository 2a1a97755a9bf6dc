package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// These are the special timestamps and the isolation levels of a ListOffsets request.
const (
	earliestOffset = -2
	latestOffset   = -1

	uncommittedLevel = 0
	committedLevel   = 1
)

// listBounds asks a partition's leader for its log start, high watermark and last stable offset.
func (w *Workload) listBounds(ctx context.Context, client *kgo.Client, p history.Partition) (history.Bounds, error) {
	logStart, startErr := listOffset(ctx, client, p, earliestOffset, uncommittedLevel)
	// If it were asked for later, the high watermark could pass the last stable offset with no transaction open.
	highWatermark, endErr := listOffset(ctx, client, p, latestOffset, uncommittedLevel)
	lastStable, stableErr := listOffset(ctx, client, p, latestOffset, committedLevel)
	now := w.now()
	bounds := history.Bounds{
		Partition: p, LogStart: logStart, HighWatermark: highWatermark, LastStable: lastStable, Time: now, Since: now,
	}
	return bounds, cmp.Or(startErr, endErr, stableErr)
}

func listOffset(
	ctx context.Context, client *kgo.Client, p history.Partition, timestamp int64, isolation int8,
) (int64, error) {
	request := kmsg.NewPtrListOffsetsRequest()
	request.IsolationLevel = isolation
	partitions := []kmsg.ListOffsetsRequestTopicPartition{
		{Partition: p.Index, CurrentLeaderEpoch: history.None, Timestamp: timestamp},
	}
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.Topic, Partitions: partitions}}
	reply, err := request.RequestWith(ctx, client)
	if err != nil || len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return history.None, errors.Join(errors.New("its offsets could not be listed"), err)
	}
	answer := reply.Topics[0].Partitions[0]
	return answer.Offset, kerr.ErrorForCode(answer.ErrorCode)
}

// awaitBounds asks until it is answered, since a partition's leader may be changing.
func (r finalReader) awaitBounds(ctx context.Context, p history.Partition) (history.Bounds, error) {
	for {
		bounds, err := r.listBounds(ctx, r.client, p)
		if err == nil {
			return bounds, nil
		}
		if !clock.Sleep(ctx, retryBackoff) {
			return bounds, errors.Join(context.Cause(ctx), fmt.Errorf("%s: %w", p, err))
		}
	}
}

// awaitStable sorts the partitions into those whose sentinel a read-committed consumer can reach, and the others.
// It waits for open transactions until they are overdue, and records the bounds that show one to be hanging.
func (r finalReader) awaitStable(ctx context.Context, sentinels lastOffsets) (stable, hanging lastOffsets, err error) {
	stable, hanging = lastOffsets{}, lastOffsets{}
	waiting := map[history.Partition]history.Bounds{}
	for p := range sentinels {
		waiting[p] = history.Bounds{LastStable: history.None}
	}
	for {
		var listErr error
		for p, before := range waiting {
			bounds, err := r.listBounds(ctx, r.client, p)
			if err != nil {
				listErr = fmt.Errorf("%s: %w", p, err)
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
		if listErr == nil {
			r.progress()
		}
		if len(waiting) == 0 {
			return stable, hanging, nil
		}
		if !clock.Sleep(ctx, retryBackoff/2) {
			return nil, nil, errors.Join(context.Cause(ctx), listErr)
		}
	}
}
