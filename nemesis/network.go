package nemesis

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"sync/atomic"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/wire"
)

// applyNetworkFault puts rules in force, with the kernel's packet counters as their proof. The verb says what became
// of those packets, as in "dropped". The caller fills in the nodes, the summary and the effects.
func (e *Env) applyNetworkFault(ctx context.Context, rules lease, verb string, fault injected) (injected, error) {
	fault.prove = rules.countedPackets(verb)
	fault.undo = rules.undo
	fault.healed = rules.reconnected(e.Cluster)
	return fault, rules.apply(ctx)
}

func bothWays(rule wire.Rule) []wire.Rule {
	outbound := rule
	outbound.Outbound = true
	return []wire.Rule{rule, outbound}
}

// countedPackets sums over the nodes, because a cut needs to have stopped only one side of a conversation.
func (l lease) countedPackets(verb string) evidence {
	return func(ctx context.Context) (string, error) {
		var total atomic.Uint64
		err := doEach(l.nodes(), func(n *broker.Node) error {
			measured, err := n.MeasureFault(ctx, l.id)
			total.Add(measured.Packets)
			return err
		})
		if err == nil && total.Load() == 0 {
			err = errors.New("no packet met its rules")
		}
		return fmt.Sprintf("the kernel %s %d packets", verb, total.Load()), err
	}
}

// reconnected is evidence that packets pass again on every path that the rules covered.
func (l lease) reconnected(cluster *broker.Cluster) evidence {
	if nodes := cluster.Nodes(); len(nodes) == 1 || nodes[0].Attached() { // A lone node has no peer to probe.
		return answering(l.nodes())
	}
	return func(ctx context.Context) (string, error) {
		err := doEach(l.nodes(), func(n *broker.Node) error {
			return probePeers(ctx, n, without(cluster.Nodes(), n), l.faults[n].Rules)
		})
		return "its rules are gone, and a probe got through on each path that they covered", err
	}
}

func probePeers(ctx context.Context, n *broker.Node, peers []*broker.Node, rules []wire.Rule) error {
	if rules == nil { // A cap on bandwidth has no rule, and covers all that the node sends.
		rules = []wire.Rule{{Outbound: true}}
	}
	for _, rule := range rules {
		for _, peer := range peers {
			if len(rule.Peers) > 0 && !slices.Contains(rule.Peers, peer.Address) {
				continue
			}
			if err := probe(ctx, n, peer, rule); err != nil {
				return err
			}
		}
	}
	return nil
}

func probe(ctx context.Context, n, peer *broker.Node, rule wire.Rule) error {
	from, to := peer, n
	if rule.Outbound {
		from, to = n, peer
	}
	port := to.Port()
	if len(rule.Ports) > 0 {
		port = rule.Ports[0]
	}
	echo, err := from.Probe(ctx, netip.AddrPortFrom(to.Address, port))
	if err != nil {
		return err
	}
	// A refusal shows that packets pass, unless the fault itself refused them.
	mustAccept := rule.Action == wire.Reject && to.Serves(port)
	if !echo.Answered || (mustAccept && !echo.Accepted) {
		return errors.New(from.Name + " cannot reach " + to.Name)
	}
	return nil
}
