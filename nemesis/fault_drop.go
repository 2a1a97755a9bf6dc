package nemesis

import (
	"context"
	"errors"
	"fmt"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

var dropKind = Kind{
	Name:  "drop",
	New:   func() Fault { return &drop{aim: aimAt("leader"), Port: broker.ClientPort, Direction: "in"} },
	Needs: firewall,
	Traits: trait.Set{
		Drill: trait.Drill{
			Means:      trait.Firewall,
			Leadership: trait.BlackedOut,
			Do:         "drop inbound TCP to the client port of {node}",
			Undo:       "let clients reach {node} again",
			Effects:    []history.Effect{history.CutsClients},
		},
		Search: trait.Search{
			Weight:  1,
			Choices: onAnyCluster(trait.Harmless, &drop{}, &drop{Reject: true}),
			Targets: trait.BrokersOnly,
		},
	},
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
		return "port", errors.New("on an existing cluster, drop takes only the inbound traffic of port 9092, " +
			"which stands for the listener that the drill uses")
	}
	return "", nil
}

func (f *drop) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	faults := nodeFaults{}
	port := uint16(f.Port)
	for _, n := range nodes {
		faults[n] = wire.Fault{Rules: f.rulesOn(n)}
		port = f.portsOn(n)[0]
	}
	verb, done := "drop", "dropped"
	if f.Reject {
		verb, done = "reject", "rejected"
	}
	summary := fmt.Sprintf("%s %s TCP to port %d on %s", verb, f.traffic(), port, joinNames(nodes))
	fault := injected{nodes: nodes, summary: summary, effects: f.effects()}
	return env.applyNetworkFault(ctx, newLease(faults), done, fault)
}

// portsOn takes the client port to mean every port on which clients reach that node.
func (f *drop) portsOn(n *broker.Node) []uint16 {
	if f.Port == broker.ClientPort {
		return n.Ports().Client
	}
	return []uint16{uint16(f.Port)}
}

func (f *drop) rulesOn(n *broker.Node) []wire.Rule {
	rule := wire.Rule{
		Action:   wire.Drop,
		Ports:    f.portsOn(n),
		Outbound: f.Direction == "out",
		Loopback: n.Attached(), // A drill may run on the broker's own host.
	}
	if f.Reject {
		rule.Action = wire.Reject
	}
	if f.Direction == "both" {
		return bothWays(rule)
	}
	return []wire.Rule{rule}
}

func (f *drop) traffic() string {
	switch f.Direction {
	case "in":
		return "inbound"
	case "out":
		return "outbound"
	default:
		return "all"
	}
}

func (f *drop) effects() []history.Effect {
	switch f.Port {
	case broker.ClientPort:
		return []history.Effect{history.CutsClients}
	case broker.ReplicationPort:
		return []history.Effect{history.CutsReplication}
	case broker.ControllerPort:
		return []history.Effect{history.CutsController}
	default:
		return nil
	}
}

var cutLinkKind = Kind{
	Name:   "cut-link",
	New:    func() Fault { return &cutLink{aim: aimAt("leader"), Link: "replication"} },
	Needs:  firewall,
	Traits: trait.Set{Search: trait.Search{Weight: 3, Choices: cutLinkChoices, Targets: trait.BrokersOnly}},
}

func cutLinkChoices(setup trait.Setup) []trait.Choice {
	links := []Fault{&cutLink{Link: "client"}, &cutLink{Link: "controller"}, &cutLink{Link: "controller", Reject: true}}
	if setup.Replication > 1 {
		links = append(links, &cutLink{Link: "replication"}, &cutLink{Link: "replication", Reject: true})
	}
	return onSeveralNodes(links...)(setup)
}

// cutLink cuts one kind of traffic and leaves the others.
type cutLink struct {
	aim    `yaml:",inline"`
	Link   string `yaml:"link" oneof:"client replication controller"`
	Reject bool   `yaml:"reject"`
}

func (f *cutLink) inject(ctx context.Context, env *Env) (injected, error) {
	link := drop{aim: f.aim, Direction: "both", Reject: f.Reject}
	switch f.Link {
	case "client":
		link.Port = broker.ClientPort
	case "replication":
		link.Port = broker.ReplicationPort
	case "controller":
		link.Port = broker.ControllerPort
	}
	fault, err := link.inject(ctx, env)
	fault.summary = fmt.Sprintf("cut the %s link of %s", f.Link, joinNames(fault.nodes))
	return fault, err
}
