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

var wipeKind = Kind{
	Name: "wipe",
	New:  func() Fault { return &wipe{aim: aimAt("leader")} },
	Traits: trait.Set{Search: trait.Search{
		Weight:      1,
		Choices:     wipeChoices,
		Targets:     trait.BrokersOnly,
		RemovesNode: true,
	}},
}

// wipeChoices has none where brokers are controllers too, because Raft assumes that a voter never forgets its log.
func wipeChoices(setup trait.Setup) []trait.Choice {
	if setup.Cluster.Combined {
		return nil
	}
	return choices(trait.LosesData, &wipe{}, &wipe{NewDisk: true})
}

// wipe kills Kafka and deletes its data.
type wipe struct {
	aim     `yaml:",inline"`
	oneDisk `yaml:",inline"`
	// NewDisk also gives the log directory a new ID, as formatting a replacement disk does.
	NewDisk bool `yaml:"new-disk"`
}

func (f *wipe) inject(ctx context.Context, env *Env) (injected, error) {
	nodes, err := env.resolve(ctx, f.Target)
	if err != nil {
		return injected{}, err
	}
	if slices.ContainsFunc(nodes, func(n *broker.Node) bool { return n.ZooKeeper }) {
		return injected{}, errors.New("wipe is only for brokers and KRaft controllers")
	}
	fault := takeDown(ctx, nodes, broker.Kill)
	losses, err := onEach(nodes, func(n *broker.Node) (string, error) { return f.deleteData(ctx, n) })
	fault.summary = "kill " + joinNames(nodes) + " and wipe the data" + f.inLogDir()
	fault.effects = append(fault.effects, history.LosesDisk)
	fault.prove = fixedEvidence(losses, err)
	return fault, nil
}

func (f *wipe) deleteData(ctx context.Context, n *broker.Node) (string, error) {
	if n.Running() {
		return "", errors.New("it could not be killed")
	}
	before, err := n.Disk(ctx, f.request(wire.Try))
	if err != nil {
		return "", err
	}
	after, err := n.Disk(ctx, f.request(wire.Wipe))
	if err == nil && f.NewDisk {
		err = n.ReplaceLogDir(ctx, f.LogDir)
	}
	if err != nil {
		return "", err
	}
	if before.LogBytes == 0 || after.LogBytes != 0 {
		return "", fmt.Errorf("it had %d bytes of log, and has %d", before.LogBytes, after.LogBytes)
	}
	return fmt.Sprintf("lost all %d bytes of log", before.LogBytes), nil
}
