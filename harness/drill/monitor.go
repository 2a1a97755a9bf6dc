package drill

import (
	"context"
	"fmt"
	"slices"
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

// monitor looks for unplanned damage to an existing cluster while a fault is held.
type monitor struct {
	// target is the node that the fault hit. On an existing cluster there is only one.
	target *broker.Node
	others []*broker.Node
	// manual is set if the operator undoes the fault, and so may do it early.
	manual bool
}

func newMonitor(cluster *broker.Cluster, targets []string, manual bool) monitor {
	m := monitor{manual: manual}
	for _, n := range cluster.Nodes() {
		if slices.Contains(targets, n.Name) {
			m.target = n
		} else {
			m.others = append(m.others, n)
		}
	}
	return m
}

// watch returns as soon as it finds damage. It returns none when ctx ends, or when the operator has undone the fault.
func (m monitor) watch(ctx context.Context) (damage []string) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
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
		undone := m.manual && m.target.Answers()
		if len(damage) > 0 || undone {
			return damage
		}
		if len(partitionDamage) > 0 || ctx.Err() != nil {
			return <-partitionDamage
		}
		<-ticker.C
	}
}

// silentNodes finds the loss of a second node without waiting for Kafka to fence it, which takes a whole session.
func (m monitor) silentNodes() (damage []string) {
	for _, n := range m.others {
		if n.Silence() > maxSilence {
			damage = append(damage, n.Name+" has stopped answering too.")
		}
	}
	return damage
}

// watchPartitions asks the other brokers in turn about every partition, until it finds damage or ctx ends.
// Damage must show twice in a row, because a topic that is being created has no leader for a moment.
func (m monitor) watchPartitions(ctx context.Context) []string {
	brokers := slices.DeleteFunc(slices.Clone(m.others), func(n *broker.Node) bool { return !n.Broker })
	electionsEnd := time.Now().Add(electionTimeout)
	damagedBefore := false
	for turn := 0; len(brokers) > 0 && clock.Sleep(ctx, pollInterval); turn++ {
		state, err := listPartitions(ctx, brokers[turn%len(brokers)])
		damage := state.damage(m.target.ID, time.Now().Before(electionsEnd))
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
