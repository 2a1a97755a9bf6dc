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

var rackOutageKind = Kind{
	Name:   "rack-outage",
	New:    func() Fault { return &rackOutage{} },
	Traits: trait.Set{Search: trait.Search{Weight: 1, Choices: rackOutageChoices, Targets: trait.OwnTargets}},
}

// rackOutageChoices lists each rack once for each of its brokers.
func rackOutageChoices(setup trait.Setup) []trait.Choice {
	var all []trait.Choice
	racks := setup.Cluster.Racks
	for _, rack := range racks {
		all = append(all, trait.Choice{
			Settings: &rackOutage{Rack: rack},
			Harm:     trait.UncleanShutdown,
			Brokers:  len(racks) - len(without(racks, rack)),
		})
	}
	return all
}

// rackOutage kills every broker of one rack at once.
type rackOutage struct {
	Rack string `yaml:"rack"`
}

func (f *rackOutage) conflict(cluster broker.Spec) (string, error) {
	if !slices.Contains(cluster.Racks, f.Rack) {
		const problem = "no broker is on rack %q; name one of cluster.racks, which are %v"
		return "rack", fmt.Errorf(problem, f.Rack, cluster.Racks)
	}
	return "", nil
}

func (f *rackOutage) targets() Targets { return Targets{"rack:" + f.Rack} }

func (f *rackOutage) inject(ctx context.Context, env *Env) (injected, error) {
	kill := down{aim: aimAt(f.targets()...), how: broker.Kill}
	fault, err := kill.inject(ctx, env)
	fault.summary = fmt.Sprintf("lose rack %s: %s", f.Rack, fault.summary)
	return fault, err
}

var quorumLossKind = Kind{
	Name:   "quorum-loss",
	New:    func() Fault { return &quorumLoss{} },
	Traits: trait.Set{Search: trait.Search{Weight: 1, Choices: quorumLossChoices, Targets: trait.OwnTargets}},
}

func quorumLossChoices(setup trait.Setup) []trait.Choice {
	switch cluster := setup.Cluster; {
	case cluster.ZooKeeper:
		return nil
	case cluster.Combined:
		return []trait.Choice{{Harm: trait.UncleanShutdown, Brokers: votersToLoseQuorum(cluster.Controllers)}}
	default:
		return choices(trait.Harmless)
	}
}

func votersToLoseQuorum(voters int) int { return (voters + 1) / 2 }

// quorumLoss kills so many controllers, the active one among them, that the rest are no majority.
type quorumLoss struct{}

func (*quorumLoss) conflict(cluster broker.Spec) (string, error) {
	if cluster.ZooKeeper {
		return "fault", errors.New("quorum-loss needs KRaft; with ZooKeeper, kill the target `zookeeper`")
	}
	return "", nil
}

func (*quorumLoss) targets() Targets { return Targets{"controller", "controllers"} }

func (f *quorumLoss) inject(ctx context.Context, env *Env) (injected, error) {
	voters, err := env.resolve(ctx, f.targets())
	if err != nil {
		return injected{}, err
	}
	fault := takeDown(ctx, voters[:votersToLoseQuorum(len(voters))], broker.Kill)
	fault.summary += ", and with that the quorum"
	proveKilled := fault.prove
	fault.prove = func(ctx context.Context) (string, error) {
		exits, err := proveKilled(ctx)
		if env.Cluster.ActiveController().ID != history.None {
			err = errors.Join(err, errors.New("a controller is still active"))
		}
		return exits + "; no controller was active", err
	}
	fault.healed = func(context.Context) (string, error) {
		active := env.Cluster.ActiveController()
		if active.ID == history.None {
			return "", errors.New("no controller is active")
		}
		return fmt.Sprintf("%s leads the quorum in epoch %d", env.Cluster.Node(active.ID).Name, active.Epoch), nil
	}
	return fault, nil
}
