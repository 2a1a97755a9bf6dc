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
func diskFailureTraits(onDisk func(oneDisk) Fault) trait.Set {
	return trait.Set{Search: trait.Search{
		Weight:       1,
		Choices:      onEachDisk(trait.UncleanShutdown, onDisk),
		Targets:      trait.BrokersOnly,
		RemovesNode:  true,
		RecoversLogs: true,
	}}
}

var diskFullKind = Kind{
	Name:   "disk-full",
	New:    func() Fault { return &diskFull{aim: aimAt("leader")} },
	Needs:  Disks,
	Traits: diskFailureTraits(func(disk oneDisk) Fault { return &diskFull{oneDisk: disk} }),
}

// diskFull leaves no free space.
type diskFull struct {
	aim     `yaml:",inline"`
	oneDisk `yaml:",inline"`
}

func (f *diskFull) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	fill := newLease(sameOn(nodes, wire.Fault{Fill: true, LogDir: f.LogDir}))
	fault := expectDiskFailure(nodes, fill.undo)
	fault.summary = "fill " + f.of(nodes)
	fault.prove = fill.eachShows(func(_ context.Context, _ *broker.Node, measured wire.Evidence) (string, error) {
		return failedWrite(measured.WriteError)
	})
	return fault, fill.apply(ctx)
}

var diskErrorKind = Kind{
	Name:   "disk-error",
	New:    func() Fault { return &diskError{aim: aimAt("leader")} },
	Needs:  Disks,
	Traits: diskFailureTraits(func(disk oneDisk) Fault { return &diskError{oneDisk: disk} }),
}

// diskError makes all I/O fail. What was written before is kept.
type diskError struct {
	aim     `yaml:",inline"`
	oneDisk `yaml:",inline"`
}

func (f *diskError) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	fault := expectDiskFailure(nodes, func(ctx context.Context) error {
		return doEach(nodes, func(n *broker.Node) error {
			_, err := n.Disk(ctx, f.request(wire.Remount))
			return err
		})
	})
	fault.summary = "fail all I/O on " + f.of(nodes)
	failures, err := onEach(nodes, func(n *broker.Node) (string, error) {
		report, err := n.Disk(context.WithoutCancel(ctx), f.request(wire.Break))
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
