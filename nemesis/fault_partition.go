package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

var partitionKind = Kind{
	Name:   "partition",
	New:    func() Fault { return &partition{aim: aimAt("leader")} },
	Needs:  firewall,
	Traits: trait.Set{Search: trait.Search{Weight: 5, Choices: onSeveralNodes(), RemovesNode: true}},
}

// onSeveralNodes gives the search harmless choices, unless the cluster is a single node.
func onSeveralNodes(settings ...Fault) func(trait.Setup) []trait.Choice {
	return func(setup trait.Setup) []trait.Choice {
		if len(setup.Cluster.Nodes()) == 1 {
			return nil
		}
		return choices(trait.Harmless, settings...)
	}
}

// partition cuts nodes off from others, by default from all. Clients still reach both sides.
type partition struct {
	aim  `yaml:",inline"`
	From Targets `yaml:"from"`
}

func (f *partition) sides(ctx context.Context, env *Env) (inside, outside []*broker.Node, err error) {
	inside, err = env.resolve(ctx, f.Target)
	if err != nil {
		return nil, nil, err
	}
	outside = env.Cluster.Nodes()
	if f.From != nil {
		outside, err = env.resolve(ctx, f.From)
	}
	return inside, without(outside, inside...), err
}

func (f *partition) inject(ctx context.Context, env *Env) (injected, error) {
	inside, outside, err := f.sides(ctx, env)
	if err != nil {
		return injected{}, err
	}
	summary := fmt.Sprintf("cut %s off from %s", joinNames(inside), joinNames(outside))
	return env.applyCut(ctx, cutBothWays(inside, outside), inside, summary)
}

var oneWayKind = Kind{
	Name:  "one-way",
	New:   func() Fault { return &oneWay{partition: partition{aim: aimAt("leader")}, Direction: "in"} },
	Needs: firewall,
	Traits: trait.Set{Search: trait.Search{
		Weight:      2,
		Choices:     onSeveralNodes(&oneWay{Direction: "in"}, &oneWay{Direction: "out"}),
		RemovesNode: true,
	}},
}

// oneWay drops only what the nodes receive, or only what they send.
type oneWay struct {
	partition `yaml:",inline"`
	Direction string `yaml:"direction" oneof:"in out"`
}

func (f *oneWay) inject(ctx context.Context, env *Env) (injected, error) {
	inside, outside, err := f.sides(ctx, env)
	if err != nil {
		return injected{}, err
	}
	receivers, senders := inside, outside
	if f.Direction == "out" {
		receivers, senders = outside, inside
	}
	summary := fmt.Sprintf("drop what %s send to %s", joinNames(senders), joinNames(receivers))
	return env.applyCut(ctx, cutOneWay(receivers, senders), inside, summary)
}

var splitKind = Kind{
	Name:   "split",
	New:    func() Fault { return &split{} },
	Needs:  firewall,
	Traits: trait.Set{Search: trait.Search{Weight: 1, Choices: onSeveralNodes(), Targets: trait.OwnTargets}},
}

// split cuts the cluster into halves that the seed picks.
type split struct{}

func (*split) inject(ctx context.Context, env *Env) (injected, error) {
	nodes := env.Cluster.Nodes()
	env.Random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	minority, majority := halves(nodes)
	summary := fmt.Sprintf("split %s from %s", joinNames(minority), joinNames(majority))
	return env.applyCut(ctx, cutBothWays(minority, majority), minority, summary)
}

var bridgeKind = Kind{
	Name:  "bridge",
	New:   func() Fault { return &bridge{aimAt("controller")} },
	Needs: firewall,
	Traits: trait.Set{Search: trait.Search{Weight: 1, Choices: func(setup trait.Setup) []trait.Choice {
		if len(setup.Cluster.Nodes()) < 3 || setup.Replication == 1 {
			return nil
		}
		return choices(trait.Harmless)
	}}},
}

// bridge cuts the other nodes into two halves, which both still reach the target.
type bridge struct {
	aim `yaml:",inline"`
}

func (f *bridge) inject(ctx context.Context, env *Env) (injected, error) {
	middle, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	left, right := halves(without(env.Cluster.Nodes(), middle...))
	summary := fmt.Sprintf("cut %s off from %s, with %s as a bridge",
		joinNames(left), joinNames(right), joinNames(middle))
	return env.applyCut(ctx, cutBothWays(left, right), left, summary)
}

// applyCut drops packets where they arrive, so that the sender sees no error.
func (e *Env) applyCut(
	ctx context.Context, c cut[*broker.Node], nodes []*broker.Node, summary string,
) (injected, error) {
	if len(c) == 0 {
		return injected{nodes: nodes}, errors.New("there is no node on the other side")
	}
	faults := nodeFaults{}
	var effects []history.Effect
	for n, peers := range c {
		rule := wire.Rule{Action: wire.Drop}
		for _, peer := range peers {
			rule.Peers = append(rule.Peers, peer.Address)
			if n.Broker && peer.Broker {
				effects = append(effects, history.CutsReplication)
			}
			if !n.Broker || !peer.Broker || n.Controller || peer.Controller {
				effects = append(effects, history.CutsController)
			}
		}
		faults[n] = wire.Fault{Rules: []wire.Rule{rule}}
	}
	slices.Sort(effects)
	fault := injected{nodes: nodes, summary: summary, effects: slices.Compact(effects)}
	return e.applyNetworkFault(ctx, newLease(faults), "dropped", fault)
}
