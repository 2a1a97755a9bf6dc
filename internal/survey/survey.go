// Package survey asks a live cluster for its shape and settings, and saves them as an import. It changes nothing.
package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	dialTimeout      = 4 * time.Second // includes the TLS handshake
	requestTimeout   = 5 * time.Second
	topicsPerRequest = 200

	brokerIsDown = "it holds replicas, but is not among the live brokers"
)

// survey is a snapshot that is being taken.
type survey struct {
	*kafkaconf.Snapshot
	client *kgo.Client
}

// Take logs in, and then sends only ApiVersions, Metadata, DescribeConfigs and DescribeQuorum requests. What the
// cluster refuses to tell is recorded in the snapshot, and is no error. The snapshot holds no secret.
func Take(ctx context.Context, auth clientauth.Settings, bootstrap ...string) (*kafkaconf.Snapshot, error) {
	options := append(auth.Options(dialTimeout), kgo.SeedBrokers(bootstrap...), kgo.ClientID("ackproof-lint"),
		kgo.DisableClientMetrics(), kgo.RequestTimeoutOverhead(requestTimeout), kgo.RequestRetries(1))
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	metadata, seed, err := askMetadata(ctx, client)
	if err != nil {
		hint := ""
		if auth.TLS == nil && auth.SASL == nil {
			hint = ". If the cluster needs TLS or SASL, give --command-config a file that sets security.protocol"
		}
		addresses := strings.Join(bootstrap, ",")
		return nil, fmt.Errorf("no Kafka broker answered at %s (%s): %w%s", addresses, auth, err, hint)
	}
	s := survey{Snapshot: &kafkaconf.Snapshot{}, client: client}
	s.Cluster.Format = kafkaconf.ImportFormat
	s.Origin = kafkaconf.Origin{
		Time: time.Now().UTC().Format(time.RFC3339), Addresses: map[int32]string{},
		Settings: map[int32]kafkaconf.Values{}, State: map[string][]kafkaconf.PartitionState{},
	}
	s.takeBrokers(metadata)
	s.takeTopics(metadata)
	s.describeBrokers(ctx)
	s.describeTopics(ctx)
	s.inheritLeastSafe()
	s.addBrokersThatAreDown()
	s.askVersions(ctx, seed)
	s.findQuorum(ctx, seed)
	return s.Snapshot, ctx.Err()
}

func (s survey) takeBrokers(metadata *kmsg.MetadataResponse) {
	if metadata.ClusterID != nil {
		s.Origin.ClusterID = *metadata.ClusterID
	}
	for _, b := range metadata.Brokers {
		broker := kafkaconf.LiveBroker{ID: b.NodeID}
		if b.Rack != nil {
			broker.Rack = *b.Rack
		}
		s.Brokers = append(s.Brokers, broker)
		s.Origin.Addresses[b.NodeID] = net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))
	}
}

func (s survey) takeTopics(metadata *kmsg.MetadataResponse) {
	for _, t := range metadata.Topics {
		if t.Topic == nil {
			continue
		}
		topic := kafkaconf.LiveTopic{Name: *t.Topic}
		if err := kerr.ErrorForCode(t.ErrorCode); err != nil {
			topic.Unread = err.Error()
		}
		slices.SortFunc(t.Partitions, func(a, b kmsg.MetadataResponseTopicPartition) int {
			return cmp.Compare(a.Partition, b.Partition)
		})
		for _, p := range t.Partitions {
			topic.Replicas = append(topic.Replicas, p.Replicas)
			state := kafkaconf.PartitionState{Leader: p.Leader, ISR: p.ISR}
			s.Origin.State[topic.Name] = append(s.Origin.State[topic.Name], state)
		}
		s.Topics = append(s.Topics, topic)
	}
	slices.SortFunc(s.Topics, func(a, b kafkaconf.LiveTopic) int { return cmp.Compare(a.Name, b.Name) })
}

// addBrokersThatAreDown finds them among the replicas, because Metadata lists only the live ones.
func (s survey) addBrokersThatAreDown() {
	known := map[int32]bool{}
	for _, b := range s.Brokers {
		known[b.ID] = true
	}
	for _, topic := range s.Topics {
		for _, id := range slices.Concat(topic.Replicas...) {
			if !known[id] {
				known[id] = true
				s.Brokers = append(s.Brokers, kafkaconf.LiveBroker{ID: id, Unread: brokerIsDown})
			}
		}
	}
	slices.SortFunc(s.Brokers, func(a, b kafkaconf.LiveBroker) int { return cmp.Compare(a.ID, b.ID) })
}

// askMetadata asks all the addresses at once, so that dead ones cost no time. It also returns the one that answered.
func askMetadata(ctx context.Context, client *kgo.Client) (*kmsg.MetadataResponse, *kgo.Broker, error) {
	type answer struct {
		metadata *kmsg.MetadataResponse
		seed     *kgo.Broker
		err      error
	}
	seeds := client.SeedBrokers()
	answers := make(chan answer, len(seeds))
	for _, seed := range seeds {
		go func() {
			ctx, cancel := context.WithTimeout(ctx, requestTimeout)
			defer cancel()
			// A request that names no topic asks for all of them.
			metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, seed)
			answers <- answer{metadata, seed, err}
		}()
	}
	var err error
	for range seeds {
		a := <-answers
		if a.err == nil {
			return a.metadata, a.seed, nil
		}
		// A dead address must not hide why a live one refused.
		failed, ok := errors.AsType[*net.OpError](a.err)
		unreachable := ok && failed.Op == "dial"
		if err == nil || !unreachable {
			err = a.err
		}
	}
	return nil, nil, err
}
