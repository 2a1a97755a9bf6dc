package broker

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/wire"
)

// mode is where a node keeps the cluster's metadata. It is each node's own, since a migration changes it node by node.
type mode int

const (
	kraft mode = iota
	zooKeeperBroker
	zooKeeperServer
)

func (n *kafkaNode) currentPhase() backend.Phase { return backend.Phase(n.phase.Load()) }

func (n *kafkaNode) mode() mode {
	switch {
	case n.ZooKeeper:
		return zooKeeperServer
	case n.Broker && n.currentPhase() < backend.KRaftBrokers:
		return zooKeeperBroker
	default:
		return kraft
	}
}

// inService is false for a KRaft controller before a migration, and for a ZooKeeper server after one.
func (n *kafkaNode) inService() bool {
	if n.ZooKeeper {
		return n.currentPhase() != backend.OnKRaft
	}
	return n.Broker || n.currentPhase() != backend.OnZooKeeper
}

// kraftLeads says whether the controller is a KRaft one. A broker with ZooKeeper then names a random broker as such.
func (c *kafkaCluster) kraftLeads() bool {
	return slices.ContainsFunc(c.controllers(), (*kafkaNode).inService)
}

// addMigration completes the settings of a node of a cluster that can migrate.
func (n *labNode) addMigration(config map[string]string) {
	phase := n.currentPhase()
	if n.mode() == kraft {
		delete(config, protocolKey)
	}
	switch {
	case phase == backend.OnKRaft, n.Broker && phase == backend.KRaftBrokers:
		maps.DeleteFunc(config, func(key, _ string) bool { return strings.HasPrefix(key, "zookeeper.") })
	case phase != backend.OnZooKeeper:
		n.addVoters(config)
		n.addEnsemble(config)
		config["zookeeper.metadata.migration.enable"] = "true"
		config["inter.broker.listener.name"] = replicationListener // A controller reaches the brokers on it.
	}
}

func (c *labCluster) Phase(node int32) backend.Phase { return c.node(node).currentPhase() }

func (c *labCluster) SetPhase(ctx context.Context, node int32, phase backend.Phase) error {
	n := c.labNode(node)
	wasInService := n.inService()
	n.phase.Store(int32(phase))
	if err := n.machine.write(ctx, n.serverFile()); err != nil {
		return err
	}
	if wasInService || !n.inService() {
		return nil
	}
	// A controller joins with an empty log, also after a rollback, and under the ID that the cluster has already.
	c.migrated.Store(false)
	if n.formatted {
		_, err := n.Disk(ctx, wire.DiskRequest{Op: wire.Wipe})
		return err
	}
	if err := c.learnClusterID(ctx); err != nil {
		return err
	}
	return n.format(ctx)
}

// learnClusterID asks for the ID that the first broker made up when it found ZooKeeper empty.
func (c *labCluster) learnClusterID(ctx context.Context) error {
	return askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		reply, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, via)
		if err != nil || reply.ClusterID == nil {
			return cmp.Or(err, kafkawire.ErrEmptyAnswer)
		}
		c.clusterID = *reply.ClusterID
		return nil
	})
}

// noteMigration watches the log, because Kafka shows the state of a migration only there and through JMX.
func (c *labCluster) noteMigration(line string) {
	if c.spec.Migrates && strings.Contains(line, "Completed migration of metadata from ZooKeeper to KRaft") {
		c.migrated.Store(true)
	}
}

func (c *labCluster) MetadataMigrated() bool { return c.migrated.Load() }

// ReturnControlToZooKeeper lets a broker become the controller again, and a later migration start from nothing.
func (c *labCluster) ReturnControlToZooKeeper(ctx context.Context) error {
	first := c.labNodes[0]
	for _, znode := range []string{"/controller", "/migration"} {
		err := first.runTool(ctx, func(string) {}, zooKeeperShellClass, "-server", c.ensembleAddress(), "delete", znode)
		if err != nil {
			return err
		}
	}
	return nil
}
