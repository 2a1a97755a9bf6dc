package nemesis

import (
	"context"
	"errors"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// diskFull leaves no free space.
type diskFull struct {
	aim `yaml:",inline"`
}

func (f *diskFull) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	// Kafka is excused before its disk fills.
	ballast := leased{env.id, sameOn(nodes, wire.Fault{Fill: true})}
	full := failingDisks(nodes, "fill the disk of ", ballast.undo)
	_, err = env.lease(ctx, ballast.parts)
	full.prove = ballast.eachShows(func(_ context.Context, _ *broker.Node, measured wire.Evidence) (string, error) {
		return refusedWrite(measured.WriteError)
	})
	return full, err
}

// diskError makes all I/O fail. What was written before is kept.
type diskError struct {
	aim `yaml:",inline"`
}

func (f *diskError) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	broken := failingDisks(nodes, "fail all I/O on the disk of ", func(ctx context.Context) error {
		return doEach(nodes, func(n *broker.Node) error {
			_, err := n.Disk(ctx, wire.Remount)
			return err
		})
	})
	broken.prove = known(onEach(nodes, func(n *broker.Node) (string, error) {
		report, err := n.Disk(context.WithoutCancel(ctx), wire.Break)
		if err != nil {
			return "", err
		}
		return refusedWrite(report.WriteError)
	}))
	return broken, nil
}

func refusedWrite(reason string) (string, error) {
	if reason == "" {
		return "", errors.New("a trial write worked")
	}
	return "failed a trial write: " + reason, nil
}

// failingDisks heals by a restart around the repair, because Kafka never uses a failed log directory again.
func failingDisks(nodes []*broker.Node, what string, repair func(context.Context) error) injected {
	var excuses []func()
	for _, n := range nodes {
		excuses = append(excuses, n.MayCrash())
	}
	return injected{
		nodes: nodes, summary: what + list(nodes), effects: []history.Effect{history.FailsDisk, history.StopsProcess},
		undo: func(ctx context.Context) error {
			restart := takeDown(ctx, nodes, broker.Kill)
			for _, done := range excuses {
				done()
			}
			return errors.Join(repair(ctx), restart.undo(ctx))
		},
		healed: func(ctx context.Context) (string, error) {
			if _, err := writable(nodes)(ctx); err != nil {
				return "", err
			}
			return answering(nodes)(ctx)
		},
	}
}
