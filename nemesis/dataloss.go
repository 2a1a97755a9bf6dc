package nemesis

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// powerLoss kills Kafka and throws away what was not synced. SIGKILL alone loses nothing: the page cache survives it.
type powerLoss struct {
	aim `yaml:",inline"`
}

func (f *powerLoss) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	ctx = context.WithoutCancel(ctx) // a disk must not be left powered off
	// Kafka must not see its disk fail, and react. A node that is already down cannot be paused, and need not be.
	_, _ = pauseAll(ctx, nodes)
	before := make([]int64, len(nodes))
	offErr := doEach(nodes, func(n *broker.Node) error {
		report, err := n.Disk(ctx, wire.PowerOff)
		before[slices.Index(nodes, n)] = report.LogBytes
		return err
	})
	loss := takeDown(ctx, nodes, broker.Kill)
	loss.summary, loss.effects = "cut the power of "+list(nodes), append(loss.effects, history.LosesUnsynced)
	loss.prove = known(onEach(nodes, func(n *broker.Node) (string, error) {
		after, err := powerOn(ctx, n)
		had := before[slices.Index(nodes, n)]
		return fmt.Sprintf("lost an unsynced trial file, and %d of %d bytes of log", had-after.LogBytes, had), err
	}))
	return loss, offErr
}

func powerOn(ctx context.Context, n *broker.Node) (wire.DiskReport, error) {
	report, err := n.Disk(ctx, wire.Remount)
	if err == nil && !report.CanaryLost {
		err = errors.New("a file that was never synced survived")
	}
	return report, err
}

// wipe kills Kafka and deletes its data.
type wipe struct {
	aim `yaml:",inline"`
	// NewDisk also gives the log directory a new ID, as formatting a replacement disk does.
	NewDisk bool `yaml:"new-disk"`
}

func (f *wipe) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	loss := takeDown(ctx, nodes, broker.Kill)
	loss.summary, loss.effects = "kill "+list(nodes)+" and wipe the data", append(loss.effects, history.LosesDisk)
	loss.prove = known(onEach(nodes, func(n *broker.Node) (string, error) {
		before, err := n.Disk(ctx, wire.Try)
		if err != nil {
			return "", err
		}
		after, err := n.Disk(ctx, wire.Wipe)
		if err == nil && f.NewDisk {
			err = n.ReplaceDisk(ctx)
		}
		if err == nil && (before.LogBytes == 0 || after.LogBytes != 0) {
			err = fmt.Errorf("it had %d bytes of log, and has %d", before.LogBytes, after.LogBytes)
		}
		return fmt.Sprintf("lost all %d bytes of log", before.LogBytes), err
	}))
	return loss, nil
}
