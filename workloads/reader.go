package workloads

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
)

// Reader is one consumer of a site drill. Unlike a workload's, it may read records that were written elsewhere.
type Reader struct {
	*Workload

	mu   sync.Mutex
	read map[int64]bool
}

// StartReader reads the environment's topics from their start or, in a group, from its committed offsets.
// Drain commits what it has read, and leaves the group.
func StartReader(spec Spec, env Env, group string) *Reader {
	spec.Producers, spec.Consumers = 0, 0
	r := &Reader{Workload: Start(spec, env), read: map[int64]bool{}}
	// It counts as a producer, since Drain lets those finish and aborts the consumers.
	r.startClient(r.producers, "a consumer", func() error { return r.consume(group) })
	return r
}

func (r *Reader) consume(group string) error {
	id := r.nextID()
	options := []kgo.Opt{kgo.ConsumeTopics(r.topicNames()...), kgo.ConsumeStartOffset(kgo.NewOffset().AtStart())}
	if group != "" {
		options = append(options,
			kgo.ConsumerGroup(group),
			kgo.GreedyAutoCommit(), // A record counts as processed once it has been polled.
			kgo.AutoCommitInterval(time.Second),
			kgo.ConsumeResetOffset(kgo.NewOffset().AtEnd()), // This is Kafka's default for an offset out of range.
			kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
				r.recordSeeks(id, assigned)
			}))
	}
	client, err := r.newClient(r.producers.aborted, id, options...)
	if err != nil {
		return err
	}
	defer client.Close()
	r.identify(client, history.Client{ID: id, Isolation: history.ReadCommitted, Group: group})

	for r.producers.finishing.Err() == nil {
		start := r.now()
		fetches := client.PollFetches(r.producers.finishing)
		if err := refusal(fetches); err != nil {
			return err
		}
		r.noteRead(r.recordPolls(id, start, fetches))
	}
	return nil
}

// refusal is the first error that says that the consumer lacks a right.
func refusal(fetches kgo.Fetches) error {
	for _, failed := range fetches.Errors() {
		if errors.Is(failed.Err, kerr.TopicAuthorizationFailed) ||
			errors.Is(failed.Err, kerr.GroupAuthorizationFailed) {
			return failed.Err
		}
	}
	return nil
}

func (r *Reader) recordSeeks(client int64, assigned map[string][]int32) {
	for topic, indexes := range assigned {
		for _, index := range indexes {
			r.env.Recorder.Seek(history.Seek{Client: client, Partition: r.partition(topic, index)})
		}
	}
}

func (r *Reader) noteRead(polls []history.Poll) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, poll := range polls {
		for _, record := range poll.Records {
			r.read[record.Value] = true
		}
	}
}

// HasRead says whether the reader has received every one of the values.
func (r *Reader) HasRead(values []int64) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !slices.ContainsFunc(values, func(value int64) bool { return !r.read[value] })
}
