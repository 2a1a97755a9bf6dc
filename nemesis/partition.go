package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// partition cuts nodes off from others, by default from all. Clients still reach both sides.
type partition struct {
	aim  `yaml:",inline"`
	From Targets `yaml:"from"`
}

func (f *partition) sides(ctx context.Context, env *Env) (inside, outside []*broker.Node, err error) {
	if inside, err = env.resolve(ctx, f.Target); err != nil {
		return nil, nil, err
	}
	if outside = env.Cluster.Nodes(); f.From != nil {
		outside, err = env.resolve(ctx, f.From)
	}
	return inside, without(outside, inside), err
}

func (f *partition) inject(ctx context.Context, env *Env) (injected, error) {
	inside, outside, err := f.sides(ctx, env)
	if err != nil {
		return injected{}, err
	}
	return env.hold(ctx, sever(inside, outside), inside, fmt.Sprintf("cut %s off from %s", list(inside), list(outside)))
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
	listeners, speakers := inside, outside
	if f.Direction == "out" {
		listeners, speakers = outside, inside
	}
	return env.hold(ctx, deaf(listeners, speakers), inside, fmt.Sprintf("drop what %s send to %s", list(speakers), list(listeners)))
}

// split cuts the cluster into halves that the seed picks.
type split struct{}

func (*split) inject(ctx context.Context, env *Env) (injected, error) {
	nodes := env.Cluster.Nodes()
	env.Random.Shuffle(len(nodes), func(i, j int) { nodes[i], nodes[j] = nodes[j], nodes[i] })
	minority, majority := halves(nodes)
	return env.hold(ctx, sever(minority, majority), minority, fmt.Sprintf("split %s from %s", list(minority), list(majority)))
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
	left, right := halves(without(env.Cluster.Nodes(), middle))
	summary := fmt.Sprintf("cut %s off from %s, with %s as a bridge", list(left), list(right), list(middle))
	return env.hold(ctx, bridged(env.Cluster.Nodes(), middle), left, summary)
}

// hold puts a grudge in force. Packets are dropped where they arrive, so that the sender sees no error.
func (e *Env) hold(ctx context.Context, g grudge[*broker.Node], nodes []*broker.Node, summary string) (injected, error) {
	if len(g) == 0 {
		return injected{nodes: nodes}, errors.New("there is nobody on the other side")
	}
	parts := map[*broker.Node]wire.Fault{}
	var effects []history.Effect
	for n := range g {
		rule := wire.Rule{Action: wire.Drop}
		for _, peer := range g[n] {
			rule.Peers = append(rule.Peers, peer.Address)
			if n.Broker && peer.Broker {
				effects = append(effects, history.CutsReplication)
			}
			if !n.Broker || !peer.Broker || n.Controller || peer.Controller {
				effects = append(effects, history.CutsController)
			}
		}
		parts[n] = wire.Fault{Rules: []wire.Rule{rule}}
	}
	slices.Sort(effects)
	return e.filter(ctx, parts, injected{nodes: nodes, summary: summary, effects: slices.Compact(effects)}, "dropped")
}

// filter puts firewall rules in force. Their counters are the proof.
func (e *Env) filter(ctx context.Context, parts map[*broker.Node]wire.Fault, fault injected, fate string) (injected, error) {
	rules, err := e.lease(ctx, parts)
	fault.undo, fault.healed = rules.undo, rules.reconnected(e.Cluster)
	fault.prove = func(ctx context.Context) (string, error) {
		packets, err := rules.packets(ctx)
		return fmt.Sprintf("the kernel %s %d packets", fate, packets), err
	}
	return fault, err
}
