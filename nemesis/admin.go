package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

const adminPatience = 60 * time.Second

// administer sends an operator's request, and waits for the brokers to show its result.
func (e *Env) administer(ctx context.Context, change injected, ask func(context.Context) error, shown evidence) (injected, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, adminPatience, fmt.Errorf("no result after %s", adminPatience))
	defer cancel()
	change.healed = known("it is an operator's change, and stays", nil)
	err := ask(ctx)
	if err == nil {
		err = broker.Await(ctx, func() error {
			text, err := shown(ctx)
			change.prove = known(text, nil)
			return err
		})
	}
	return change, err
}

func (e *Env) partitions() (states []history.PartitionState) {
	for _, topic := range e.Topics {
		states = append(states, e.Cluster.Partitions(topic)...)
	}
	return states
}

// elect is kafka-leader-election for the workload's partitions that need it.
type elect struct {
	Type string `yaml:"type" oneof:"preferred unclean"`
	// Rotate first makes the next replica the preferred one, so that a balanced topic has something to elect.
	Rotate bool `yaml:"rotate"`
}

func (f *elect) conflict(cluster broker.Spec) (string, error) {
	if cluster.Existing != nil && f.Type != "preferred" {
		return "type", errors.New("an unclean election can lose data, so it is only for a lab")
	}
	if f.Rotate && f.Type != "preferred" {
		return "rotate", errors.New("rotate goes only with a preferred election")
	}
	return "", nil
}

// rotate changes only the order of the replicas, so no data moves.
func (e *Env) rotate(ctx context.Context, states []history.PartitionState) error {
	orders := map[history.Partition][]int32{}
	for _, state := range states {
		if len(state.Replicas) == 1 {
			return fmt.Errorf("%s has one replica, so its leader cannot change", state.Partition)
		}
		next := slices.Index(state.Replicas, state.Leader) + 1
		orders[state.Partition] = slices.Concat(state.Replicas[next:], state.Replicas[:next])
	}
	_, err := e.assign(ctx, injected{}, orders)
	return err
}

func (f *elect) inject(ctx context.Context, env *Env) (injected, error) {
	election := injected{summary: "hold a " + f.Type + " election", effects: []history.Effect{history.MovesLeader}}
	settled := func(state history.PartitionState) bool { return state.Leader == state.Replicas[0] }
	if f.Type == "unclean" {
		election.summary, election.effects = "hold an unclean election", append(election.effects, history.ElectsUnclean)
		settled = func(state history.PartitionState) bool { return state.Leader != history.None }
	}
	due := slices.DeleteFunc(env.partitions(), settled)
	if f.Rotate {
		due, election.summary = env.partitions(), "prefer the next replica, and hold a preferred election"
		if err := env.rotate(ctx, due); err != nil {
			return election, err
		}
	}
	if len(due) == 0 {
		election.prove = known("", errors.New("no partition needed that election"))
		return election, nil
	}
	var partitions []history.Partition
	for _, state := range due {
		partitions = append(partitions, state.Partition)
	}
	return env.administer(ctx, election, func(ctx context.Context) error {
		return env.Cluster.ElectLeaders(ctx, partitions, f.Type == "unclean")
	}, func(context.Context) (text string, err error) {
		for _, before := range due {
			now, _ := env.Cluster.Partition(before.Partition)
			if !settled(now) {
				return "", fmt.Errorf("%s still has leader %d", now.Partition, now.Leader)
			}
			text = fmt.Sprintf("%d partitions changed leader, such as %s to %s", len(due), now.Partition, env.Cluster.Node(now.Leader).Name)
		}
		return text, nil
	})
}

// reassign moves one partition of each of the workload's topics, or of one of Kafka's own, to other brokers.
type reassign struct {
	Topic     string  `yaml:"topic" oneof:"__consumer_offsets __transaction_state"`
	Partition int     `yaml:"partition" range:"0 1000"`
	To        []int32 `yaml:"to"`
}

func (f *reassign) conflict(cluster broker.Spec) (string, error) {
	return "to", cluster.CheckReplicas(f.To)
}

func (f *reassign) inject(ctx context.Context, env *Env) (injected, error) {
	move := injected{
		summary: fmt.Sprintf("move partition %d to brokers %v", f.Partition, f.To),
		effects: []history.Effect{history.ChangesPlacement, history.MovesLeader},
	}
	if f.Topic != "" {
		move.summary = fmt.Sprintf("move %s-%d to brokers %v", f.Topic, f.Partition, f.To)
		env = &Env{Cluster: env.Cluster, Topics: []string{f.Topic}}
	}
	orders := map[history.Partition][]int32{}
	for _, topic := range env.Topics {
		orders[history.Partition{Topic: topic, Index: int32(f.Partition)}] = f.To
	}
	if env.assigned(orders) {
		move.prove = known("", errors.New("the partition is already there, or does not exist"))
		return move, nil
	}
	return env.assign(ctx, move, orders)
}

func (e *Env) assigned(orders map[history.Partition][]int32) bool {
	return !slices.ContainsFunc(e.partitions(), func(state history.PartitionState) bool {
		to, moves := orders[state.Partition]
		return moves && (!slices.Equal(state.Replicas, to) || len(state.ISR) != len(to))
	})
}

func (e *Env) assign(ctx context.Context, move injected, orders map[history.Partition][]int32) (injected, error) {
	var proof string
	for _, to := range orders {
		proof = fmt.Sprintf("the replicas are %v, all in sync", to)
	}
	return e.administer(ctx, move, func(ctx context.Context) error {
		return e.Cluster.Reassign(ctx, orders)
	}, func(context.Context) (string, error) {
		if !e.assigned(orders) {
			return "", errors.New("the move has not finished")
		}
		return proof, nil
	})
}

// addPartitions grows each of the workload's topics.
type addPartitions struct {
	Count int `yaml:"count" range:"1 1000"`
}

func (f *addPartitions) inject(ctx context.Context, env *Env) (injected, error) {
	growth := injected{summary: fmt.Sprintf("add %d partitions", f.Count), effects: []history.Effect{history.ChangesPlacement}}
	before, counts := len(env.partitions()), map[string]int{}
	for _, topic := range env.Topics {
		counts[topic] = len(env.Cluster.Partitions(topic)) + f.Count
	}
	return env.administer(ctx, growth, func(ctx context.Context) error {
		return env.Cluster.CreatePartitions(ctx, counts)
	}, func(context.Context) (string, error) {
		if now := len(env.partitions()); now < before+f.Count*len(env.Topics) {
			return "", fmt.Errorf("there are %d partitions", now)
		}
		return fmt.Sprintf("%s has %d partitions", env.Topics[0], len(env.Cluster.Partitions(env.Topics[0]))), nil
	})
}
