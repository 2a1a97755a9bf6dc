package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

const killedCode = 128 + 9

// down ends Kafka, and starts it again when it heals.
type down struct {
	aim `yaml:",inline"`
	how broker.Ending
}

func (f *down) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	ended := takeDown(ctx, nodes, f.how)
	if nodes[0].Attached() { // commands that do not work must end a drill before a later step depends on them
		_, err = ended.prove(ctx)
	}
	return ended, err
}

func takeDown(ctx context.Context, nodes []*broker.Node, how broker.Ending) injected {
	summary := "kill " + list(nodes)
	if how == broker.Terminate {
		summary = "stop " + list(nodes) + " gracefully"
	}
	proof := known(onEach(nodes, func(n *broker.Node) (string, error) {
		code, err := n.Down(ctx, how)
		switch {
		case err != nil:
			return "", err
		case code == history.None:
			return "", broker.ErrNotRunning
		case code == broker.ExitUnseen:
			return "had no process left", nil
		case code == killedCode && how == broker.Terminate:
			return "did not stop in time, and was killed", nil
		case code == killedCode:
			return "died of SIGKILL", nil
		default:
			return fmt.Sprintf("shut down with exit code %d", code), nil
		}
	}))
	return injected{
		nodes: nodes, summary: summary, effects: []history.Effect{history.StopsProcess}, prove: proof, healed: answering(nodes),
		undo: func(ctx context.Context) error { return doEach(nodes, func(n *broker.Node) error { return n.Up(ctx) }) },
	}
}

func answering(nodes []*broker.Node) evidence {
	return func(ctx context.Context) (string, error) {
		return onEach(nodes, func(n *broker.Node) (string, error) {
			return "answers requests again", n.Ping(ctx)
		})
	}
}

// pause stops every thread, as a long garbage collection does.
type pause struct {
	aim `yaml:",inline"`
}

func (f *pause) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	resume, err := pauseAll(ctx, nodes)
	return injected{
		nodes: nodes, summary: "pause " + list(nodes), effects: []history.Effect{history.PausesProcess}, healed: answering(nodes),
		prove: func(ctx context.Context) (string, error) {
			return onEach(nodes, func(n *broker.Node) (string, error) {
				state, err := n.Threads(ctx)
				if err == nil && (state.Stopped == 0 || state.Stopped+state.Blocked < state.Threads) {
					err = fmt.Errorf("only %d of %d threads are stopped", state.Stopped, state.Threads)
				}
				return fmt.Sprintf("had all %d threads stopped", state.Threads), err
			})
		},
		undo: resume,
	}, err
}

func pauseAll(ctx context.Context, nodes []*broker.Node) (resumeAll func(context.Context) error, err error) {
	resumes := make([]func(context.Context) error, len(nodes))
	err = doEach(nodes, func(n *broker.Node) (err error) {
		resumes[slices.Index(nodes, n)], err = n.Pause(ctx)
		return err
	})
	return func(ctx context.Context) (err error) {
		for _, resume := range resumes {
			if resume != nil {
				err = errors.Join(err, resume(ctx))
			}
		}
		return err
	}, err
}

// restart ends Kafka and starts it again at once: on all of its nodes together or, rolling, on one at a time.
type restart struct {
	aim     `yaml:",inline"`
	How     string `yaml:"how" oneof:"stop kill"`
	rolling bool
}

func (f *restart) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	how := map[string]broker.Ending{"stop": broker.Terminate, "kill": broker.Kill}[f.How]
	if !f.rolling {
		bounce := takeDown(ctx, nodes, how)
		err := bounce.undo(context.WithoutCancel(ctx))
		bounce.summary, bounce.undo = bounce.summary+" and start again", nil
		return bounce, err
	}
	roll := injected{nodes: nodes, summary: "restart " + list(nodes) + " in turn", effects: []history.Effect{history.StopsProcess}, healed: answering(nodes)}
	for _, n := range nodes {
		if err := rollOne(ctx, env.Cluster, n, how, nil); err != nil {
			return roll, err
		}
	}
	roll.prove = known(fmt.Sprintf("each of %d processes exited, and its successor rejoined every ISR before the next went", len(nodes)), nil)
	return roll, nil
}

// rollOne calls change, if any, while the node is down.
func rollOne(ctx context.Context, cluster *broker.Cluster, n *broker.Node, how broker.Ending, change func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, 3*time.Minute, errors.New(n.Name+" was not back after 3m"))
	defer cancel()
	step := takeDown(ctx, []*broker.Node{n}, how)
	_, err := step.prove(ctx)
	if err == nil && change != nil {
		err = change()
	}
	if err = errors.Join(err, step.undo(context.WithoutCancel(ctx))); err != nil {
		return fmt.Errorf("%s could not be restarted: %w", n.Name, err)
	}
	return broker.Await(ctx, func() error {
		_, err := step.healed(ctx)
		return errors.Join(err, cluster.Unhealthy())
	})
}
