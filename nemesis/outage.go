package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

// rackOutage kills every broker of one rack at once.
type rackOutage struct {
	Rack string `yaml:"rack"`
}

func (f *rackOutage) conflict(cluster broker.Spec) (string, error) {
	if !slices.Contains(cluster.Racks, f.Rack) {
		return "rack", fmt.Errorf("no broker is on rack %q; name one of cluster.racks, which are %v", f.Rack, cluster.Racks)
	}
	return "", nil
}

func (f *rackOutage) aimedAt() Targets { return Targets{"rack:" + f.Rack} }

func (f *rackOutage) inject(ctx context.Context, env *Env) (injected, error) {
	outage, err := (&down{aim{f.aimedAt()}, broker.Kill}).inject(ctx, env)
	outage.summary = fmt.Sprintf("lose rack %s: %s", f.Rack, outage.summary)
	return outage, err
}

// quorumLoss kills a majority of the controllers, the active one among them.
type quorumLoss struct{}

func (*quorumLoss) conflict(cluster broker.Spec) (string, error) {
	if cluster.ZooKeeper {
		return "fault", errors.New("quorum-loss needs KRaft; with ZooKeeper, kill the target `zookeeper`")
	}
	return "", nil
}

func (*quorumLoss) aimedAt() Targets { return Targets{"controller", "controllers"} }

func (f *quorumLoss) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.aimedAt())
	if err != nil {
		return injected{}, err
	}
	loss := takeDown(ctx, nodes[:(len(nodes)+1)/2], broker.Kill)
	killed := loss.prove
	loss.summary += ", and with that the quorum"
	loss.prove = func(ctx context.Context) (string, error) {
		text, err := killed(ctx)
		if env.Cluster.ActiveController().ID != history.None {
			err = errors.Join(err, errors.New("a controller is still active"))
		}
		return text + "; no controller was active", err
	}
	loss.healed = func(context.Context) (string, error) {
		active := env.Cluster.ActiveController()
		if active.ID == history.None {
			return "", errors.New("no controller is active")
		}
		return fmt.Sprintf("%s leads the quorum in epoch %d", env.Cluster.Node(active.ID).Name, active.Epoch), nil
	}
	return loss, nil
}
