package harness

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// unmet is what was seen instead of a condition. Any other error means that nothing could be seen.
type unmet string

func (u unmet) Error() string { return string(u) }

// snapshot is the cluster at one moment, which later conditions compare with.
type snapshot struct {
	time       time.Duration
	partitions map[history.Partition]history.PartitionState
	controller history.Controller
}

func (r *run) snapshot() snapshot {
	s := snapshot{r.journal.now(), map[history.Partition]history.PartitionState{}, r.cluster.ActiveController()}
	for _, l := range r.loads {
		for _, state := range r.cluster.Partitions(l.topicNames()[0]) {
			s.partitions[state.Partition] = state
		}
	}
	return s
}

// watch is one condition during one step. Its roles are resolved when the step starts.
type watch struct {
	*scenario.Condition
	run    *run
	counts []workloads.Counts // of each case, when the step started
	// lenient leaves out what a topic's settings rule out while a replica is away: a lone replica
	// has no successor, and with min ISR equal to the replica count nothing is acknowledged.
	lenient bool

	leader, inISR, outOfISR, inELR, up, on, longerThan []*broker.Node
	firstHighWatermark                                 map[int32]int64

	seen    []string
	trouble error
}

func (r *run) newWatch(ctx context.Context, c *scenario.Condition) (w *watch, err error) {
	w = &watch{Condition: c, run: r, firstHighWatermark: map[int32]int64{}}
	for _, l := range r.loads {
		w.counts = append(w.counts, l.workload.Counts())
	}
	on := c.On
	if on == nil && (c.Logged != "" || c.LongerThan != nil || c.AboveHighWatermark > 0 || c.HighWatermark != "" || c.KeptTail != nil) {
		on = nemesis.Targets{fmt.Sprintf("leader:%d", c.Partition)}
	}
	for nodes, targets := range map[*[]*broker.Node]nemesis.Targets{
		&w.leader: c.Leader, &w.inISR: c.InISR, &w.outOfISR: c.OutOfISR, &w.inELR: c.InELR, &w.up: c.Up, &w.on: on, &w.longerThan: c.LongerThan,
	} {
		if targets != nil && err == nil {
			*nodes, err = r.nemesis.Resolve(ctx, targets)
		}
	}
	return w, err
}

// look returns what it saw if the whole condition holds, and otherwise the first part that does not.
func (w *watch) look(ctx context.Context) (string, error) {
	w.seen, w.trouble = nil, nil
	for i, l := range w.run.loads {
		state, _ := w.run.cluster.Partition(history.Partition{Topic: l.topicNames()[0], Index: w.Partition})
		w.lookAtPartition(state)
		w.lookAtCounts(l, w.counts[i], len(state.Replicas))
	}
	w.lookAtCluster(ctx)
	w.lookAtReplicas(ctx)
	return strings.Join(w.seen, "; "), w.trouble
}

func (w *watch) expect(holds bool, seen string) {
	if !holds && w.trouble == nil {
		w.trouble = unmet(seen)
	}
	if !slices.Contains(w.seen, seen) {
		w.seen = append(w.seen, seen)
	}
}

func (w *watch) name(id int32) string {
	if n := w.run.cluster.Node(id); n != nil {
		return n.Name
	}
	return "nobody"
}

func (w *watch) lookAtPartition(state history.PartitionState) {
	leading := fmt.Sprintf("%s leads in epoch %d", w.name(state.Leader), state.Epoch)
	if w.leader != nil {
		w.expect(slices.Contains(w.leader, w.run.cluster.Node(state.Leader)), leading)
	}
	if w.NewLeader != nil && (!w.lenient || len(state.Replicas) > 1) {
		same := state.Leader == w.run.beforeFault.partitions[state.Partition].Leader
		w.expect(state.Leader != history.None && same != *w.NewLeader, leading)
	}
	if w.Offline != nil {
		w.expect(state.Leader == history.None == *w.Offline, leading)
	}
	inSync := fmt.Sprintf("the ISR is %v", state.ISR)
	if w.ISR > 0 {
		w.expect(len(state.ISR) == w.ISR, inSync)
	}
	for _, n := range w.inISR {
		w.expect(slices.Contains(state.ISR, n.ID), inSync)
	}
	for _, n := range w.outOfISR {
		w.expect(!slices.Contains(state.ISR, n.ID), inSync)
	}
	for _, n := range w.inELR {
		w.expect(slices.Contains(state.ELR, n.ID), fmt.Sprintf("the eligible leader replicas are %v", state.ELR))
	}
}

func (w *watch) lookAtCounts(l *load, before workloads.Counts, replicas int) {
	now := l.workload.Counts()
	grew := func(want, got int64, what string) {
		if want > 0 {
			w.expect(got >= want, fmt.Sprintf("%s had %d %s", l.described.Name, got, what))
		}
	}
	acked, processed := w.Acked, w.Processed
	if minISR, _ := strconv.Atoi(l.described.Topics[0].Config["min.insync.replicas"]); w.lenient && minISR >= replicas {
		acked, processed = 0, 0
	}
	if l.Workload.Acks == "0" { // nothing is ever acknowledged, so count what has left the client
		grew(acked, now.Unknown-before.Unknown, "writes sent")
	} else {
		grew(acked, now.Acked-before.Acked, "writes acknowledged")
	}
	grew(w.Refused, now.Refused-before.Refused, "writes refused")
	if l.Workload.Grouped() {
		grew(processed, now.Processed-before.Processed, "records processed")
	}
	if w.Error != "" {
		grew(1, now.Errors[w.Error]-before.Errors[w.Error], "answers of "+w.Error)
	}
}

func (w *watch) lookAtCluster(ctx context.Context) {
	cluster := w.run.cluster
	if w.NewController != nil {
		active := cluster.ActiveController()
		same := active.ID == w.run.beforeFault.controller.ID
		w.expect(active.ID != history.None && same != *w.NewController, w.name(active.ID)+" is the active controller")
	}
	for _, n := range w.up {
		answers := n.Answers()
		w.expect(answers, n.Name+map[bool]string{true: " answers", false: " does not answer"}[answers])
	}
	if w.Healthy != nil {
		w.expectOutcome(*w.Healthy, cluster.Unhealthy(), "the cluster is healthy")
	}
	if w.CanCreateTopic != nil && w.trouble == nil {
		w.expectOutcome(*w.CanCreateTopic, tryTopic(ctx, cluster), "a topic was created, and has a leader")
	}
}

func (w *watch) expectOutcome(success bool, err error, seen string) {
	if err != nil {
		seen = err.Error()
	}
	w.expect(err == nil == success, seen)
}

func tryTopic(ctx context.Context, cluster *broker.Cluster) error {
	const limit = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	name := fmt.Sprintf("trial-%d", time.Now().UnixNano())
	up := slices.DeleteFunc(cluster.Brokers(), func(n *broker.Node) bool { return !n.Running() })
	if _, err := cluster.CreateTopics(ctx, broker.TopicSpec{Name: name, Partitions: 1, Replication: min(2, len(up))}); err != nil {
		return fmt.Errorf("no topic could be created in %s", limit)
	}
	if state, _ := cluster.Partition(history.Partition{Topic: name}); state.Leader == history.None {
		return fmt.Errorf("the new topic has no leader")
	}
	return nil
}
