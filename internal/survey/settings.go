package survey

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

var errNoAnswer = errors.New("no answer from the address that the broker advertises")

type configEntry = kmsg.DescribeConfigsResponseResourceConfig

// description is the answer for one broker or topic.
type description struct {
	entries []configEntry
	err     error
}

// describe returns a description for each name, in order.
func (s survey) describe(ctx context.Context, kind kmsg.ConfigResourceType, names []string) []description {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.IncludeSynonyms = kind == kmsg.ConfigResourceTypeBroker
	for _, name := range names {
		resource := kmsg.DescribeConfigsRequestResource{ResourceType: kind, ResourceName: name}
		request.Resources = append(request.Resources, resource)
	}
	answered := map[string]description{}
	for _, shard := range s.client.RequestSharded(ctx, request) {
		if response, ok := shard.Resp.(*kmsg.DescribeConfigsResponse); ok && shard.Err == nil {
			for _, resource := range response.Resources {
				answered[resource.ResourceName] = description{resource.Configs, kerr.ErrorForCode(resource.ErrorCode)}
			}
		}
	}
	descriptions := make([]description, len(names))
	for i, name := range names {
		answer, ok := answered[name]
		if !ok {
			answer.err = errNoAnswer
		}
		descriptions[i] = answer
	}
	return descriptions
}

func (s survey) describeBrokers(ctx context.Context) {
	var ids []string
	for _, b := range s.Brokers {
		ids = append(ids, strconv.Itoa(int(b.ID)))
	}
	for i, answer := range s.describe(ctx, kmsg.ConfigResourceTypeBroker, ids) {
		b := &s.Brokers[i]
		if answer.err != nil {
			b.Unread = answer.err.Error()
			continue
		}
		for _, entry := range answer.entries {
			s.addBrokerEntry(b, entry)
		}
	}
}

func (s survey) addBrokerEntry(b *kafkaconf.LiveBroker, entry configEntry) {
	if entry.IsSensitive {
		// A broker calls every key that it does not know sensitive. Such a key may itself be a stray piece of a secret.
		_, known := kafkaconf.InServer.Define(entry.Name)
		if known && entry.Source != kmsg.ConfigSourceDefaultConfig {
			s.addToOrigin(b.ID, entry.Name, text.Mask)
		}
		return
	}
	if entry.Value == nil {
		return
	}
	setting, source := settingOf(entry.Name, *entry.Value), sourceOf(entry)
	_, perInstallation := setting.Replaced()
	switch {
	case !perInstallation && safeToSave(setting):
		s.layer(b, source).Set(entry.Name, kafkaconf.Value{Text: setting.Value})
	case source != kmsg.ConfigSourceDefaultConfig || entry.Name == "log.dir":
		s.addToOrigin(b.ID, entry.Name, setting.Shown())
	}
}

// safeToSave reports whether the value is known not to be a secret.
func safeToSave(s kafkaconf.Setting) bool { return !s.Secret() && s.Shown() == s.Value }

// sourceOf says where the entry's own key is set. The entry itself has the source of the first of its synonyms, so
// log.retention.hours looks dynamic wherever log.retention.ms is.
func sourceOf(entry configEntry) kmsg.ConfigSource {
	if len(entry.ConfigSynonyms) == 0 {
		return entry.Source
	}
	for _, synonym := range entry.ConfigSynonyms {
		if synonym.Name == entry.Name {
			return synonym.Source
		}
	}
	return kmsg.ConfigSourceDefaultConfig
}

// settingOf gives booleans one spelling.
func settingOf(key, value string) kafkaconf.Setting {
	value = strings.TrimSpace(value)
	if lower := strings.ToLower(value); lower == "true" || lower == "false" {
		value = lower
	}
	return kafkaconf.Setting{Key: key, Value: value}
}

func (s survey) layer(b *kafkaconf.LiveBroker, source kmsg.ConfigSource) *kafkaconf.Values {
	switch source {
	case kmsg.ConfigSourceDynamicBrokerConfig:
		return &b.Dynamic
	case kmsg.ConfigSourceDynamicDefaultBrokerConfig:
		return &s.Cluster.Dynamic
	case kmsg.ConfigSourceDefaultConfig:
		return &b.Default
	default:
		return &b.Static
	}
}

func (s survey) addToOrigin(broker int32, key, value string) {
	values := s.Origin.Settings[broker]
	values.Set(key, kafkaconf.Value{Text: value})
	s.Origin.Settings[broker] = values
}

func (s survey) describeTopics(ctx context.Context) {
	for batch := range slices.Chunk(s.Topics, topicsPerRequest) {
		var names []string
		for _, topic := range batch {
			names = append(names, topic.Name)
		}
		for i, answer := range s.describe(ctx, kmsg.ConfigResourceTypeTopic, names) {
			if answer.err != nil {
				batch[i].Unread = answer.err.Error()
				continue
			}
			for _, entry := range answer.entries {
				addTopicEntry(&batch[i], entry)
			}
		}
	}
}

func addTopicEntry(t *kafkaconf.LiveTopic, entry configEntry) {
	if entry.IsSensitive || entry.Value == nil {
		return
	}
	// A topic's other inherited values are those of the brokers, and are not recorded again.
	own := entry.Source == kmsg.ConfigSourceDynamicTopicConfig
	if !own && !slices.Contains(kafkaconf.InheritedKeys, entry.Name) {
		return
	}
	setting := settingOf(entry.Name, *entry.Value)
	switch {
	case !safeToSave(setting):
	case own:
		t.Dynamic.Set(entry.Name, kafkaconf.Value{Text: setting.Value})
	default:
		t.Inherited.Set(entry.Name, kafkaconf.Value{Text: setting.Value})
	}
}

// inheritLeastSafe decides what a topic inherits where the brokers differ. The cluster answered with the values of
// whichever broker was asked, but any of the topic's replicas can lead it.
func (s survey) inheritLeastSafe() {
	for _, key := range kafkaconf.InheritedKeys {
		onBroker, seen := map[int32]kafkaconf.Effective{}, map[string]bool{}
		for _, b := range s.Brokers {
			if value := s.OnBroker(b, key); value.Source != kafkaconf.FromUnknown {
				onBroker[b.ID] = value
				seen[value.Value] = true
			}
		}
		for _, t := range s.Topics {
			// A value that no broker has comes from somewhere else, such as a managed service's policy, and stands.
			if answer, inherits := t.Inherited[key]; !inherits || !seen[answer.Text] {
				continue
			}
			if value, known := leastSafe(onBroker, slices.Concat(t.Replicas...)); known {
				t.Inherited[key] = kafkaconf.Value{Text: value.Value}
			}
		}
	}
}

// leastSafe picks unclean election where a replica has it on, and the lowest min ISR.
func leastSafe(onBroker map[int32]kafkaconf.Effective, replicas []int32) (least kafkaconf.Effective, known bool) {
	for i, id := range replicas {
		value, read := onBroker[id]
		if !read {
			return least, false
		}
		if i == 0 || value.Value == "true" || value.Number() < least.Number() {
			least = value
		}
	}
	return least, len(replicas) > 0
}
