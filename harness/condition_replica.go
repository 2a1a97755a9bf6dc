package harness

import (
	"context"
	"fmt"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

// tail is the end of a replica's log when it was last seen to reach above the high watermark.
type tail struct {
	epoch              int32
	highWatermark, end int64
}

// lookAtReplicas asks brokers about their own logs. It looks at the first case's topic.
func (w *watch) lookAtReplicas(ctx context.Context) {
	first := w.run.loads[0]
	state, _ := w.run.cluster.Partition(history.Partition{Topic: first.topicNames()[0], Index: w.Partition})
	if w.ReadAboveHighWatermark != nil {
		// The consumers are asked first: the high watermark only rises.
		polled := first.workload.Counts().PolledTo[state.Partition]
		if leader, ok := w.offsets(ctx, w.run.cluster.Node(state.Leader), state); ok {
			w.expect(polled > leader.HighWatermark == *w.ReadAboveHighWatermark,
				fmt.Sprintf("consumers have read up to %d, and the high watermark is %d", polled, leader.HighWatermark))
		}
	}
	for _, n := range w.on {
		if w.Logged != "" {
			logged := w.run.journal.loggedSince(n.Name, w.Logged, w.run.beforeFault.time)
			w.expect(logged, n.Name+map[bool]string{true: " logged it", false: " has not logged it"}[logged])
		}
		if w.LongerThan != nil || w.AboveHighWatermark > 0 || w.HighWatermark != "" {
			w.lookAtLog(ctx, n, state)
		}
		if w.KeptTail != nil && w.trouble == nil {
			before := w.run.tail
			var end int64
			if end, w.trouble = n.EpochEnd(ctx, state.Partition, before.epoch); w.trouble == nil {
				w.expect(end >= before.end == *w.KeptTail, fmt.Sprintf("epoch %d ends at offset %d on %s; its high watermark was %d and its log ended at %d",
					before.epoch, end, n.Name, before.highWatermark, before.end))
			}
		}
	}
}

func (w *watch) offsets(ctx context.Context, n *broker.Node, state history.PartitionState) (offsets broker.Offsets, ok bool) {
	switch {
	case w.trouble != nil:
	case n == nil:
		w.trouble = fmt.Errorf("%s has no leader", state.Partition)
	default:
		offsets, w.trouble = n.Offsets(ctx, state.Partition)
	}
	return offsets, w.trouble == nil
}

func (w *watch) lookAtLog(ctx context.Context, n *broker.Node, state history.PartitionState) {
	own, ok := w.offsets(ctx, n, state)
	if !ok {
		return
	}
	seen := fmt.Sprintf("%s's log ends at %d, and its high watermark is %d", n.Name, own.LogEnd, own.HighWatermark)
	if w.AboveHighWatermark > 0 {
		w.expect(own.LogEnd-own.HighWatermark >= w.AboveHighWatermark, seen)
		w.run.tail = tail{state.Epoch, own.HighWatermark, own.LogEnd}
	}
	if w.HighWatermark != "" {
		if _, known := w.firstHighWatermark[n.ID]; !known {
			w.firstHighWatermark[n.ID] = own.HighWatermark
		}
		w.expect(own.HighWatermark == w.firstHighWatermark[n.ID] == (w.HighWatermark == "frozen"), seen)
	}
	for _, other := range w.longerThan {
		if theirs, ok := w.offsets(ctx, other, state); ok {
			w.expect(own.LogEnd > theirs.LogEnd, fmt.Sprintf("%s's log ends at %d, and %s's at %d", n.Name, own.LogEnd, other.Name, theirs.LogEnd))
		}
	}
}
