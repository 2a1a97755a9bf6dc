package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
)

var pauseKind = Kind{
	Name: "pause",
	New:  func() Fault { return &pause{aimAt("leader")} },
	Traits: trait.Set{Search: trait.Search{
		Weight:         4,
		Choices:        onAnyCluster(trait.Harmless),
		RemovesNode:    true,
		DropsFollowers: true,
		OnLastReplica:  onAnyCluster(trait.Harmless),
	}},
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
		nodes:   nodes,
		summary: "pause " + joinNames(nodes),
		effects: []history.Effect{history.PausesProcess},
		prove:   threadsStopped(nodes),
		undo:    resume,
		healed:  answering(nodes),
	}, err
}

func threadsStopped(nodes []*broker.Node) evidence {
	return func(ctx context.Context) (string, error) {
		return onEach(nodes, func(n *broker.Node) (string, error) {
			state, err := n.Threads(ctx)
			if err == nil && (state.Stopped == 0 || state.Stopped+state.Blocked < state.Threads) {
				err = fmt.Errorf("only %d of %d threads are stopped", state.Stopped, state.Threads)
			}
			return fmt.Sprintf("had all %d threads stopped", state.Threads), err
		})
	}
}

// pauseAll returns a function that resumes the nodes which it paused, even with an error.
func pauseAll(ctx context.Context, nodes []*broker.Node) (resumeAll func(context.Context) error, err error) {
	resumes := make([]func(context.Context) error, len(nodes))
	err = doEach(nodes, func(n *broker.Node) error {
		resume, err := n.Pause(ctx)
		resumes[slices.Index(nodes, n)] = resume
		return err
	})
	resumeAll = func(ctx context.Context) (err error) {
		for _, resume := range resumes {
			if resume != nil {
				err = errors.Join(err, resume(ctx))
			}
		}
		return err
	}
	return resumeAll, err
}
