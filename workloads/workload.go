package workloads

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// consumerGrace is how long Drain waits for the consumers. The final read judges whatever they did not reach.
const consumerGrace = 250 * time.Millisecond

// Workload is a set of running clients. Drain it, read the log with FinalRead, and Close it.
type Workload struct {
	spec           Spec
	env            Env
	pattern        pattern
	producerClient producerClient

	// valueOf says which write a record is. It returns false for a corrupt one.
	valueOf func(history.Partition, *kgo.Record) (int64, bool)

	counters counters
	// lastID is the latest ID that a client or a transaction took.
	lastID atomic.Int64

	producers, consumers *clientSet
	// group is nil unless the pattern has one.
	group *group
	// limit is nil unless Env.MaxRate applies.
	limit *rateLimit
	// deletions is empty unless the pattern repeats keys.
	deletions deletions
	// followerServed is set once a follower is proven to have served a consumer.
	followerServed atomic.Bool
}

// Start starts the clients.
func Start(spec Spec, env Env) *Workload {
	return start(spec, spec.pattern(), spec.producerClient(), env.withDeprecatedFields())
}

func start(spec Spec, pattern pattern, client producerClient, env Env) *Workload {
	w := newWorkload(spec, pattern, client, env)
	client.start(w)
	for range spec.Consumers {
		w.startClient(w.consumers, "a consumer", w.tail)
	}
	if pattern.consume != nil {
		w.group = w.startGroup()
	}
	return w
}

func newWorkload(spec Spec, pattern pattern, client producerClient, env Env) *Workload {
	return &Workload{
		spec: spec, env: env, pattern: pattern, producerClient: client,
		producers: newClientSet(), consumers: newClientSet(),
		valueOf: func(_ history.Partition, record *kgo.Record) (int64, bool) {
			return valueOf(payloadOf(record), client.plainValues)
		},
	}
}

// startClient runs a client in the background. If it fails, so does the workload.
func (w *Workload) startClient(set *clientSet, name string, run func() error) {
	set.running.Go(func() {
		if err := run(); err != nil {
			w.counters.fail(fmt.Errorf("%s failed: %w", name, err))
		}
	})
}

// now is the time on the history's clock.
func (w *Workload) now() time.Duration { return time.Since(w.env.Started) }

// nextID returns an ID that no other client or transaction of the workload has.
func (w *Workload) nextID() int64 { return cmp.Or(w.env.LastID, &w.lastID).Add(1) }

func (w *Workload) partition(topic string, index int32) history.Partition {
	return history.Partition{Cluster: w.env.Cluster, Topic: topic, Index: index}
}

// topic is the topic that the producers write to.
func (w *Workload) topic() string { return w.env.Topics[0].Name }

func (w *Workload) topicNames() []string {
	var names []string
	for _, topic := range w.env.Topics {
		names = append(names, topic.Name)
	}
	return names
}

// needsKeys says whether each record must have a key of its own, so that compaction removes none.
func (w *Workload) needsKeys() bool {
	return !w.pattern.repeatsKeys && slices.ContainsFunc(w.env.Topics, Compacted)
}

// prove records a sentence that shows that a feature of the run was at work.
func (w *Workload) prove(format string, args ...any) {
	w.env.Recorder.Event(history.Event{Time: w.now(), Proof: fmt.Sprintf(format, args...)})
}

// Drain lets the writes in flight end, lets the consumers catch up, and stops every client.
// Writes that are still open when ctx ends are unknown.
func (w *Workload) Drain(ctx context.Context) (err error) {
	w.producers.stop(ctx)
	if w.group != nil {
		err = w.group.drain(ctx)
	}
	grace, cancel := context.WithTimeout(ctx, consumerGrace)
	defer cancel()
	for w.spec.Consumers > 0 && !w.counters.consumersCaughtUp() && grace.Err() == nil {
		clock.Sleep(grace, 5*time.Millisecond)
	}
	w.Close()
	w.doubtFollowerReads()
	return errors.Join(err, w.Counts().Failure)
}

// Close aborts every client, and returns when each write has its record in the history.
func (w *Workload) Close() {
	canceled, cancel := context.WithCancel(context.Background())
	cancel()
	w.producers.stop(canceled)
	if w.group != nil {
		w.group.members.stop(canceled)
	}
	w.consumers.stop(canceled)
}

// Describe returns the workload as the history keeps it.
func (w *Workload) Describe() history.Workload {
	described := history.Workload{
		Kind:        w.spec.Kind,
		Acks:        w.spec.Acks,
		Idempotence: w.spec.Idempotent(),
		RecordBytes: w.spec.Size + valueEnd,
		UniqueKeys:  w.needsKeys(),
	}
	w.producerClient.describe(w, &described)
	if listener := w.env.Connection.Security; listener.Secured() {
		described.SecurityProtocol, described.SASLMechanism = listener.Protocol(), listener.Mechanism
	}
	if w.group != nil && !w.pattern.shares {
		described.Commit = w.spec.Commit
		described.GroupProtocol = w.group.protocol
	}
	if w.pattern.transactional {
		described.TransactionDeadline = w.transactionDeadline()
	}
	return described
}

// transactionDeadline is how long a transaction can stay open before it counts as hanging.
// It allows for two of the brokers' scans for timed-out transactions, and for the markers to be written.
func (w *Workload) transactionDeadline() time.Duration {
	return w.spec.TransactionTimeout + 2*w.env.TransactionSweep + 3*time.Second
}
