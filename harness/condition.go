package harness

import (
	"context"
	"errors"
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

// unmetError is what was seen instead of a condition. Any other error means that nothing could be seen.
type unmetError string

func (e unmetError) Error() string { return string(e) }

func isUnmet(err error) bool {
	_, unmet := errors.AsType[unmetError](err)
	return unmet
}

// snapshot is the cluster at one moment, which later conditions compare with.
type snapshot struct {
	time       time.Duration
	timePaused time.Duration
	partitions map[history.Partition]history.PartitionState
	controller history.Controller
}

func (r *run) snapshot() snapshot {
	s := snapshot{
		time:       r.journal.now(),
		timePaused: r.journal.timePaused(),
		partitions: map[history.Partition]history.PartitionState{},
		controller: r.cluster.ActiveController(),
	}
	for _, c := range r.cases {
		for _, state := range r.cluster.Partitions(c.topicNames()[0]) {
			s.partitions[state.Partition] = state
		}
	}
	return s
}

// conditionScope says how much of a condition is checked.
type conditionScope int

const (
	wholeCondition conditionScope = iota
	// possibleParts leaves out what a topic's settings rule out while a replica is away: a lone replica has no
	// successor, and with min ISR equal to the number of replicas nothing is acknowledged.
	possibleParts
	// withoutCounts leaves out what the clients must have done, and keeps what the cluster must show.
	withoutCounts
)

// conditionCheck checks one condition, as often as one step needs.
type conditionCheck struct {
	*scenario.Condition
	run   *run
	scope conditionScope

	// The condition's roles are resolved to nodes, and each case's counts are taken, when the step starts.
	leader, inISR, outOfISR, inELR, up, on, longerThan []*broker.Node
	countsAtStart                                      []workloads.Counts
	firstHighWatermark                                 map[int32]int64
	servedBy                                           []*broker.Node
	started                                            time.Duration

	// seen and firstProblem are the outcome of the present evaluation.
	seen         []string
	firstProblem error
}

func (r *run) newConditionCheck(
	ctx context.Context, condition *scenario.Condition, scope conditionScope,
) (*conditionCheck, error) {
	check := &conditionCheck{Condition: condition, run: r, scope: scope, firstHighWatermark: map[int32]int64{}}
	check.started = r.journal.now()
	for _, c := range r.cases {
		check.countsAtStart = append(check.countsAtStart, c.workload.Counts())
	}
	on := condition.On
	if on == nil && (condition.Logged != "" || condition.KeptTail != nil || check.isAboutOffsets()) {
		on = nemesis.Targets{fmt.Sprintf("leader:%d", condition.Partition)}
	}
	roles := []struct {
		targets nemesis.Targets
		nodes   *[]*broker.Node
	}{
		{condition.Leader, &check.leader},
		{condition.InISR, &check.inISR},
		{condition.OutOfISR, &check.outOfISR},
		{condition.InELR, &check.inELR},
		{condition.Up, &check.up},
		{condition.LongerThan, &check.longerThan},
		{condition.ServedBy, &check.servedBy},
		{on, &check.on},
	}
	for _, role := range roles {
		if role.targets == nil {
			continue
		}
		nodes, err := r.nemesis.Resolve(ctx, role.targets)
		if err != nil {
			return nil, err
		}
		*role.nodes = nodes
	}
	return check, nil
}

// evaluate returns what it saw if the whole condition holds, and otherwise the first part that does not.
func (c *conditionCheck) evaluate(ctx context.Context) (string, error) {
	c.seen, c.firstProblem = nil, nil
	for i, running := range c.run.cases {
		state := c.partitionOf(running)
		c.checkLeader(state)
		c.checkISR(state)
		c.checkCounts(running, c.countsAtStart[i], len(state.Replicas))
	}
	c.checkCluster(ctx)
	c.checkReplicas(ctx)
	c.checkServedBy()
	c.checkCleaner(ctx)
	return strings.Join(c.seen, "; "), c.firstProblem
}

func (c *conditionCheck) partitionOf(running *runningCase) history.PartitionState {
	state, _ := c.run.cluster.Partition(history.Partition{Topic: running.topicNames()[0], Index: c.Partition})
	return state
}

// expect notes one part of the condition: whether it holds, and what was seen.
func (c *conditionCheck) expect(holds bool, seen string) {
	if !holds && c.firstProblem == nil {
		c.firstProblem = unmetError(seen)
	}
	if !slices.Contains(c.seen, seen) {
		c.seen = append(c.seen, seen)
	}
}

func (c *conditionCheck) nodeName(id int32) string {
	if n := c.run.cluster.Node(id); n != nil {
		return n.Name
	}
	return "nobody"
}

func (c *conditionCheck) checkLeader(state history.PartitionState) {
	seen := fmt.Sprintf("%s leads in epoch %d", c.nodeName(state.Leader), state.Epoch)
	offline := state.Leader == history.None
	if c.leader != nil {
		c.expect(slices.Contains(c.leader, c.run.cluster.Node(state.Leader)), seen)
	}
	if c.NewLeader != nil && (c.scope == wholeCondition || len(state.Replicas) > 1) {
		changed := state.Leader != c.run.beforeFault.partitions[state.Partition].Leader
		c.expect(!offline && changed == *c.NewLeader, seen)
	}
	if c.Offline != nil {
		c.expect(offline == *c.Offline, seen)
	}
}

func (c *conditionCheck) checkISR(state history.PartitionState) {
	seen := fmt.Sprintf("the ISR is %v", state.ISR)
	if c.ISR > 0 {
		c.expect(len(state.ISR) == c.ISR, seen)
	}
	for _, n := range c.inISR {
		c.expect(slices.Contains(state.ISR, n.ID), seen)
	}
	for _, n := range c.outOfISR {
		c.expect(!slices.Contains(state.ISR, n.ID), seen)
	}
	for _, n := range c.inELR {
		c.expect(slices.Contains(state.ELR, n.ID), fmt.Sprintf("the eligible leader replicas are %v", state.ELR))
	}
}

func (c *conditionCheck) checkCounts(running *runningCase, before workloads.Counts, replicas int) {
	now := running.workload.Counts()
	expectAtLeast := func(want, got int64, what string) {
		if want > 0 {
			c.expect(got >= want, fmt.Sprintf("%s had %d %s", running.slot.Name, got, what))
		}
	}
	if answers := now.Errors[c.NoError]; c.NoError != "" {
		c.expect(answers == 0, fmt.Sprintf("%s had %d answers of %s", running.slot.Name, answers, c.NoError))
	}
	acked, processed := c.Acked, c.Processed
	minISR, _ := strconv.Atoi(running.description.Topics[0].Config["min.insync.replicas"])
	if c.scope == possibleParts && minISR >= replicas {
		acked, processed = 0, 0
	}
	// With acks=0 nothing is ever acknowledged, so what has left the client counts instead.
	switch {
	case c.scope == withoutCounts:
		return
	case running.Workload.Acks == "0":
		expectAtLeast(acked, now.Unknown-before.Unknown, "writes sent")
	case running.application != nil: // Only its writes with acks=0 are unknown while it runs.
		expectAtLeast(acked, now.Acked-before.Acked+now.Unknown-before.Unknown, "writes acknowledged")
	default:
		expectAtLeast(acked, now.Acked-before.Acked, "writes acknowledged")
	}
	expectAtLeast(c.Refused, now.Refused-before.Refused, "writes refused")
	if running.Workload.Processes() {
		expectAtLeast(processed, now.Processed-before.Processed, "records processed")
	}
	if c.Error != "" {
		expectAtLeast(1, now.Errors[c.Error]-before.Errors[c.Error], "answers of "+c.Error)
	}
}

func (c *conditionCheck) checkCluster(ctx context.Context) {
	cluster := c.run.cluster
	if c.NewController != nil {
		active := cluster.ActiveController().ID
		changed := active != c.run.beforeFault.controller.ID
		c.expect(active != history.None && changed == *c.NewController, c.nodeName(active)+" is the active controller")
	}
	for _, n := range c.up {
		if n.Answers() {
			c.expect(true, n.Name+" answers")
		} else {
			c.expect(false, n.Name+" does not answer")
		}
	}
	if c.Fired != "" {
		if c.run.nemesis.Fired(c.Fired) {
			c.expect(true, c.Fired+" has fired")
		} else {
			c.expect(false, c.Fired+" has not fired")
		}
	}
	if c.Healthy != nil {
		c.expectOutcome(*c.Healthy, cluster.Unhealthy(), "the cluster is healthy")
	}
	if c.CanCreateTopic != nil && c.firstProblem == nil {
		c.expectOutcome(*c.CanCreateTopic, tryCreatingTopic(ctx, cluster), "a topic was created, and has a leader")
	}
}

// expectOutcome is expect for something that was tried, and should have succeeded or failed.
func (c *conditionCheck) expectOutcome(wantSuccess bool, err error, success string) {
	if err != nil {
		c.expect(!wantSuccess, err.Error())
	} else {
		c.expect(wantSuccess, success)
	}
}

func tryCreatingTopic(ctx context.Context, cluster *broker.Cluster) error {
	const limit = 3 * time.Second
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	running := slices.DeleteFunc(cluster.Brokers(), func(n *broker.Node) bool { return !n.Running() })
	spec := broker.TopicSpec{
		Name:        fmt.Sprintf("trial-%d", time.Now().UnixNano()),
		Partitions:  1,
		Replication: min(2, len(running)),
	}
	if _, err := cluster.CreateTopics(ctx, spec); err != nil {
		return fmt.Errorf("no topic could be created in %s", limit)
	}
	if state, _ := cluster.Partition(history.Partition{Topic: spec.Name}); state.Leader == history.None {
		return errors.New("the new topic has no leader")
	}
	return nil
}
