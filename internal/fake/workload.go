package fake

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/workloads"
)

const (
	writeEvery = 10 * time.Millisecond
	producer   = 1
	consumer   = 2
)

// workload writes to each partition at a steady rate, and reads each record back at once. A write is refused while
// its partition has no leader that clients can reach, or is below min ISR. Whatever its spec, it is one producer.
type workload struct {
	cluster *Cluster
	spec    workloads.Spec
	env     workloads.Env
	stop    context.CancelFunc
	writing sync.WaitGroup

	// These are guarded by the cluster's mutex.
	counts    workloads.Counts
	nextValue int64
	// halted is set while an application is killed or paused.
	halted bool
}

// StartWorkload logs "start-workload".
func (t *Testbed) StartWorkload(spec workloads.Spec, env workloads.Env) testbed.Workload {
	return t.startWorkload(spec, env)
}

func (t *Testbed) startWorkload(spec workloads.Spec, env workloads.Env) *workload {
	ctx, stop := context.WithCancel(context.Background())
	w := &workload{cluster: t.clusterWith(env.Topics[0].Name), spec: spec, env: env, stop: stop}
	w.counts = workloads.Counts{
		Errors:  map[string]int64{},
		AckedTo: map[history.Partition]int64{},
		Failure: t.do("start-workload"),
	}
	w.writing.Go(func() {
		for w.counts.Failure == nil && clock.Sleep(ctx, writeEvery) {
			w.writeToEachPartition()
		}
	})
	return w
}

func (w *workload) writeToEachPartition() {
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	if w.halted {
		return
	}
	for _, p := range w.cluster.partitionsOf(w.env.Topics[0].Name) {
		w.write(p, false)
	}
}

func (w *workload) write(p *partition, sentinel bool) {
	now := time.Since(w.env.Started)
	w.nextValue++
	send := history.Send{
		Client: producer, Partition: p.Partition, Value: w.nextValue, Start: now, End: now, Sentinel: sentinel,
		Offset: history.None, Txn: history.None, Broker: history.None,
	}
	if send.Error = w.refusal(p); send.Error != "" {
		send.Outcome = history.Refused
		w.counts.Refused++
		w.counts.Errors[send.Error]++
		w.env.Recorder.Send(send)
		return
	}
	record := history.Record{Offset: int64(len(p.records)), Value: send.Value}
	p.records = append(p.records, record)
	send.Outcome, send.Offset, send.Broker = history.Acked, record.Offset, p.Leader
	w.counts.Acked++
	if !w.cluster.GroupsProcessNothing {
		w.counts.Processed++
	}
	w.counts.AckedTo[p.Partition] = record.Offset + 1
	w.env.Recorder.Send(send)
	if record.Offset >= int64(w.cluster.LostWrites) {
		poll := history.Poll{Client: consumer, Partition: p.Partition, Start: now, End: now}
		poll.Records = []history.Record{record}
		w.env.Recorder.Poll(poll)
	}
}

func (w *workload) refusal(p *partition) string {
	minISR, _ := strconv.Atoi(w.cluster.topicConfigs[p.Topic][minISRKey])
	switch {
	case p.Leader == history.None || !w.cluster.node(p.Leader).reachable:
		return "LEADER_NOT_AVAILABLE"
	case len(p.ISR) < minISR:
		return "NOT_ENOUGH_REPLICAS"
	default:
		return ""
	}
}

func (w *workload) Counts() workloads.Counts {
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	counts := w.counts
	counts.Errors = maps.Clone(counts.Errors)
	counts.AckedTo = maps.Clone(counts.AckedTo)
	counts.PolledTo = counts.AckedTo
	return counts
}

func (w *workload) Describe() history.Workload {
	return history.Workload{Kind: "append", Client: "fake", Acks: w.spec.Acks, Idempotence: w.spec.Idempotent()}
}

func (w *workload) GroupName() string       { return "fake-group" }
func (w *workload) TransactionalID() string { return "fake-transactions" }

// RemoveMember logs "remove-member", and its replacement "add-member".
func (w *workload) RemoveMember(context.Context, bool) (string, func() func() bool, error) {
	rejoin := func() func() bool {
		joined := w.cluster.do("add-member") == nil
		return func() bool { return joined }
	}
	return "a member went", rejoin, w.cluster.do("remove-member")
}

// Drain logs "drain".
func (w *workload) Drain(context.Context) error {
	w.Close()
	return w.cluster.do("drain")
}

func (w *workload) Close() {
	w.stop()
	w.writing.Wait()
}

// FinalRead logs "final-read".
func (w *workload) FinalRead(
	_ context.Context, partitions []history.Partition, _ time.Duration,
) (map[history.Partition]int64, error) {
	if err := w.cluster.do("final-read"); err != nil {
		return nil, err
	}
	w.cluster.mu.Lock()
	defer w.cluster.mu.Unlock()
	sentinels := map[history.Partition]int64{}
	for _, key := range partitions {
		p := w.cluster.partitions[key]
		w.write(p, true)
		end := int64(len(p.records))
		sentinels[key] = end - 1
		records := slices.Clone(p.records[min(w.cluster.LostWrites, len(p.records)-1):])
		now := time.Since(w.env.Started)
		if workloads.Compacted(w.env.Topics[0]) {
			w.env.Recorder.Event(history.Event{Time: now, Compaction: &history.Compaction{Partition: key}})
		}
		w.env.Recorder.Bounds(history.Bounds{
			Partition: key, Since: now, Time: now, LastStable: end, HighWatermark: end,
		})
		w.env.Recorder.Final(history.Final{Partition: key, Records: records})
		w.env.Recorder.FinalEnd(history.FinalEnd{Partition: key, Count: int64(len(records))})
	}
	return sentinels, nil
}
