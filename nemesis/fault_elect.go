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

var electKind = Kind{
	Name:    "elect",
	New:     func() Fault { return &elect{Type: "preferred"} },
	Instant: true,
	Traits: trait.Set{
		Drill: trait.Drill{
			Means: trait.AdminRequest,
			Do:    "hold a preferred election for {topic} alone, after any change in the order of its replicas",
			Undo:  "none is needed",
		},
		Search: trait.Search{Openers: func(setup trait.Setup) []trait.Opener {
			if setup.Replication == 1 {
				return nil
			}
			return []trait.Opener{{Settings: &elect{Rotate: true}}}
		}},
	},
}

// elect is kafka-leader-election for the workload's partitions that need it.
type elect struct {
	Type string `yaml:"type" oneof:"preferred unclean"`
	// Rotate first makes the next replica the preferred one, so that a balanced topic has something to elect.
	Rotate bool `yaml:"rotate"`
}

func (f *elect) unclean() bool { return f.Type == "unclean" }

func (f *elect) conflict(cluster broker.Spec) (string, error) {
	if f.unclean() && cluster.Existing != nil {
		return "type", errors.New("an unclean election can lose data, so it is only for a lab")
	}
	if f.unclean() && f.Rotate {
		return "rotate", errors.New("rotate goes only with a preferred election")
	}
	return "", nil
}

// elected says whether the partition has the leader that this election would give it.
func (f *elect) elected(state history.PartitionState) bool {
	if f.unclean() {
		return state.Leader != history.None
	}
	return state.Leader == state.Replicas[0]
}

func (f *elect) inject(ctx context.Context, env *Env) (injected, error) {
	fault := adminChange("hold a preferred election", history.MovesLeader)
	due := slices.DeleteFunc(env.partitions(), f.elected)
	switch {
	case f.unclean():
		fault = adminChange("hold an unclean election", history.MovesLeader, history.ElectsUnclean)
	case f.Rotate:
		fault.summary = "prefer the next replica, and hold a preferred election"
		due = env.partitions()
		if err := preferNextReplica(ctx, env.Cluster, due); err != nil {
			return fault, err
		}
	}
	if len(due) == 0 {
		return fault.unneeded("no partition needed that election"), nil
	}

	var partitions []history.Partition
	for _, state := range due {
		partitions = append(partitions, state.Partition)
	}
	request := func(ctx context.Context) error { return env.Cluster.ElectLeaders(ctx, partitions, f.unclean()) }
	var last history.PartitionState
	err := administer(ctx, request, func() error {
		for _, partition := range partitions {
			last, _ = env.Cluster.Partition(partition)
			if !f.elected(last) {
				return fmt.Errorf("%s still has leader %d", partition, last.Leader)
			}
		}
		return nil
	})
	if err != nil {
		return fault, err
	}
	leader := env.Cluster.Node(last.Leader).Name
	proof := fmt.Sprintf("%d partitions changed leader, such as %s to %s", len(due), last.Partition, leader)
	fault.prove = fixedEvidence(proof, nil)
	return fault, nil
}

// preferNextReplica changes only the order of the replicas, so no data moves.
func preferNextReplica(ctx context.Context, cluster *broker.Cluster, states []history.PartitionState) error {
	rotated := assignment{}
	for _, state := range states {
		if len(state.Replicas) == 1 {
			return fmt.Errorf("%s has one replica, so its leader cannot change", state.Partition)
		}
		next := slices.Index(state.Replicas, state.Leader) + 1
		rotated[state.Partition] = slices.Concat(state.Replicas[next:], state.Replicas[:next])
	}
	return rotated.apply(ctx, cluster)
}
