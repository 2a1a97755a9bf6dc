package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

var powerLossKind = Kind{
	Name:  "power-loss",
	New:   func() Fault { return &powerLoss{aimAt("leader")} },
	Needs: Disks,
	Traits: trait.Set{Search: trait.Search{
		Weight:        3,
		Choices:       powerLossChoices,
		RemovesNode:   true,
		RecoversLogs:  true,
		OnLastReplica: powerLossChoices,
	}},
}

func powerLossChoices(setup trait.Setup) []trait.Choice {
	if setup.Flushes {
		return choices(trait.UncleanShutdown)
	}
	return choices(trait.LosesData)
}

// powerLoss kills Kafka and throws away what was not synced. SIGKILL alone loses nothing: the page cache survives it.
type powerLoss struct {
	aim `yaml:",inline"`
}

func (f *powerLoss) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	ctx = context.WithoutCancel(ctx) // A disk must not be left powered off.
	// Kafka must not see its disk fail, and react. A node that is already down cannot be paused, and need not be.
	_, _ = pauseAll(ctx, nodes)
	logBytes := make([]int64, len(nodes))
	powerOffErr := doEach(nodes, func(n *broker.Node) error {
		report, err := n.Disk(ctx, wire.DiskRequest{Op: wire.PowerOff})
		logBytes[slices.Index(nodes, n)] = report.LogBytes
		return err
	})
	fault := takeDown(ctx, nodes, broker.Kill)
	losses, err := onEach(nodes, func(n *broker.Node) (string, error) {
		before := logBytes[slices.Index(nodes, n)]
		after, err := powerOn(ctx, n)
		return fmt.Sprintf("lost an unsynced trial file, and %d of %d bytes of log", before-after.LogBytes, before), err
	})
	fault.summary = "cut the power of " + joinNames(nodes)
	fault.effects = append(fault.effects, history.LosesUnsynced)
	fault.prove = fixedEvidence(losses, err)
	return fault, powerOffErr
}

func powerOn(ctx context.Context, n *broker.Node) (wire.DiskReport, error) {
	report, err := n.Disk(ctx, wire.DiskRequest{Op: wire.Remount})
	if err == nil && !report.CanaryLost {
		err = errors.New("a file that was never synced survived")
	}
	return report, err
}
