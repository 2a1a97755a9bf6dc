package nemesis

import (
	"context"
	"errors"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

// diskFailureTraits counts a failed disk as an unclean shutdown, because Kafka halts when its log directory fails.
var diskFailureTraits = trait.Set{Search: trait.Search{
	Weight:       1,
	Choices:      onAnyCluster(trait.UncleanShutdown),
	Targets:      trait.BrokersOnly,
	RemovesNode:  true,
	RecoversLogs: true,
}}

var diskFullKind = Kind{
	Name:   "disk-full",
	New:    func() Fault { return &diskFull{aimAt("leader")} },
	Needs:  Disks,
	Traits: diskFailureTraits,
}

// diskFull leaves no free space.
type diskFull struct {
	aim `yaml:",inline"`
}

func (f *diskFull) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	fill := newLease(sameOn(nodes, wire.Fault{Fill: true}))
	fault := expectDiskFailure(nodes, fill.undo)
	fault.summary = "fill the disk of " + joinNames(nodes)
	fault.prove = fill.eachShows(func(_ context.Context, _ *broker.Node, measured wire.Evidence) (string, error) {
		return failedWrite(measured.WriteError)
	})
	return fault, fill.apply(ctx)
}

var diskErrorKind = Kind{
	Name:   "disk-error",
	New:    func() Fault { return &diskError{aimAt("leader")} },
	Needs:  Disks,
	Traits: diskFailureTraits,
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
	fault := expectDiskFailure(nodes, func(ctx context.Context) error {
		return doEach(nodes, func(n *broker.Node) error {
			_, err := n.Disk(ctx, wire.Remount)
			return err
		})
	})
	fault.summary = "fail all I/O on the disk of " + joinNames(nodes)
	failures, err := onEach(nodes, func(n *broker.Node) (string, error) {
		report, err := n.Disk(context.WithoutCancel(ctx), wire.Break)
		if err != nil {
			return "", err
		}
		return failedWrite(report.WriteError)
	})
	fault.prove = fixedEvidence(failures, err)
	return fault, nil
}

func failedWrite(writeError string) (string, error) {
	if writeError == "" {
		return "", errors.New("a trial write worked")
	}
	return "failed a trial write: " + writeError, nil
}

// expectDiskFailure lets Kafka exit without that being a doubt, so call it before the disks fail. The fault heals by
// a restart around the repair, because Kafka never uses a failed log directory again.
func expectDiskFailure(nodes []*broker.Node, repair func(context.Context) error) injected {
	var stopExpecting []func()
	for _, n := range nodes {
		stopExpecting = append(stopExpecting, n.MayCrash())
	}
	return injected{
		nodes:   nodes,
		effects: []history.Effect{history.FailsDisk, history.StopsProcess},
		undo: func(ctx context.Context) error {
			killed := takeDown(ctx, nodes, broker.Kill)
			for _, stop := range stopExpecting {
				stop()
			}
			err := repair(ctx)
			return errors.Join(err, killed.undo(ctx))
		},
		healed: func(ctx context.Context) (string, error) {
			if _, err := writable(nodes)(ctx); err != nil {
				return "", err
			}
			return answering(nodes)(ctx)
		},
	}
}
