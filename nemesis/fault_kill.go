package nemesis

import (
	"context"
	"fmt"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
)

var killKind = Kind{
	Name: "kill",
	New:  func() Fault { return &down{aim: aimAt("leader"), how: broker.Kill} },
	Traits: trait.Set{
		Drill: trait.Drill{
			Means:   trait.KillSignal,
			OptIn:   true,
			Do:      "kill {node}",
			Undo:    "start {node} again",
			Effects: effectsOf(broker.Kill),
		},
		Search: trait.Search{
			Weight:        5,
			Choices:       onAnyCluster(trait.UncleanShutdown),
			RemovesNode:   true,
			RecoversLogs:  true,
			OnLastReplica: onAnyCluster(trait.UncleanShutdown),
		},
	},
}

var stopKind = Kind{
	Name: "stop",
	New:  func() Fault { return &down{aim: aimAt("leader"), how: broker.Terminate} },
	Traits: trait.Set{
		SlowToInject: true,
		Drill: trait.Drill{
			Means:      trait.StopCommand,
			Leadership: trait.HandedOver,
			Do:         "stop {node} gracefully",
			Undo:       "start {node} again",
			Effects:    effectsOf(broker.Terminate),
		},
		Search: trait.Search{
			Openers:       stopOpeners,
			RemovesNode:   true,
			OnLastReplica: onAnyCluster(trait.UncleanShutdown), // A broker that does not stop in time is killed.
		},
	},
}

func stopOpeners(setup trait.Setup) []trait.Opener {
	openers := []trait.Opener{{Settings: &down{aim: aimAt("leader")}}}
	if setup.Replication > 1 {
		openers = append(openers, trait.Opener{Settings: &down{aim: aimAt("follower")}})
	}
	return openers
}

// down is the fault behind both kill and stop. It ends Kafka's process, and starts it again when the fault heals.
type down struct {
	aim `yaml:",inline"`
	how broker.Ending
}

func (f *down) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	fault := takeDown(ctx, nodes, f.how)
	// On an existing cluster, a stop or kill that failed must end the drill before a later step depends on it.
	if nodes[0].Attached() {
		_, err = fault.prove(ctx)
	}
	return fault, err
}

// takeDown ends Kafka on the nodes. If that fails, the error is in the fault's proof.
func takeDown(ctx context.Context, nodes []*broker.Node, how broker.Ending) injected {
	summary := "kill " + joinNames(nodes)
	if how == broker.Terminate {
		summary = "stop " + joinNames(nodes) + " gracefully"
	}
	exits, err := onEach(nodes, func(n *broker.Node) (string, error) { return endProcess(ctx, n, how) })
	return injected{
		nodes:   nodes,
		summary: summary,
		effects: effectsOf(how),
		prove:   fixedEvidence(exits, err),
		undo: func(ctx context.Context) error {
			return doEach(nodes, func(n *broker.Node) error { return n.Up(ctx) })
		},
		healed: answering(nodes),
	}
}

func effectsOf(how broker.Ending) []history.Effect {
	if how == broker.Terminate {
		return []history.Effect{history.StopsProcess, history.StopsGracefully}
	}
	return []history.Effect{history.StopsProcess}
}

// endProcess ends Kafka on the node, and says how it exited.
func endProcess(ctx context.Context, n *broker.Node, how broker.Ending) (string, error) {
	const killedCode = 128 + 9
	code, err := n.Down(ctx, how)
	switch {
	case err != nil:
		return "", err
	case code == history.None:
		return "", broker.ErrNotRunning
	case code == broker.ExitUnseen:
		return n.StopProof(), nil
	case code == killedCode && how == broker.Terminate:
		return "did not stop in time, and was killed", nil
	case code == killedCode:
		return "died of SIGKILL", nil
	default:
		return fmt.Sprintf("shut down with exit code %d", code), nil
	}
}
