package nemesis

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/wire"
)

// The faults of a site drill act on a whole cluster or on its mirror. No scenario's step can name them.

// LoseSite takes away every node of the cluster at once. It kills a lab's, and isolates those of an existing cluster,
// which then need no start command. If ask is not nil, it asks the operator to do that.
func LoseSite(ask func(string)) Fault { return siteLoss{ask} }

type siteLoss struct{ ask func(string) }

func (f siteLoss) inject(ctx context.Context, env *Env) (injected, error) {
	nodes := env.Cluster.Nodes()
	switch {
	case f.ask != nil:
		return f.awaitOperator(ctx, env.Cluster.Brokers())
	case nodes[0].Attached():
		return (&isolate{aimAt(namesOf(nodes)...)}).inject(ctx, env)
	}
	fault := takeDown(ctx, nodes, broker.Kill)
	fault.summary = "kill every node of the primary"
	return fault, nil
}

func (f siteLoss) awaitOperator(ctx context.Context, brokers []*broker.Node) (injected, error) {
	f.ask("take down every broker of the primary")
	ctx, cancel := clock.WithTimeout(ctx, operatorTimeout)
	defer cancel()
	err := broker.Await(ctx, func() error {
		if slices.ContainsFunc(brokers, func(n *broker.Node) bool { return n.Silence() < minSilence }) {
			return errors.New("a broker still answers")
		}
		return nil
	})
	fault := injected{
		nodes:   brokers,
		summary: "take down every broker of the primary, by hand",
		effects: []history.Effect{history.CutsClients},
		prove:   fixedEvidence("every broker stopped answering; ackproof did not see how", nil),
		undo: func(context.Context) error {
			f.ask("bring the primary back")
			return nil
		},
		healed: answering(brokers),
	}
	fault.age = operatorTimeout
	for _, n := range brokers { // The site is lost when its last broker is.
		fault.age = min(fault.age, n.Silence())
	}
	return fault, err
}

// HinderMirror delays what the cluster's brokers send to the mirror. With no delay, it cuts the link between them.
func HinderMirror(mirror backend.Mirror, delay time.Duration) Fault { return mirrorLink{mirror, delay} }

type mirrorLink struct {
	mirror backend.Mirror
	delay  time.Duration
}

func (f mirrorLink) inject(ctx context.Context, env *Env) (injected, error) {
	brokers, peers := env.Cluster.Brokers(), []netip.Addr{f.mirror.Address()}
	rules := wire.Fault{Rules: bothWays(wire.Rule{Action: wire.Drop, Peers: peers})}
	fault := injected{
		nodes:   brokers,
		summary: "cut the link between the primary and the mirror",
		effects: []history.Effect{history.CutsClients},
	}
	verb := "dropped"
	if f.delay > 0 {
		rules = wire.Fault{Delay: f.delay, Rules: []wire.Rule{{Outbound: true, Action: wire.Queue, Peers: peers}}}
		fault = slowNetwork(brokers, fmt.Sprintf("delay by %s the primary's packets to the mirror", f.delay))
		verb = "held"
	}

	fault, err := env.applyNetworkFault(ctx, newLease(sameOn(brokers, rules)), verb, fault)
	fault.healed = func(ctx context.Context) (string, error) {
		err := doEach(brokers, func(n *broker.Node) error {
			return f.mirror.Reach(ctx, netip.AddrPortFrom(n.Address, n.Port()))
		})
		return "its rules are gone, and a probe from the mirror reached each broker", err
	}
	return fault, err
}

// KillMirror kills MirrorMaker, and starts it again when it heals. The evidence of that is the caller's: working says
// why the mirror is not copying.
func KillMirror(mirror backend.Mirror, working func() error) Fault {
	return mirrorKill{mirror, working}
}

type mirrorKill struct {
	mirror  backend.Mirror
	working func() error
}

func (f mirrorKill) inject(ctx context.Context, _ *Env) (injected, error) {
	return injected{
		summary: "kill MirrorMaker",
		effects: []history.Effect{history.StopsProcess},
		prove:   fixedEvidence("it died of SIGKILL", nil),
		undo:    func(ctx context.Context) error { return f.mirror.Start(ctx, nil) },
		healed:  func(context.Context) (string, error) { return "it copies new records again", f.working() },
	}, f.mirror.Kill(ctx)
}
