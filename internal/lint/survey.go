package lint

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
)

const (
	dialTimeout    = 4 * time.Second // with the TLS handshake
	requestTimeout = 5 * time.Second
	topicsPerAsk   = 500
)

var (
	errNoAnswer   = errors.New("no answer from the address that the broker advertises")
	errIncomplete = errors.New("the cluster gave no partitions or no min ISR")
)

// survey is what a live cluster says about itself.
type survey struct {
	brokers []liveBroker
	topics  []liveTopic
}

type liveBroker struct {
	id   int32
	rack string
	liveConfig
}

type liveTopic struct {
	name       string
	partitions []kmsg.MetadataResponseTopicPartition
	liveConfig
}

// liveConfig holds effective values. Sensitive ones are never kept.
type liveConfig struct {
	values  map[string]string
	sources map[string]kmsg.ConfigSource
	err     error // why they are missing
}

func (c liveConfig) number(key string) int {
	number, _ := strconv.Atoi(c.values[key])
	return number
}

func (c liveConfig) fact(key string) string { return key + " is " + c.values[key] }

// takeSurvey logs in and then sends only Metadata and DescribeConfigs requests, which change nothing.
func takeSurvey(ctx context.Context, auth clientauth.Settings, bootstrap []string) (*survey, error) {
	client, err := kgo.NewClient(append(auth.Options(dialTimeout), kgo.SeedBrokers(bootstrap...), kgo.ClientID("ackproof-lint"),
		kgo.DisableClientMetrics(), kgo.RequestTimeoutOverhead(requestTimeout), kgo.RequestRetries(1))...)
	if err != nil {
		return nil, err
	}
	defer client.Close()
	metadata, err := askMetadata(ctx, client)
	if err != nil {
		hint := ""
		if auth.TLS == nil && auth.SASL == nil {
			hint = ". If the cluster needs TLS or SASL, give --command-config a file that sets security.protocol"
		}
		return nil, fmt.Errorf("no Kafka broker answered at %s (%s): %w%s", strings.Join(bootstrap, ","), auth, err, hint)
	}
	var s survey
	var ids, names []string
	for _, b := range metadata.Brokers {
		broker := liveBroker{id: b.NodeID}
		if b.Rack != nil {
			broker.rack = *b.Rack
		}
		s.brokers, ids = append(s.brokers, broker), append(ids, strconv.Itoa(int(b.NodeID)))
	}
	for _, t := range metadata.Topics {
		if t.Topic != nil {
			s.topics, names = append(s.topics, liveTopic{name: *t.Topic, partitions: t.Partitions}), append(names, *t.Topic)
		}
	}
	for i, config := range describe(ctx, client, kmsg.ConfigResourceTypeBroker, ids, nil) {
		s.brokers[i].liveConfig = config
	}
	done := 0
	for batch := range slices.Chunk(names, topicsPerAsk) {
		for _, config := range describe(ctx, client, kmsg.ConfigResourceTypeTopic, batch, []string{minISRKey, uncleanKey}) {
			s.topics[done].liveConfig = config
			done++
		}
	}
	slices.SortFunc(s.brokers, func(a, b liveBroker) int { return cmp.Compare(a.id, b.id) })
	slices.SortFunc(s.topics, func(a, b liveTopic) int { return cmp.Compare(a.name, b.name) })
	return &s, ctx.Err()
}

// askMetadata asks all the addresses at once, so that dead ones cost no time.
func askMetadata(ctx context.Context, client *kgo.Client) (metadata *kmsg.MetadataResponse, err error) {
	type answer struct {
		metadata *kmsg.MetadataResponse
		err      error
	}
	seeds := client.SeedBrokers()
	answers := make(chan answer, len(seeds))
	for _, seed := range seeds {
		go func() {
			ctx, cancel := context.WithTimeout(ctx, requestTimeout)
			defer cancel()
			metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, seed) // no topics named means all
			answers <- answer{metadata, err}
		}()
	}
	for range seeds {
		a := <-answers
		if a.err == nil {
			return a.metadata, nil
		}
		// A dead address must not hide why a live one refused.
		if failed, ok := errors.AsType[*net.OpError](a.err); err == nil || !ok || failed.Op != "dial" {
			err = a.err
		}
	}
	return nil, err
}

// describe returns a config for each name, in order. With no keys, it asks for all.
func describe(ctx context.Context, client *kgo.Client, kind kmsg.ConfigResourceType, names, keys []string) []liveConfig {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := kmsg.NewPtrDescribeConfigsRequest()
	for _, name := range names {
		request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kind, ResourceName: name, ConfigNames: keys})
	}
	answered := map[string]liveConfig{}
	for _, shard := range client.RequestSharded(ctx, request) {
		if response, ok := shard.Resp.(*kmsg.DescribeConfigsResponse); ok && shard.Err == nil {
			for _, resource := range response.Resources {
				answered[resource.ResourceName] = configOf(resource)
			}
		}
	}
	configs := make([]liveConfig, len(names))
	for i, name := range names {
		var ok bool
		if configs[i], ok = answered[name]; !ok {
			configs[i].err = errNoAnswer
		}
	}
	return configs
}

func configOf(resource kmsg.DescribeConfigsResponseResource) liveConfig {
	config := liveConfig{values: map[string]string{}, sources: map[string]kmsg.ConfigSource{}, err: kerr.ErrorForCode(resource.ErrorCode)}
	for _, entry := range resource.Configs {
		if config.sources[entry.Name] = entry.Source; entry.Value != nil && !entry.IsSensitive {
			config.values[entry.Name] = strings.ToLower(strings.TrimSpace(*entry.Value))
		}
	}
	return config
}
