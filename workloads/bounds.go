package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// listBounds asks a partition's leader for its log start, high watermark and last stable offset.
func (w *Workload) listBounds(ctx context.Context, client *kgo.Client, p history.Partition) (history.Bounds, error) {
	query := kafkawire.OffsetQuery{Topic: p.Topic, Partition: p.Index, Timestamp: kafkawire.EarliestOffset}
	logStart, startErr := kafkawire.ListOffset(ctx, client, query)
	// If it were asked for later, the high watermark could pass the last stable offset with no transaction open.
	query.Timestamp = kafkawire.LatestOffset
	highWatermark, endErr := kafkawire.ListOffset(ctx, client, query)
	query.ReadCommitted = true
	lastStable, stableErr := kafkawire.ListOffset(ctx, client, query)
	now := w.now()
	bounds := history.Bounds{
		Partition: p, LogStart: logStart, HighWatermark: highWatermark, LastStable: lastStable, Time: now, Since: now,
	}
	if err := cmp.Or(startErr, endErr, stableErr); err != nil {
		return bounds, fmt.Errorf("its offsets could not be listed: %w", err)
	}
	return bounds, nil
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
