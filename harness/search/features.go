package search

import (
	"maps"
	"slices"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/workloads"
)

// followerRack has a follower of the first two partitions in the search's own cluster, and the leader of neither.
const followerRack = "c"

// hasFollowerRack says whether a follower is sure to serve a consumer in followerRack.
func (s *space) hasFollowerRack() bool {
	ownCluster := len(s.overrides.Config.Broker) == 0 && slices.Equal(s.cluster.Racks, []string{"a", "b", "c", "a"})
	return ownCluster && s.topic.Replication == 3
}

// hasShareGroups says whether the cluster is sure to have share groups, and enough brokers for their state topic.
func (s *space) hasShareGroups() bool {
	const since = "4.2"
	if !s.versionIsKnown() {
		return false
	}
	level, isSet := s.cluster.Features["share.version"]
	// An older metadata version turns the feature off unless it is asked for.
	isOn := level > 0 || (!isSet && s.cluster.MetadataVersion == "")
	return dist.AtLeast(s.kafka.Release(), since) && isOn && s.cluster.Brokers >= s.shareStateReplicas()
}

func (s *space) shareStateReplicas() int {
	return s.setting("share.coordinator.state.topic.replication.factor", 3)
}

// offloads says whether the workload's topic has tiered storage, which Kafka does not give to a compacted one.
func (s *space) offloads(workload string) bool {
	own := s.topic.Spec("topic", s.cluster).Config
	return workload != workloads.Keyed && own["remote.storage.enable"] == "true"
}

// canMigrate says whether the cluster is sure to be able to leave ZooKeeper.
func (s *space) canMigrate() bool {
	migrating := s.cluster
	migrating.Migrates = true
	return s.cluster.ZooKeeper && s.versionIsKnown() && migrating.Lacks(s.kafka.Release()) == ""
}

// addFeatureSettings adds what the file's workload needs of the topic and the brokers.
func (f *scenarioFile) addFeatureSettings() {
	config := map[string]string{}
	if f.Workload.Rack != "" {
		config["replica.selector.class"] = "org.apache.kafka.common.replica.RackAwareReplicaSelector"
	}
	switch f.Workload.Kind {
	case workloads.Keyed:
		// Kafka lets a deleted key return if a replica is away for longer than delete.retention.ms.
		f.Topic.Config = map[string]string{"delete.retention.ms": "86400000"}
		f.Fixed = []string{
			"topic.config.delete.retention.ms", "topic.config.cleanup.policy", "topic.config.min.compaction.lag.ms",
		}
	case workloads.Share:
		// With Kafka's own timers, a crashed member would keep its partitions for 45 s.
		config["group.share.session.timeout.ms"] = "3000"
		config["group.share.min.session.timeout.ms"] = "3000"
		config["group.share.heartbeat.interval.ms"] = "500"
		config["group.share.min.heartbeat.interval.ms"] = "500"
		config["group.share.delivery.count.limit"] = "10"
		config["share.coordinator.state.topic.num.partitions"] = "3"
	}
	if len(config) > 0 {
		maps.Copy(config, f.Cluster.Config)
		f.Cluster.Config = config
	}
}
