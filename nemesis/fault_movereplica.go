package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/trait"
)

var moveReplicaKind = Kind{
	Name:    "move-replica",
	New:     func() Fault { return &moveReplica{aim: aimAt("leader")} },
	Instant: true,
	Traits: trait.Set{Search: trait.Search{Openers: func(setup trait.Setup) []trait.Opener {
		if setup.Cluster.LogDirs < 2 {
			return nil
		}
		return []trait.Opener{{Then: trait.NextFaultOnSameNode}}
	}}},
}

// moveReplica moves a broker's replica of one partition to another of its log directories.
type moveReplica struct {
	aim       `yaml:",inline"`
	Partition int32 `yaml:"partition" range:"0 1000"`
	// oneDisk is where it goes. By default that is the next log directory.
	oneDisk `yaml:",inline"`
}

func (f *moveReplica) conflict(cluster broker.Spec) (string, error) {
	if cluster.LogDirs < 2 {
		return "fault", errors.New("move-replica needs several log directories; set cluster.log-dirs to 2 or more")
	}
	return f.oneDisk.conflict(cluster)
}

func (f *moveReplica) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	p := history.Partition{Topic: env.Topics[0], Index: f.Partition}
	fault := adminChange(fmt.Sprintf("move %s to another log directory of %s", p, joinNames(nodes)))
	fault.nodes = nodes
	moves, err := onEach(nodes, func(n *broker.Node) (string, error) { return f.move(ctx, env.Cluster.Lab(), n, p) })
	fault.prove = fixedEvidence(moves, nil)
	return fault, err
}

// move goes through the next log directory if the replica is already where it should end, so that it always moves.
func (f *moveReplica) move(ctx context.Context, lab backend.Lab, n *broker.Node, p history.Partition) (string, error) {
	dirs, err := lab.LogDirs(ctx, n.ID)
	from := logDirOf(dirs, p)
	if err != nil || from == 0 {
		return "", errors.Join(fmt.Errorf("no log directory has %s", p), err)
	}
	route := []int{from%len(dirs) + 1}
	switch f.LogDir {
	case 0:
	case from:
		route = append(route, from)
	default:
		route = []int{f.LogDir}
	}
	proof := fmt.Sprintf("moved it from log directory %d", from)
	for _, to := range route {
		request := func(ctx context.Context) error { return lab.MoveReplica(ctx, n.ID, p, to) }
		err := administer(ctx, request, func() error {
			if dirs, err := lab.LogDirs(ctx, n.ID); err != nil || logDirOf(dirs, p) != to {
				return errors.Join(errors.New("the move has not finished"), err)
			}
			// A broker lists the new directory before it has given up the old one, and cannot start again if it dies
			// then. It holds the partition's lock meanwhile, so its answer to this shows that the move is over.
			_, err := n.Offsets(ctx, p)
			return err
		})
		if err != nil {
			return "", err
		}
		proof += fmt.Sprintf(" to %d", to)
	}
	return proof, nil
}

// logDirOf returns the number of the log directory that has a replica, or zero.
func logDirOf(dirs []backend.LogDir, p history.Partition) int {
	return 1 + slices.IndexFunc(dirs, func(dir backend.LogDir) bool { return slices.Contains(dir.Replicas, p) })
}
