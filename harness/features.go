package harness

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// proveFeatures records what shows that each feature of the lab was at work. A run with a feature that cannot be shown
// has not tested it, and so cannot pass. It comes just before the final read.
func (r *run) proveFeatures(ctx context.Context) {
	if r.cluster.Lab() == nil {
		return
	}
	prove := func(name string, record func(history.Event), find func(context.Context) (string, error)) {
		err := r.withTimeout(ctx, func(ctx context.Context) error {
			proof, err := find(ctx)
			if err == nil && proof != "" {
				record(history.Event{Time: r.journal.now(), Proof: proof})
			}
			return err
		})
		r.Doubt(reason.FeatureNotProven, name+" could not be shown to be at work", err)
	}
	prove("the lab's security", r.journal.Event, r.cluster.Lab().ProveSecurity)
	prove("every log directory", r.journal.Event, r.proveLogDirs)
	for _, c := range r.cases {
		prove("tiered storage", c.recorder.Event, c.proveOffloaded)
	}
}

// proveLogDirs also finds a log directory that a broker has silently gone on without.
func (r *run) proveLogDirs(ctx context.Context) (string, error) {
	count := r.cluster.Spec().LogDirs
	if count < 2 {
		return "", nil
	}
	replicas := make([]int64, count)
	for _, n := range r.cluster.Brokers() {
		dirs, err := r.cluster.Lab().LogDirs(ctx, n.ID)
		if err != nil {
			return "", fmt.Errorf("%s: %w", n.Name, err)
		}
		for i, dir := range dirs {
			if dir.Offline {
				return "", fmt.Errorf("log directory %d of %s is offline", i+1, n.Name)
			}
			replicas[i] += int64(len(dir.Replicas))
		}
	}
	var counts []string
	for _, held := range replicas {
		counts = append(counts, text.Number(held))
	}
	return fmt.Sprintf("Each broker had %d log directories online. Over all brokers, they held %s replicas.",
		count, text.Listed(counts)), nil
}

// proveOffloaded waits until the start of each partition with records is gone from its leader's disk.
// The final read then has nowhere but the remote store to get it from.
func (c *runningCase) proveOffloaded(ctx context.Context) (string, error) {
	cluster, written := c.run.cluster, c.workload.Counts().AckedTo
	if !slices.ContainsFunc(c.description.Topics, feature.Offloads) {
		return "", nil
	}
	var ranges []string
	for _, topic := range c.description.Topics {
		for _, state := range cluster.Partitions(topic.Name) {
			isEmpty := written[state.Partition] == 0 && c.Workload.Acks != "0"
			if isEmpty || !feature.Offloads(topic) {
				continue
			}
			var start, end int64
			err := broker.Await(ctx, func() (err error) {
				start, end, err = cluster.Lab().Offloaded(ctx, state.Partition)
				if err == nil && end <= start {
					return errors.New("its leader still has its whole log")
				}
				return err
			})
			if err != nil {
				return "", fmt.Errorf("%s: %w", state.Partition, err)
			}
			ranges = append(ranges, fmt.Sprintf("%d to %d of %s", start, end-1, state.Partition))
		}
	}
	if ranges == nil {
		return "", errors.New("no write to a tiered topic was acknowledged")
	}
	return "When the final read began, only the remote store had offsets " + text.Listed(ranges) + ".", nil
}
