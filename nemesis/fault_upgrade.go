package nemesis

import (
	"context"
	"slices"

	"github.com/ackproof/ackproof/broker"
)

var upgradeKind = Kind{Name: "upgrade", New: func() Fault { return &upgrade{} }, Instant: true, Upgrade: true}

var rollbackKind = Kind{
	Name:    "rollback",
	New:     func() Fault { return &upgrade{rollBack: true} },
	Instant: true,
	Upgrade: true,
}

// upgrade restarts nodes on the next version one at a time, controllers first. A rollback goes the other way.
type upgrade struct {
	// Brokers stops after that many, which leaves the versions mixed. Zero goes on to the end.
	Brokers  int `yaml:"brokers" range:"1 100"`
	rollBack bool
}

func (f *upgrade) inject(ctx context.Context, env *Env) (injected, error) {
	nodes := f.nodesToRestart(env.Cluster)
	fault, err := env.rollToVersion(ctx, nodes, !f.rollBack)
	verb := "upgrade "
	if f.rollBack {
		verb = "roll back "
	}
	fault.summary = verb + joinNames(nodes) + " in turn"
	fault.prove = fixedEvidence(onEach(nodes, func(n *broker.Node) (string, error) {
		version, err := n.Version()
		return "runs " + version, err
	}))
	if len(nodes) == 0 {
		fault.prove = unproven("every node was on that version already")
	}
	return fault, err
}

func (f *upgrade) nodesToRestart(cluster *broker.Cluster) []*broker.Node {
	order := append(without(cluster.Nodes(), cluster.Brokers()...), cluster.Brokers()...)
	if f.rollBack {
		slices.Reverse(order)
	}
	wantUpgraded := !f.rollBack
	var nodes []*broker.Node
	brokers := 0
	for _, n := range order {
		if f.Brokers > 0 && brokers == f.Brokers {
			break
		}
		if n.ZooKeeper || n.Upgraded() == wantUpgraded {
			continue
		}
		nodes = append(nodes, n)
		if n.Broker {
			brokers++
		}
	}
	return nodes
}

func (e *Env) rollToVersion(ctx context.Context, nodes []*broker.Node, upgraded bool) (injected, error) {
	return e.roll(ctx, nodes, broker.Terminate, func(n *broker.Node) error { return n.SetUpgraded(ctx, upgraded) })
}

var finalizeKind = Kind{Name: "finalize", New: func() Fault { return &finalize{} }, Instant: true, Upgrade: true}

// finalize is kafka-features upgrade --release-version or, with ZooKeeper, a roll to the new protocol version.
type finalize struct{}

func (*finalize) inject(ctx context.Context, env *Env) (injected, error) {
	fault := injected{healed: fixedEvidence("it cannot be undone, and stays", nil)}
	change, err := env.Cluster.Finalize(ctx)
	if err == nil && env.onZooKeeper() {
		fault, err = env.rollToVersion(ctx, env.Cluster.Brokers(), true)
		change = "every broker restarted with " + change
	}
	fault.summary = "finalize the upgrade"
	fault.prove = fixedEvidence(change, nil)
	if change == "" {
		fault.prove = unproven("no feature was upgraded")
	}
	return fault, err
}
