package nemesis

import (
	"context"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

var isolateEffects = []history.Effect{history.CutsClients, history.CutsReplication, history.CutsController}

var isolateKind = Kind{
	Name:  "isolate",
	New:   func() Fault { return &isolate{aimAt("leader")} },
	Needs: firewall,
	Traits: trait.Set{
		Drill: trait.Drill{
			Means:   trait.Firewall,
			OptIn:   true,
			Do:      "cut {node} off from all nodes and clients",
			Undo:    "connect {node} again",
			Effects: isolateEffects,
		},
		Search: trait.Search{Weight: 2, Choices: onAnyCluster(trait.Harmless), RemovesNode: true, DropsFollowers: true},
	},
}

// isolate cuts nodes off from all other nodes and from the clients, as a pulled cable does.
type isolate struct {
	aim `yaml:",inline"`
}

func (f *isolate) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	faults := nodeFaults{}
	for _, n := range nodes {
		faults[n] = wire.Fault{Rules: n.Ports().Isolation()}
	}
	summary := "isolate " + joinNames(nodes) + " from nodes and clients"
	fault := injected{nodes: nodes, summary: summary, effects: isolateEffects}
	return env.applyNetworkFault(ctx, newLease(faults), "dropped", fault)
}
