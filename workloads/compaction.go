package workloads

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/reason"
)

const (
	// probeKey is shared by the records that show when the log cleaner has run. They are no part of the history.
	probeKey      = "ackproof-probe"
	probeInterval = 500 * time.Millisecond
	// cleanerWait is added to the final read's timeout. An idle cleaner looks for work every 15 s by default.
	cleanerWait = 15 * time.Second
)

func isProbe(record *kgo.Record) bool { return string(record.Key) == probeKey }

// compact has the log cleaner go over all that the workload wrote to compacted topics, which it would not do in a run
// of seconds. If it cannot, the run is in doubt, and the final read can still find a loss.
func (r finalReader) compact(ctx context.Context, partitions []history.Partition, timeout time.Duration) {
	for _, topic := range r.env.Topics {
		if !Compacted(topic) {
			continue
		}
		own := slices.DeleteFunc(slices.Clone(partitions), func(p history.Partition) bool {
			return p.Topic != topic.Name
		})
		if err := r.compactTopic(ctx, topic, own, timeout+cleanerWait); err != nil {
			doubt := fmt.Sprintf("%s is a compacted topic, and compaction could not be made to run: %v",
				topic.Name, err)
			r.env.Recorder.Event(history.Event{Time: r.now(), Code: reason.CompactionNotTested, Doubt: doubt})
		}
	}
}

// compactTopic makes the topic eligible for compaction at once, waits for the cleaner, and restores the settings.
func (r finalReader) compactTopic(
	ctx context.Context, topic history.Topic, partitions []history.Partition, limit time.Duration,
) error {
	eager := map[string]string{"segment.ms": "1000", "segment.jitter.ms": "0", "min.cleanable.dirty.ratio": "0"}
	// Where keys may repeat, the checker relies on the lag to tell loss from compaction.
	if r.Describe().UniqueKeys {
		eager["min.compaction.lag.ms"] = "0"
	}
	original := map[string]string{}
	for key := range eager {
		if value, known := topic.Config[key]; known {
			original[key] = value
		}
	}
	if err := r.setTopicConfig(ctx, topic.Name, eager); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the log cleaner removed nothing in %s", limit))
	defer cancel()
	err := r.awaitCleaner(waiting, partitions)
	if err == nil {
		r.prove("Before the final read, the log cleaner had gone over every partition of %s.", topic.Name)
	}
	return errors.Join(err, r.setTopicConfig(ctx, topic.Name, original))
}

// awaitCleaner writes probes to each partition until its first one is gone. They also make the segments roll.
func (r finalReader) awaitCleaner(ctx context.Context, partitions []history.Partition) error {
	firstProbes := map[history.Partition]int64{}
	probes := int64(0)
	for len(partitions) > 0 {
		probes++
		var dirty []history.Partition
		for _, p := range partitions {
			probe := &kgo.Record{Topic: p.Topic, Partition: p.Index, Key: []byte(probeKey), Value: []byte{0}}
			if err := r.client.ProduceSync(ctx, probe).FirstErr(); err != nil {
				return errors.Join(context.Cause(ctx), err)
			}
			r.progress()
			if probes == 1 {
				firstProbes[p] = probe.Offset
			}
			gone, err := r.isGone(ctx, p, firstProbes[p])
			if err != nil {
				return err
			}
			if gone {
				compaction := &history.Compaction{Partition: p, Probes: probes}
				r.env.Recorder.Event(history.Event{Time: r.now(), Compaction: compaction})
			} else {
				dirty = append(dirty, p)
			}
		}
		partitions = dirty
		if len(dirty) > 0 && !clock.Sleep(ctx, probeInterval) {
			return context.Cause(ctx)
		}
	}
	return nil
}

// isGone says whether a partition has a gap at an offset. It is an error if retention took the offset first.
func (r finalReader) isGone(ctx context.Context, p history.Partition, offset int64) (bool, error) {
	client, err := r.newClient(ctx, r.id,
		kgo.FetchIsolationLevel(kgo.ReadUncommitted()),
		kgo.ConsumeResetOffset(startWithoutReset()),
		kgo.ConsumePartitions(map[string]map[int32]kgo.Offset{p.Topic: {p.Index: kgo.NewOffset().At(offset)}}),
	)
	if err != nil {
		return false, err
	}
	defer client.Close()
	var records []*kgo.Record
	for len(records) == 0 {
		fetches := client.PollRecords(ctx, 1)
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
		if err := fetches.Err(); err != nil {
			return false, err
		}
		records = fetches.Records()
	}
	if records[0].Offset == offset {
		return false, nil
	}
	bounds, err := r.awaitBounds(ctx, p)
	if err == nil && bounds.LogStart > offset {
		return false, fmt.Errorf("retention deleted the records of %s before the log cleaner came to them", p)
	}
	return true, err
}

func (r finalReader) setTopicConfig(ctx context.Context, topic string, config map[string]string) error {
	return setConfig(ctx, r.client, kmsg.ConfigResourceTypeTopic, topic, config)
}

func setConfig(
	ctx context.Context, client *kgo.Client, kind kmsg.ConfigResourceType, name string, config map[string]string,
) error {
	if err := kafkawire.SetConfig(ctx, client, kind, name, config); err != nil {
		return fmt.Errorf("its settings could not be changed: %w", err)
	}
	return nil
}
