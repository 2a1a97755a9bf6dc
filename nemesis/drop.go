package nemesis

import (
	"context"
	"errors"
	"fmt"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// isolate cuts nodes off from everyone, clients too, as a pulled cable does.
type isolate struct {
	aim `yaml:",inline"`
}

func (f *isolate) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	parts := map[*broker.Node]wire.Fault{}
	for _, n := range nodes {
		rules := bothWays(wire.Rule{Action: wire.Drop})
		// An attached host may do other work, and the agent's own connection must stay.
		rules[0].Ports, rules[1].Ports = n.Ports().Listening, n.Ports().Peers
		parts[n] = wire.Fault{Rules: rules}
	}
	return env.filter(ctx, parts, injected{
		nodes: nodes, summary: "isolate " + list(nodes) + " from nodes and clients",
		effects: []history.Effect{history.CutsClients, history.CutsReplication, history.CutsController},
	}, "dropped")
}

func bothWays(rule wire.Rule) []wire.Rule {
	outbound := rule
	outbound.Outbound = true
	return []wire.Rule{rule, outbound}
}

// drop is iptables -p tcp --dport PORT -j DROP, or REJECT, on INPUT, OUTPUT or both.
type drop struct {
	aim       `yaml:",inline"`
	Port      int    `yaml:"port" range:"1 65535"`
	Direction string `yaml:"direction" oneof:"in out both"`
	Reject    bool   `yaml:"reject"`
}

func (f *drop) conflict(cluster broker.Spec) (string, error) {
	if cluster.Existing != nil && (f.Port != broker.ClientPort || f.Direction != "in") {
		return "port", errors.New("on an existing cluster, drop takes only the inbound traffic of port 9092, which stands for the listener that the drill uses")
	}
	return "", nil
}

func (f *drop) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	rule, verb, fate := wire.Rule{Action: wire.Drop, Ports: []uint16{uint16(f.Port)}, Outbound: f.Direction == "out"}, "drop", "dropped"
	if f.Reject {
		rule.Action, verb, fate = wire.Reject, "reject", "rejected"
	}
	var effects []history.Effect
	switch f.Port {
	case broker.ClientPort:
		effects = []history.Effect{history.CutsClients}
	case broker.ReplicationPort:
		effects = []history.Effect{history.CutsReplication}
	case broker.ControllerPort:
		effects = []history.Effect{history.CutsController}
	}
	parts, port := map[*broker.Node]wire.Fault{}, f.Port
	for _, n := range nodes {
		if f.Port == broker.ClientPort {
			rule.Ports = n.Ports().Client
			port = int(rule.Ports[0])
		}
		rule.Loopback = n.Attached() // A drill may run on the broker's own host.
		if parts[n] = (wire.Fault{Rules: []wire.Rule{rule}}); f.Direction == "both" {
			parts[n] = wire.Fault{Rules: bothWays(rule)}
		}
	}
	way := map[string]string{"in": "inbound", "out": "outbound", "both": "all"}[f.Direction]
	summary := fmt.Sprintf("%s %s TCP to port %d on %s", verb, way, port, list(nodes))
	return env.filter(ctx, parts, injected{nodes: nodes, summary: summary, effects: effects}, fate)
}

// cutLink cuts one kind of traffic and leaves the others.
type cutLink struct {
	aim    `yaml:",inline"`
	Link   string `yaml:"link" oneof:"client replication controller"`
	Reject bool   `yaml:"reject"`
}

func (f *cutLink) inject(ctx context.Context, env *Env) (injected, error) {
	port := map[string]int{"client": broker.ClientPort, "replication": broker.ReplicationPort, "controller": broker.ControllerPort}[f.Link]
	cut, err := (&drop{aim: f.aim, Port: port, Direction: "both", Reject: f.Reject}).inject(ctx, env)
	cut.summary = fmt.Sprintf("cut the %s link of %s", f.Link, list(cut.nodes))
	return cut, err
}
