package search

import (
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/nemesis"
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
	shared, err := s.withoutFaults(workloads.Share)
	return err == nil && s.kafka.ReleaseIsKnown() && shared.TooOld(s.kafka.Release()) == "" &&
		s.cluster.Brokers >= s.shareStateReplicas()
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
	return s.cluster.ZooKeeper && s.kafka.ReleaseIsKnown() && migrating.Lacks(s.kafka.Release()) == ""
}

// addFeatureSettings adds what the file's workload needs of its topic, and what any workload needs of the brokers.
// All schedules then ask for the same cluster, so that one can serve them in turn.
func (s *space) addFeatureSettings(f *scenarioFile) {
	if f.Workload.Kind == workloads.Keyed {
		// Kafka lets a deleted key return if a replica is away for longer than delete.retention.ms.
		f.Topic.Config = map[string]string{"delete.retention.ms": "86400000"}
		f.Fixed = []string{
			"topic.config.delete.retention.ms", "topic.config.cleanup.policy", "topic.config.min.compaction.lag.ms",
		}
	}
	config := map[string]string{}
	if s.hasFollowerRack() && s.overrides.Application == nil {
		config["replica.selector.class"] = "org.apache.kafka.common.replica.RackAwareReplicaSelector"
	}
	if f.Workload.Kind == workloads.Share || slices.Contains(s.workloads, workloads.Share) {
		// With Kafka's own timers, a crashed member would keep its partitions for 45 s, and its records for 30 s.
		config["group.share.session.timeout.ms"] = "3000"
		config["group.share.min.session.timeout.ms"] = "3000"
		config["group.share.heartbeat.interval.ms"] = "500"
		config["group.share.min.heartbeat.interval.ms"] = "500"
		config["group.share.record.lock.duration.ms"] = "4000"
		config["group.share.min.record.lock.duration.ms"] = "4000"
		config["group.share.delivery.count.limit"] = "10"
		config["share.coordinator.state.topic.num.partitions"] = "3"
	}
	if len(config) > 0 {
		maps.Copy(config, f.Cluster.Config)
		f.Cluster.Config = config
	}
}

// equip gives a schedule's cluster the disks and the failpoints that later schedules may need.
func (s *space) equip(cluster *broker.Spec) {
	cluster.Disks = !slices.Contains(s.missingFacilities, nemesis.Disks)
	cluster.Failpoints = s.kafka.ReleaseIsKnown() && !slices.Contains(s.missingFacilities, nemesis.Byteman)
}

// sparesAllTopics says that Kafka promises its own topics too to survive the faults, whatever the workload.
func (s *space) sparesAllTopics() bool {
	level, isSet := s.cluster.Features["eligible.leader.replicas.version"]
	onByDefault := s.kafka.ReleaseIsKnown() && dist.AtLeast(s.kafka.Release(), "4.1") && s.cluster.MetadataVersion == ""
	hasELR := level > 0 || (!isSet && onByDefault)
	const unclean = "unclean.leader.election.enable"
	electsUnclean := strings.EqualFold(s.cluster.Files.Broker[unclean], "true") ||
		strings.EqualFold(s.cluster.Files.Controller[unclean], "true")
	isWeaker := func(workload string) bool { return s.maxUnclean(workload) != s.maxUnclean(app.Kind) }
	return hasELR && !electsUnclean && !s.beyondPromise && !slices.ContainsFunc(s.workloads, isWeaker)
}
