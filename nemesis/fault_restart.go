package nemesis

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/trait"
)

var bounceKind = Kind{
	Name:    "bounce",
	New:     func() Fault { return &bounce{aim: aimAt("leader"), How: "stop"} },
	Instant: true,
	Traits: trait.Set{Search: trait.Search{
		Weight:        2,
		Choices:       onAnyCluster(trait.UncleanShutdown, &bounce{How: "kill"}),
		RemovesNode:   true,
		OnLastReplica: onAnyCluster(trait.UncleanShutdown), // A broker that does not stop in time is killed.
		Openers: func(trait.Setup) []trait.Opener {
			return []trait.Opener{{Settings: &bounce{aim: aimAt("controller")}}}
		},
	}},
}

// bounce ends Kafka on all of its nodes together, and starts it again at once.
type bounce struct {
	aim `yaml:",inline"`
	How string `yaml:"how" oneof:"stop kill"`
}

func (f *bounce) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	fault := takeDown(ctx, nodes, endingNamed(f.How))
	err = fault.undo(context.WithoutCancel(ctx))
	fault.summary += " and start again"
	fault.undo = nil
	return fault, err
}

func endingNamed(how string) broker.Ending {
	if how == "kill" {
		return broker.Kill
	}
	return broker.Terminate
}

var rollingRestartKind = Kind{
	Name:    "rolling-restart",
	New:     func() Fault { return &rollingRestart{aim: aimAt("brokers"), How: "stop"} },
	Instant: true,
	Traits: trait.Set{Search: trait.Search{Openers: func(setup trait.Setup) []trait.Opener {
		if setup.Replication == 1 {
			return nil
		}
		return []trait.Opener{{Settings: &rollingRestart{aim: aimAt("follower", "leader")}}}
	}}},
}

// rollingRestart restarts its nodes one at a time, and waits for a full ISR after each.
type rollingRestart bounce

func (f *rollingRestart) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	fault, err := env.roll(ctx, nodes, endingNamed(f.How), func(*broker.Node) error { return nil })
	fault.summary = "restart " + joinNames(nodes) + " in turn"
	const proof = "each of %d processes exited, and its successor rejoined every ISR before the next went"
	fault.prove = fixedEvidence(fmt.Sprintf(proof, len(nodes)), nil)
	return fault, err
}

// roll restarts the nodes one at a time, and stops at the first error. The caller fills in the summary and the proof.
func (e *Env) roll(
	ctx context.Context, nodes []*broker.Node, how broker.Ending, whileDown func(*broker.Node) error,
) (injected, error) {
	fault := injected{nodes: nodes, effects: effectsOf(how), healed: answering(nodes)}
	for _, n := range nodes {
		if err := e.restart(ctx, n, how, whileDown); err != nil {
			return fault, err
		}
	}
	return fault, nil
}

// restart returns once the node is back and the cluster is healthy.
func (e *Env) restart(
	ctx context.Context, n *broker.Node, how broker.Ending, whileDown func(*broker.Node) error,
) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 3*time.Minute, errors.New(n.Name+" was not back after 3m"))
	defer cancel()
	stopped := takeDown(ctx, []*broker.Node{n}, how)
	_, err := stopped.prove(ctx)
	if err == nil {
		err = whileDown(n)
	}
	err = errors.Join(err, stopped.undo(context.WithoutCancel(ctx)))
	if err != nil {
		return fmt.Errorf("%s could not be restarted: %w", n.Name, err)
	}
	return broker.Await(ctx, func() error {
		_, err := stopped.healed(ctx)
		return errors.Join(err, e.Cluster.Unhealthy())
	})
}
