package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

// upgrade restarts nodes on the next version one at a time, controllers first. A rollback goes the other way.
type upgrade struct {
	// Brokers stops after that many, which leaves the versions mixed. Zero goes on to the end.
	Brokers int `yaml:"brokers" range:"1 100"`
	back    bool
}

func (f *upgrade) due(cluster *broker.Cluster) (nodes []*broker.Node) {
	order := append(without(cluster.Nodes(), cluster.Brokers()), cluster.Brokers()...)
	if f.back {
		slices.Reverse(order)
	}
	brokers := 0
	for _, n := range order {
		if n.ZooKeeper || n.Upgraded() != f.back || f.Brokers > 0 && brokers == f.Brokers {
			continue
		}
		if nodes = append(nodes, n); n.Broker {
			brokers++
		}
	}
	return nodes
}

func (f *upgrade) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, verb := f.due(env.Cluster), map[bool]string{false: "upgrade ", true: "roll back "}[f.back]
	roll, err := env.rollTo(ctx, nodes, !f.back)
	roll.summary = verb + list(nodes) + " in turn"
	roll.prove = known(onEach(nodes, func(n *broker.Node) (string, error) {
		version, err := n.Version()
		return "runs " + version, err
	}))
	if len(nodes) == 0 {
		roll.prove = known("", errors.New("every node was on that version already"))
	}
	return roll, err
}

func (e *Env) rollTo(ctx context.Context, nodes []*broker.Node, upgraded bool) (roll injected, err error) {
	for i := 0; i < len(nodes) && err == nil; i++ {
		err = rollOne(ctx, e.Cluster, nodes[i], broker.Terminate, func() error { return nodes[i].SetUpgraded(ctx, upgraded) })
	}
	return injected{nodes: nodes, effects: []history.Effect{history.StopsProcess}, healed: answering(nodes)}, err
}

// finalize is kafka-features upgrade --release-version or, with ZooKeeper, a roll to the new protocol version.
type finalize struct{}

func (*finalize) inject(ctx context.Context, env *Env) (injected, error) {
	final := injected{healed: known("it cannot be undone, and stays", nil)}
	done, err := env.Cluster.Finalize(ctx)
	if err == nil && env.Cluster.Spec().ZooKeeper {
		final, err = env.rollTo(ctx, env.Cluster.Brokers(), true)
		done = fmt.Sprintf("every broker restarted with %s", done)
	}
	if final.summary, final.prove = "finalize the upgrade", known(done, nil); done == "" {
		final.prove = known("", errors.New("no feature was upgraded"))
	}
	return final, err
}
