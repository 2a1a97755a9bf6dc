package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
)

var reassignKind = Kind{
	Name:    "reassign",
	New:     func() Fault { return &reassign{Until: "in-sync"} },
	Instant: true,
	Traits:  trait.Set{Search: trait.Search{Openers: reassignOpeners}},
}

// reassignOpeners moves partition 0 to consecutive brokers, which start further on as the schedule grows.
func reassignOpeners(setup trait.Setup) []trait.Opener {
	if setup.Replication < 3 { // With fewer replicas, the new order could be the one that is in force.
		return nil
	}
	var replicas []int32
	for i := range setup.Replication {
		replicas = append(replicas, int32((setup.EarlierFaults+i)%setup.Cluster.Brokers+1))
	}
	slices.Reverse(replicas) // No rotation of the first assignment can now be the same.
	return []trait.Opener{{Settings: &reassign{To: replicas}}}
}

// reassign moves one partition of each of the workload's topics, or of one of Kafka's own, to other brokers.
type reassign struct {
	Topic     string  `yaml:"topic" oneof:"__consumer_offsets __transaction_state"`
	Partition int     `yaml:"partition" range:"0 1000"`
	To        []int32 `yaml:"to"`
	// Until is when the step ends. A move to a broker that is down can only be started.
	Until string `yaml:"until" oneof:"in-sync started"`
}

func (f *reassign) conflict(cluster broker.Spec) (string, error) {
	return "to", cluster.CheckReplicas(f.To)
}

func (f *reassign) inject(ctx context.Context, env *Env) (injected, error) {
	topics := env.Topics
	summary := fmt.Sprintf("move partition %d to brokers %v", f.Partition, f.To)
	if f.Topic != "" {
		topics = []string{f.Topic}
		summary = fmt.Sprintf("move %s-%d to brokers %v", f.Topic, f.Partition, f.To)
	}
	moves := assignment{}
	for _, topic := range topics {
		moves[history.Partition{Topic: topic, Index: int32(f.Partition)}] = f.To
	}
	fault := adminChange(summary, history.ChangesPlacement, history.MovesLeader)
	if moves.inEffect(env.Cluster) {
		return fault.unneeded("the partition is already there, or does not exist"), nil
	}
	if f.Until == "started" {
		fault.prove = fixedEvidence(fmt.Sprintf("the replicas include %v", f.To), nil)
		return fault, moves.request(ctx, env.Cluster, moves.started)
	}
	fault.prove = fixedEvidence(fmt.Sprintf("the replicas are %v, all in sync", f.To), nil)
	return fault, moves.apply(ctx, env.Cluster)
}

// assignment gives the replicas that each partition is to have.
type assignment map[history.Partition][]int32

// inEffect says whether each partition that exists has those replicas, all in sync.
func (a assignment) inEffect(cluster *broker.Cluster) bool {
	for partition, replicas := range a {
		state, exists := cluster.Partition(partition)
		if exists && (!slices.Equal(state.Replicas, replicas) || len(state.ISR) != len(replicas)) {
			return false
		}
	}
	return true
}

// started says whether each partition has its new replicas, beside any old ones.
func (a assignment) started(cluster *broker.Cluster) bool {
	for partition, replicas := range a {
		if state, _ := cluster.Partition(partition); len(without(replicas, state.Replicas...)) > 0 {
			return false
		}
	}
	return true
}

func (a assignment) apply(ctx context.Context, cluster *broker.Cluster) error {
	return a.request(ctx, cluster, a.inEffect)
}

func (a assignment) request(ctx context.Context, cluster *broker.Cluster, done func(*broker.Cluster) bool) error {
	request := func(ctx context.Context) error { return cluster.Reassign(ctx, a) }
	return administer(ctx, request, func() error {
		if !done(cluster) {
			return errors.New("the move has not finished")
		}
		return nil
	})
}
