package broker

import (
	"context"
	"errors"
	"maps"
	"strconv"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/security"
)

// tieredTimers make a broker offload a segment within a second or two. The user's files may change them.
var tieredTimers = map[string]string{
	"remote.log.manager.task.interval.ms": "500",
	"log.retention.check.interval.ms":     "500",
	"log.initial.task.delay.ms":           "100",
}

// installRemoteStore makes LocalTieredStorage available to the nodes, for each version that they may run.
func (l *Lab) installRemoteStore(ctx context.Context) error {
	for _, kafka := range []*installed{&l.kafka, &l.next} {
		if kafka.Version == "" || kafka.remoteStore != "" {
			continue
		}
		jar, err := dist.RemoteStoreJar(ctx, kafka.Version)
		if err != nil {
			return err
		}
		if kafka.remoteStore, err = l.runtime.Share(ctx, jar); err != nil {
			return err
		}
	}
	return nil
}

// addRemoteStore has a broker offload segments to the folder that all brokers share.
func (n *labNode) addRemoteStore(config map[string]string) {
	c := n.owner
	replicas := min(3, c.spec.Brokers)
	const metadata = "rlmm.config.remote.log.metadata."
	maps.Copy(config, map[string]string{
		"remote.log.storage.manager.class.name":     "org.apache.kafka.server.log.remote.storage.LocalTieredStorage",
		"remote.log.storage.manager.class.path":     n.installed().remoteStore,
		"remote.log.storage.manager.impl.prefix":    "rsm.config.",
		"rsm.config.dir":                            c.env.sharedFolder,
		"remote.log.metadata.manager.listener.name": replicationListener,
		"remote.log.metadata.manager.impl.prefix":   "rlmm.config.",
		metadata + "topic.num.partitions":           "1",
		metadata + "topic.replication.factor":       strconv.Itoa(replicas),
		metadata + "topic.min.isr":                  strconv.Itoa(min(2, replicas)),
	})
	for key, value := range c.javaLogin(replicationListener, security.Admin, n.machine.dir) {
		config[metadata+"common.client."+key] = value
	}
}

func (c *labCluster) Offloaded(ctx context.Context, p history.Partition) (start, end int64, err error) {
	state, _ := c.Partition(p)
	leader := c.node(state.Leader)
	if leader == nil {
		return 0, 0, errors.New("it has no leader")
	}
	query := kafkawire.OffsetQuery{Topic: p.Topic, Partition: p.Index, Timestamp: kafkawire.EarliestOffset}
	start, startErr := kafkawire.ListOffset(ctx, leader, query)
	query.Timestamp = kafkawire.EarliestLocalOffset
	end, err = kafkawire.ListOffset(ctx, leader, query)
	return start, end, errors.Join(startErr, err)
}
