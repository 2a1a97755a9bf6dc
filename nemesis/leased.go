package nemesis

import (
	"context"
	"errors"
	"maps"
	"net/netip"
	"slices"
	"sync/atomic"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/wire"
)

// leased is one fault as the agents of some nodes hold it.
type leased struct {
	id    int
	parts map[*broker.Node]wire.Fault
}

func sameOn(nodes []*broker.Node, fault wire.Fault) map[*broker.Node]wire.Fault {
	parts := map[*broker.Node]wire.Fault{}
	for _, n := range nodes {
		parts[n] = fault
	}
	return parts
}

func (e *Env) lease(ctx context.Context, parts map[*broker.Node]wire.Fault) (leased, error) {
	l := leased{e.id, parts}
	return l, doEach(l.nodes(), func(n *broker.Node) error {
		part := parts[n]
		part.ID = l.id
		// Never cut short, or the undo could overtake it.
		return n.ApplyFault(context.WithoutCancel(ctx), part)
	})
}

func (l leased) nodes() []*broker.Node {
	return slices.SortedFunc(maps.Keys(l.parts), func(a, b *broker.Node) int { return int(a.ID - b.ID) })
}

func (l leased) undo(ctx context.Context) error {
	return doEach(l.nodes(), func(n *broker.Node) error {
		return n.UndoFault(ctx, l.id)
	})
}

// eachShows is evidence from every node.
func (l leased) eachShows(judge func(context.Context, *broker.Node, wire.Evidence) (string, error)) evidence {
	return func(ctx context.Context) (string, error) {
		return onEach(l.nodes(), func(n *broker.Node) (string, error) {
			measured, err := n.MeasureFault(ctx, l.id)
			if err != nil {
				return "", err
			}
			return judge(ctx, n, measured)
		})
	}
}

// packets is the sum over the nodes. A cut needs to have stopped only one side of a conversation.
func (l leased) packets(ctx context.Context) (uint64, error) {
	var total atomic.Uint64
	_, err := l.eachShows(func(_ context.Context, _ *broker.Node, measured wire.Evidence) (string, error) {
		total.Add(measured.Packets)
		return "", nil
	})(ctx)
	if err == nil && total.Load() == 0 {
		err = errors.New("no packet met its rules")
	}
	return total.Load(), err
}

// reconnected tries every path that the fault's rules covered.
func (l leased) reconnected(cluster *broker.Cluster) evidence {
	if cluster.Nodes()[0].Attached() {
		return answering(l.nodes())
	}
	return func(ctx context.Context) (string, error) {
		return "its rules are gone, and a probe got through on each path that they covered", doEach(l.nodes(), func(n *broker.Node) error {
			rules := l.parts[n].Rules
			if rules == nil {
				rules = []wire.Rule{{Outbound: true}}
			}
			for _, rule := range rules {
				for _, peer := range without(cluster.Nodes(), []*broker.Node{n}) {
					if len(rule.Peers) > 0 && !slices.Contains(rule.Peers, peer.Address) {
						continue
					}
					if err := probe(ctx, n, peer, rule); err != nil {
						return err
					}
				}
			}
			return nil
		})
	}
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
	// A refusal shows that packets pass, unless the fault itself refused them.
	mustAccept := rule.Action == wire.Reject && to.Serves(port)
	if err == nil && (!echo.Answered || mustAccept && !echo.Accepted) {
		return errors.New(from.Name + " cannot reach " + to.Name)
	}
	return err
}
