package lint

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

func values(pairs ...string) kafkaconf.Values {
	all := kafkaconf.Values{}
	for _, pair := range pairs {
		key, text, _ := strings.Cut(pair, "=")
		all[key] = kafkaconf.Value{Text: text}
	}
	return all
}

// safeCluster has three racks, and one topic whose six partitions are led in turn.
func safeCluster() *kafkaconf.Snapshot {
	s := &kafkaconf.Snapshot{}
	s.Cluster = kafkaconf.ClusterInfo{Format: 1, Kafka: "3.9", MetadataVersion: "3.9-IV0", Controllers: 3}
	topic := kafkaconf.LiveTopic{Name: "t", Inherited: values(minISRKey+"=2", uncleanKey+"=false")}
	var states []kafkaconf.PartitionState
	for id := range int32(3) {
		static := values(minISRKey+"=2", replicationKey+"=3")
		s.Brokers = append(s.Brokers, kafkaconf.LiveBroker{
			ID: id, Rack: string('a' + id), Static: static, Default: values(uncleanKey + "=false"),
		})
		for range 2 {
			topic.Replicas = append(topic.Replicas, []int32{0, 1, 2})
			states = append(states, kafkaconf.PartitionState{Leader: id, ISR: []int32{0, 1, 2}})
		}
	}
	s.Topics = []kafkaconf.LiveTopic{topic}
	s.Origin.State = map[string][]kafkaconf.PartitionState{"t": states}
	return s
}

func TestRulesForClusters(t *testing.T) {
	type cluster = kafkaconf.Snapshot
	for want, change := range map[string]func(*cluster){
		"pass": func(*cluster) {},
		"fail; loss min-isr broker 1": func(s *cluster) {
			s.Brokers[1].Dynamic = values(minISRKey + "=1")
		},
		"fail; loss min-isr brokers 0, 1, 2": func(s *cluster) {
			s.Cluster.Dynamic = values(minISRKey + "=1")
		},
		"fail; loss unclean-election topic t": func(s *cluster) {
			s.Topics[0].Dynamic = values(uncleanKey + "=true")
		},
		"fail; loss replication topic t": func(s *cluster) {
			s.Topics[0].Replicas[0] = []int32{0}
		},
		"fail; loss log-dirs broker 2": func(s *cluster) {
			s.Brokers[2].Static = values(minISRKey+"=2", "log.dirs=/dev/shm/k")
		},
		"pass; note log-dirs broker 2": func(s *cluster) {
			s.Brokers[2].Static = values(minISRKey+"=2", "log.dir=/tmp/k")
		},
		"pass; availability min-isr-too-high topic t": func(s *cluster) {
			s.Topics[0].Dynamic = values(minISRKey + "=3")
		},
		"pass; availability unavailable topic t": func(s *cluster) {
			s.Origin.State["t"][0].ISR = []int32{0}
		},
		"pass; availability one-rack topic t": func(s *cluster) {
			s.Brokers[1].Rack, s.Brokers[2].Rack = "a", "a"
		},
		"pass; availability two-racks topic t": func(s *cluster) {
			s.Brokers[1].Rack = "a"
		},
		"pass; availability quorum cluster": func(s *cluster) {
			s.Cluster.Controllers = 2
		},
		"pass; note no-rack brokers 1, 2": func(s *cluster) {
			s.Brokers[1].Rack, s.Brokers[2].Rack = "", ""
		},
		"pass; note leader-skew broker 0": func(s *cluster) {
			s.Origin.State["t"][2].Leader, s.Origin.State["t"][4].Leader = 0, 0
		},
		"inconclusive; note reading broker 2": func(s *cluster) {
			s.Brokers[2].Unread = "refused"
		},
		"pass; note reading cluster": func(s *cluster) {
			s.Cluster.Unread = []string{"its features"}
		},
		"inconclusive; note reading topic t": func(s *cluster) {
			s.Topics[0].Inherited = values(minISRKey + "=2")
		},
		"pass; note removed-key broker 0": func(s *cluster) {
			s.Origin.Settings = map[int32]kafkaconf.Values{0: values("zookeeper.connect=z:1")}
			s.Brokers[1].Default = values(uncleanKey+"=false", "zookeeper.session.timeout.ms=18000")
		},
		"pass; note min-isr broker 1": func(s *cluster) {
			s.Brokers[1].Dynamic, s.Topics[0].Dynamic = values(minISRKey+"=1"), values(minISRKey+"=2")
		},
		"pass; availability internal-topic topic __consumer_offsets": func(s *cluster) {
			s.Topics[0].Name, s.Topics[0].Dynamic = "__consumer_offsets", values(minISRKey+"=1")
		},
	} {
		s := safeCluster()
		change(s)
		expectSummary(t, lintSnapshot(s, newest), summary, want)
	}
}

func TestUncleanElectionOnALiveCluster(t *testing.T) {
	for _, c := range []struct {
		kafka, metadataVersion, target string
		want                           Verdict
	}{
		{"3.8", "3.8-IV0", "", Pass},
		{"3.8", "3.8-IV0", "3.9", Fail},
		{"3.8", "", "", Fail}, // ZooKeeper
		{"3.9", "3.8-IV0", "3.8", Fail},
		{"", "3.8-IV0", "", Fail},
	} {
		s := safeCluster()
		s.Cluster.Kafka, s.Cluster.MetadataVersion = c.kafka, c.metadataVersion
		s.Topics[0].Dynamic = values(uncleanKey + "=true")
		target, _ := ParseVersion(c.target)
		if got := lintSnapshot(s, target); got.Verdict != c.want || got.Findings[0].Rule != "unclean-election" {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestOffsetsTopicBelowItsMinISROnALiveCluster(t *testing.T) {
	for kafka, refused := range map[string]bool{"3.6": true, "3.7": false} {
		s := safeCluster()
		s.Cluster.Kafka = kafka
		s.Topics[0].Name, s.Topics[0].Replicas = "__consumer_offsets", [][]int32{{0}}
		got := lintSnapshot(s, Version{}).String()
		if strings.Contains(got, "every offset commit is refused") != refused {
			t.Errorf("on %s, got %s", kafka, got)
		}
	}
}
