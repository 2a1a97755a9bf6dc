// Package twin makes a lab resemble an imported cluster. It adds what the servers' files do not hold: the topics and
// the dynamic settings.
package twin

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/text"
)

// maxReplicas bounds the partition replicas of a twin, whose brokers share one machine.
const maxReplicas = 3000

const remoteStorageKey = "remote.storage.enable"

// Twin holds the topics and dynamic settings to apply once the lab is up.
type Twin struct {
	// Notes say what the twin lacks.
	Notes []string

	topics  []broker.TopicSpec
	dynamic map[int32]map[string]string // by the lab's broker, or kafkaconf.AllBrokers
}

// Plan prepares the lab for the import among its files. Without an import, the twin has nothing to do.
func Plan(lab *scenario.Scenario) *Twin {
	config := lab.Overrides.Config.Config
	s := config.Snapshot
	if s == nil || !s.Complete() {
		return &Twin{}
	}
	if len(s.Brokers) != lab.Cluster.Brokers {
		const note = "the lab has another number of brokers than the import, so it gets none of its topics"
		return &Twin{Notes: []string{note}}
	}
	t := &Twin{dynamic: map[int32]map[string]string{}}
	labID := map[int32]int32{}
	t.addDynamic(config, kafkaconf.AllBrokers, s.Cluster.Dynamic)
	for i, b := range s.Brokers {
		labID[b.ID] = int32(i + 1)
		t.addDynamic(config, labID[b.ID], b.Dynamic)
	}
	t.keepOverridesOutOf(lab.Cluster.Files, s)
	t.addTopics(config, labID, lab.Cluster.Tiered)
	return t
}

// addDynamic leaves out a key that a later file sets, since the dynamic value would hide it.
func (t *Twin) addDynamic(config kafkaconf.Config, id int32, values kafkaconf.Values) {
	settings := applicable(values)
	maps.DeleteFunc(settings, func(key, _ string) bool {
		winner, _ := kafkaconf.Last(config.Broker, key)
		return !config.Snapshot.Holds(winner.File)
	})
	if len(settings) > 0 {
		t.dynamic[id] = settings
	}
}

// keepOverridesOutOf takes one broker's dynamic values back out of the files that all the servers share.
func (t *Twin) keepOverridesOutOf(files broker.Files, s *kafkaconf.Snapshot) {
	for id, settings := range t.dynamic {
		if id == kafkaconf.AllBrokers {
			continue
		}
		for key := range settings {
			shared := sharedValue(s, key)
			for _, file := range []map[string]string{files.Broker, files.Controller} {
				if _, set := file[key]; set && shared != "" {
					file[key] = shared
				} else {
					delete(file, key)
				}
			}
		}
	}
}

// sharedValue is the least safe value that any broker has without its dynamic one, or empty if no file sets the key.
func sharedValue(s *kafkaconf.Snapshot, key string) (shared string) {
	for _, b := range s.Brokers {
		shared = cmp.Or(shared, b.Static[key].Text)
	}
	for _, b := range s.Brokers {
		if own := cmp.Or(b.Static[key].Text, b.Default[key].Text); checker.Weaker(key, own, shared) {
			shared = own
		}
	}
	return shared
}

// addTopics takes the least safe topics first, and Kafka's own last.
func (t *Twin) addTopics(config kafkaconf.Config, labID map[int32]int32, tiered bool) {
	// A declared topic gets a negative rank, so that Kafka's own topics, which have none, come after it.
	rank := map[string]int{}
	for i, declared := range config.Topics {
		rank[declared.Name] = i - len(config.Topics)
	}
	topics := slices.Clone(config.Snapshot.Topics)
	slices.SortStableFunc(topics, func(a, b kafkaconf.LiveTopic) int { return rank[a.Name] - rank[b.Name] })
	remaining, leftOut := maxReplicas, 0
	for _, topic := range topics {
		size := len(slices.Concat(topic.Replicas...))
		if topic.Unread != "" || size == 0 || size > remaining {
			leftOut++
			continue
		}
		remaining -= size
		spec := broker.TopicSpec{Name: topic.Name, Config: applicable(topic.Dynamic)}
		if remote := topic.Dynamic[remoteStorageKey].Text; tiered && remote != "" {
			spec.Config[remoteStorageKey] = remote
		}
		for _, replicas := range topic.Replicas {
			var ids []int32
			for _, id := range replicas {
				ids = append(ids, labID[id])
			}
			spec.Replicas = append(spec.Replicas, ids)
		}
		t.topics = append(t.topics, spec)
	}
	if leftOut > 0 {
		const note = "the twin lacks %s that could not be read, or that would take it past %d partition replicas"
		t.Notes = append(t.Notes, fmt.Sprintf(note, text.Counted(leftOut, "topic"), maxReplicas))
	}
}

// applicable leaves out what a lab must not be given, such as a keystore.
func applicable(values kafkaconf.Values) map[string]string {
	settings := map[string]string{}
	for _, s := range values.Settings() {
		if _, replaced := s.Replaced(); !replaced {
			settings[s.Key] = s.Value
		}
	}
	return settings
}

// OwnTopic is the import's least safe topic, which can stand in for the lab's own.
func (t *Twin) OwnTopic() (name string, topic scenario.Topic, found bool) {
	if len(t.topics) == 0 || kafkawire.IsInternalTopic(t.topics[0].Name) {
		return "", scenario.Topic{}, false
	}
	first := t.topics[0]
	return first.Name, scenario.Topic{Replicas: first.Replicas, Config: first.Config}, true
}

// Finish sets the dynamic settings on the running lab, and creates the topics that it does not have yet.
func (t *Twin) Finish(ctx context.Context, lab *broker.Cluster) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	for _, id := range slices.Sorted(maps.Keys(t.dynamic)) {
		if err := setDynamic(ctx, lab, id, t.dynamic[id]); err != nil {
			return fmt.Errorf("give the twin the import's dynamic settings: %w", err)
		}
	}
	missing := slices.DeleteFunc(slices.Clone(t.topics), func(topic broker.TopicSpec) bool {
		return len(lab.Partitions(topic.Name)) > 0
	})
	if len(missing) == 0 {
		return nil
	}
	if _, err := lab.CreateTopics(ctx, missing...); err != nil {
		return fmt.Errorf("give the twin the import's topics: %w", err)
	}
	return lab.AwaitHealthy(ctx)
}

// setDynamic returns once the brokers have the keys from the source that was altered.
func setDynamic(ctx context.Context, lab *broker.Cluster, id int32, settings map[string]string) error {
	var name string // An empty name stands for all brokers.
	nodes, source := lab.Brokers(), kmsg.ConfigSourceDynamicDefaultBrokerConfig
	if id != kafkaconf.AllBrokers {
		name = strconv.Itoa(int(id))
		nodes, source = []*broker.Node{lab.Node(id)}, kmsg.ConfigSourceDynamicBrokerConfig
	}
	if err := kafkawire.SetConfig(ctx, nodes[0], kmsg.ConfigResourceTypeBroker, name, settings); err != nil {
		return err
	}
	for _, node := range nodes {
		taken := func() error { return hasSettings(ctx, node, name, source, settings) }
		if err := broker.Await(ctx, taken); err != nil {
			return err
		}
	}
	return nil
}

func hasSettings(
	ctx context.Context, node *broker.Node, name string, source kmsg.ConfigSource, settings map[string]string,
) error {
	resource := kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: name}
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = append(request.Resources, resource)
	reply, err := request.RequestWith(ctx, node)
	if err != nil {
		return err
	}
	missing := maps.Clone(settings)
	for _, answer := range reply.Resources {
		for _, entry := range answer.Configs {
			if entry.Source == source {
				delete(missing, entry.Name)
			}
		}
	}
	if len(missing) > 0 {
		return fmt.Errorf("%s has not taken %v", node.Name, slices.Sorted(maps.Keys(missing)))
	}
	return nil
}
