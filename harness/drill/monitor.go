package drill

import (
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/clock"
)

const (
	// maxSilence is how long a node that the fault did not hit may go without answering.
	maxSilence = 2 * time.Second
	// electionTimeout covers ZooKeeper's default session, and the elections of a large cluster after it.
	electionTimeout = 30 * time.Second
)

// monitor looks for unplanned damage to an existing cluster, from a fault's start until its nodes are back.
type monitor struct {
	targets, others []*broker.Node
	// manual is set if the operator undoes the fault, and so may do it early.
	manual bool
	// heldSince is nil while the fault is still being caused, which takes minutes if a stop command is slow.
	heldSince atomic.Pointer[time.Time]

	cancel context.CancelFunc
	// ended is closed when damage has been found, when the operator has undone the fault, or after stop.
	ended  chan struct{}
	damage []string
}

// startMonitor calls onDamage as soon as it finds any.
func startMonitor(
	ctx context.Context, cluster *broker.Cluster, targets []string, manual bool, onDamage func([]string),
) *monitor {
	m := &monitor{manual: manual, ended: make(chan struct{})}
	for _, n := range cluster.Nodes() {
		if slices.Contains(targets, n.Name) {
			m.targets = append(m.targets, n)
		} else {
			m.others = append(m.others, n)
		}
	}
	ctx, m.cancel = context.WithCancel(ctx)
	go func() {
		defer close(m.ended)
		defer m.cancel()
		if m.damage = m.watch(ctx); len(m.damage) > 0 {
			onDamage(m.damage)
		}
	}()
	return m
}

// stop returns the damage that was found.
func (m *monitor) stop() []string {
	m.cancel()
	<-m.ended
	return m.damage
}

// watch returns as soon as it finds damage. It returns none when ctx ends, or when the operator has undone the fault.
func (m *monitor) watch(ctx context.Context) (damage []string) {
	partitionDamage := make(chan []string, 1)
	go func() { partitionDamage <- m.watchPartitions(ctx) }()

	ticker := time.NewTicker(broker.ObserveEvery)
	defer ticker.Stop()
	// After a pause of this process every node looks silent, so silence counts only once it has run for a while.
	var lastPause time.Time
	lastTick := time.Now()
	for {
		if time.Since(lastTick) > maxSilence/2 {
			lastPause = time.Now()
		}
		lastTick = time.Now()
		if time.Since(lastPause) > maxSilence {
			damage = m.silentNodes()
		}
		undone := m.manual && slices.ContainsFunc(m.targets, (*broker.Node).Answers)
		if len(damage) > 0 || undone {
			return damage
		}
		if len(partitionDamage) > 0 || ctx.Err() != nil {
			return <-partitionDamage
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
		}
	}
}

// silentNodes finds the loss of a second node without waiting for Kafka to fence it, which takes a whole session.
func (m *monitor) silentNodes() (damage []string) {
	for _, n := range m.others {
		if n.Silence() > maxSilence {
			damage = append(damage, n.Name+" has stopped answering too.")
		}
	}
	return damage
}

// watchPartitions asks the other brokers in turn about every partition, until it finds damage or ctx ends.
// Damage must show twice in a row, because a topic that is being created has no leader for a moment.
func (m *monitor) watchPartitions(ctx context.Context) []string {
	brokers := slices.DeleteFunc(slices.Clone(m.others), func(n *broker.Node) bool { return !n.Broker })
	var targets []int32
	for _, n := range m.targets {
		targets = append(targets, n.ID)
	}
	damagedBefore := false
	for turn := 0; len(brokers) > 0 && clock.Sleep(ctx, pollInterval); turn++ {
		state, err := listPartitions(ctx, brokers[turn%len(brokers)])
		heldSince := m.heldSince.Load()
		damage := state.damage(targets, heldSince == nil || time.Since(*heldSince) < electionTimeout)
		if err != nil && ctx.Err() == nil {
			damage = []string{fmt.Sprintf("The other topics can no longer be watched: %v.", err)}
		}
		if len(damage) > 0 && damagedBefore {
			return damage
		}
		damagedBefore = len(damage) > 0
	}
	<-ctx.Done()
	return nil
}
