package harness

import (
	"context"
	"fmt"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

// unreplicatedTail is the end of a replica's log when it was last seen to reach above the high watermark.
type unreplicatedTail struct {
	epoch              int32
	highWatermark, end int64
}

// isAboutOffsets says whether the condition needs a replica's log end or high watermark.
func (c *conditionCheck) isAboutOffsets() bool {
	return c.LongerThan != nil || c.AboveHighWatermark > 0 || c.HighWatermark != ""
}

// checkReplicas asks brokers about their own logs, for the first case's topic.
func (c *conditionCheck) checkReplicas(ctx context.Context) {
	state := c.partitionOf(c.run.cases[0])
	if c.ReadAboveHighWatermark != nil {
		c.checkConsumerPosition(ctx, state)
	}
	for _, n := range c.on {
		if c.Logged != "" {
			c.checkLogged(n)
		}
		if c.isAboutOffsets() {
			c.checkOffsets(ctx, n, state)
		}
		if c.KeptTail != nil && c.firstProblem == nil {
			c.checkKeptTail(ctx, n, state)
		}
	}
}

// offsets asks nothing once the evaluation has a problem. If the node cannot be asked, that becomes the problem.
func (c *conditionCheck) offsets(ctx context.Context, n *broker.Node, p history.Partition) (broker.Offsets, bool) {
	var offsets broker.Offsets
	switch {
	case c.firstProblem != nil:
	case n == nil:
		c.firstProblem = fmt.Errorf("%s has no leader", p)
	default:
		offsets, c.firstProblem = n.Offsets(ctx, p)
	}
	return offsets, c.firstProblem == nil
}

func (c *conditionCheck) checkConsumerPosition(ctx context.Context, state history.PartitionState) {
	// The consumers are asked first, because the high watermark only rises.
	polled := c.run.cases[0].workload.Counts().PolledTo[state.Partition]
	leader, ok := c.offsets(ctx, c.run.cluster.Node(state.Leader), state.Partition)
	if !ok {
		return
	}
	readAbove := polled > leader.HighWatermark
	c.expect(readAbove == *c.ReadAboveHighWatermark,
		fmt.Sprintf("consumers have read up to %d, and the high watermark is %d", polled, leader.HighWatermark))
}

func (c *conditionCheck) checkLogged(n *broker.Node) {
	if c.run.journal.loggedSince(n.Name, c.Logged, c.run.beforeFault.time) {
		c.expect(true, n.Name+" logged it")
	} else {
		c.expect(false, n.Name+" has not logged it")
	}
}

func (c *conditionCheck) checkOffsets(ctx context.Context, n *broker.Node, state history.PartitionState) {
	own, ok := c.offsets(ctx, n, state.Partition)
	if !ok {
		return
	}
	seen := fmt.Sprintf("%s's log ends at %d, and its high watermark is %d", n.Name, own.LogEnd, own.HighWatermark)
	if c.AboveHighWatermark > 0 {
		c.expect(own.LogEnd-own.HighWatermark >= c.AboveHighWatermark, seen)
		c.run.tail = unreplicatedTail{epoch: state.Epoch, highWatermark: own.HighWatermark, end: own.LogEnd}
	}
	if c.HighWatermark != "" {
		if _, known := c.firstHighWatermark[n.ID]; !known {
			c.firstHighWatermark[n.ID] = own.HighWatermark
		}
		frozen := own.HighWatermark == c.firstHighWatermark[n.ID]
		wantFrozen := c.HighWatermark == "frozen"
		c.expect(frozen == wantFrozen, seen)
	}
	for _, other := range c.longerThan {
		if theirs, ok := c.offsets(ctx, other, state.Partition); ok {
			c.expect(own.LogEnd > theirs.LogEnd,
				fmt.Sprintf("%s's log ends at %d, and %s's at %d", n.Name, own.LogEnd, other.Name, theirs.LogEnd))
		}
	}
}

func (c *conditionCheck) checkKeptTail(ctx context.Context, n *broker.Node, state history.PartitionState) {
	tail := c.run.tail
	epochEnd, err := n.EpochEnd(ctx, state.Partition, tail.epoch)
	if err != nil {
		c.firstProblem = err
		return
	}
	kept := epochEnd >= tail.end
	c.expect(kept == *c.KeptTail,
		fmt.Sprintf("epoch %d ends at offset %d on %s; its high watermark was %d and its log ended at %d",
			tail.epoch, epochEnd, n.Name, tail.highWatermark, tail.end))
}
