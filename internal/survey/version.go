package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

const metadataFeature = "metadata.version"

// firstServed has, newest first, a version of a request that each release line was the first to serve. One request
// for each release is enough, and still works where a managed service hides others.
var firstServed = []struct {
	line    string
	request kmsg.Key
	version int16
}{
	{"4.4", kmsg.ApiVersions, 5},
	{"4.3", kmsg.DescribeLogDirs, 5},
	{"4.2", kmsg.ListOffsets, 11},
	{"4.1", kmsg.Fetch, 18},
	{"4.0", kmsg.Metadata, 13},
	{"3.9", kmsg.Fetch, 17},
	{"3.8", kmsg.Produce, 11},
	{"3.7", kmsg.Fetch, 16},
	{"3.6", kmsg.AddPartitionsToTxn, 4},
	{"3.5", kmsg.Fetch, 15},
	{"3.4", kmsg.LeaderAndISR, 7}, // only with ZooKeeper
	{"3.3", kmsg.DescribeLogDirs, 4},
	{"3.2", kmsg.DescribeLogDirs, 3},
	{"3.1", kmsg.Fetch, 13},
	{"3.0", kmsg.ListOffsets, 7},
	{"2.8", kmsg.Metadata, 11},
}

// metadataVersions names the levels of metadata.version, from level 1, as Kafka's MetadataVersion does.
var metadataVersions = strings.Fields(`3.0-IV1 3.1-IV0 3.2-IV0 3.3-IV0 3.3-IV1 3.3-IV2 3.3-IV3 3.4-IV0
	3.5-IV0 3.5-IV1 3.5-IV2 3.6-IV0 3.6-IV1 3.6-IV2 3.7-IV0 3.7-IV1 3.7-IV2 3.7-IV3 3.7-IV4 3.8-IV0 3.9-IV0
	4.0-IV0 4.0-IV1 4.0-IV2 4.0-IV3 4.1-IV0 4.1-IV1 4.2-IV0 4.2-IV1 4.3-IV0 4.4-IV0 4.4-IV1 4.4-IV2`)

func (s survey) unread(format string, args ...any) {
	s.Cluster.Unread = append(s.Cluster.Unread, fmt.Sprintf(format, args...))
}

func (s survey) askVersions(ctx context.Context, seed *kgo.Broker) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "ackproof", "1"
	response, err := request.RequestWith(ctx, seed)
	if err == nil {
		err = kerr.ErrorForCode(response.ErrorCode)
	}
	if err != nil {
		s.unread("the version and the features: %v", err)
		return
	}
	s.Cluster.Kafka = releaseLine(response)
	if s.Cluster.Kafka == "" {
		s.unread("the version: the cluster is older than Kafka 2.8, or is not Apache Kafka")
	}
	// A feature that is supported and not finalized is off.
	features := map[string]int{}
	for _, feature := range response.SupportedFeatures {
		features[feature.Name] = 0
	}
	for _, feature := range response.FinalizedFeatures {
		features[feature.Name] = int(feature.MaxVersionLevel)
	}
	if level := features[metadataFeature]; level > len(metadataVersions) {
		s.unread("the metadata version: level %d is newer than this ackproof knows", level)
	} else if level > 0 {
		s.Cluster.MetadataVersion = metadataVersions[level-1]
	}
	// This guess matters only where no broker shows its settings.
	s.Cluster.ZooKeeper = features[metadataFeature] == 0 && serves(response, kmsg.LeaderAndISR, 0)
	delete(features, metadataFeature)
	s.Cluster.Features = features
}

func serves(response *kmsg.ApiVersionsResponse, request kmsg.Key, version int16) bool {
	return slices.ContainsFunc(response.ApiKeys, func(key kmsg.ApiVersionsResponseApiKey) bool {
		return key.ApiKey == request.Int16() && key.MaxVersion >= version
	})
}

// releaseLine infers the line, as in 3.9, from the requests that a broker serves. It is empty before 2.8.
func releaseLine(response *kmsg.ApiVersionsResponse) string {
	// On KRaft, 3.4 serves clients the same requests as 3.3, but knows a newer metadata version.
	knows34 := false
	for _, feature := range response.SupportedFeatures {
		if feature.Name == metadataFeature && feature.MaxVersion >= 8 {
			knows34 = true
		}
	}
	for _, first := range firstServed {
		if serves(response, first.request, first.version) || first.line == "3.4" && knows34 {
			return first.line
		}
	}
	return ""
}

// findQuorum counts the controllers in the brokers' settings. It asks the quorum only where those do not list them.
func (s survey) findQuorum(ctx context.Context, seed *kgo.Broker) {
	c := &s.Cluster
	for _, b := range s.Brokers {
		roles := s.OnBroker(b, "process.roles").Value
		members := s.OnBroker(b, "controller.quorum.voters").Value
		if ensemble := s.OnBroker(b, "zookeeper.connect").Value; roles == "" && ensemble != "" {
			c.ZooKeeper = true
			members = ensemble
		}
		c.Combined = c.Combined || strings.Contains(roles, "controller")
		if members != "" && members != text.Mask {
			c.Controllers = max(c.Controllers, strings.Count(members, ",")+1)
		}
	}
	if c.Controllers > 0 {
		return
	}
	if c.ZooKeeper {
		s.unread("the number of ZooKeeper servers: no broker shows zookeeper.connect")
		return
	}
	voters, err := askVoters(ctx, seed)
	if err != nil {
		s.unread("the number of controllers: %v", err)
		return
	}
	c.Controllers = len(voters)
	for _, voter := range voters {
		isVoter := func(b kafkaconf.LiveBroker) bool { return b.ID == voter.ReplicaID }
		c.Combined = c.Combined || slices.ContainsFunc(s.Brokers, isVoter)
	}
}

func askVoters(ctx context.Context, seed *kgo.Broker) ([]kmsg.DescribeQuorumResponseTopicPartitionReplicaState, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := kmsg.NewPtrDescribeQuorumRequest()
	request.Topics = []kmsg.DescribeQuorumRequestTopic{
		{Topic: "__cluster_metadata", Partitions: []kmsg.DescribeQuorumRequestTopicPartition{{Partition: 0}}},
	}
	response, err := request.RequestWith(ctx, seed)
	if err != nil {
		return nil, err
	}
	if err := kerr.ErrorForCode(response.ErrorCode); err != nil {
		return nil, err
	}
	if len(response.Topics) == 0 || len(response.Topics[0].Partitions) == 0 {
		return nil, errors.New("the cluster did not describe its quorum")
	}
	quorum := response.Topics[0].Partitions[0]
	return quorum.CurrentVoters, kerr.ErrorForCode(quorum.ErrorCode)
}
