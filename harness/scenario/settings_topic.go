package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/durability"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

var topicKeys = map[string]string{
	minISRKey:                     minISRKey,
	uncleanElectionKey:            uncleanElectionKey,
	"log.flush.interval.messages": "flush.messages",
	"log.flush.interval.ms":       "flush.ms",
}

// TopicKey returns the topic's setting that inherits from a broker's. It is empty unless that bears on durability.
func TopicKey(brokerKey string) string { return topicKeys[brokerKey] }

func (t Topic) hasOwnValue(key string) bool {
	if key == minISRKey && (t.MinISR != 0 || !t.inheritsMinISR) {
		return true
	}
	return t.Config[key] != ""
}

// describeBrokers reports whether the files have a broker, even one that keeps all of Kafka's defaults.
func (f Files) describeBrokers() bool {
	return len(f.Broker) > 0 || slices.ContainsFunc(f.Nodes, func(node kafkaconf.Node) bool { return node.Broker })
}

// topicsBySafety lists the declared topics, starting with the one that is likeliest to lose a write.
func (f Files) topicsBySafety() []kafkaconf.Topic {
	// Without a broker's file, a topic inherits what most scenarios give it.
	inherited := []kafkaconf.Setting{{Key: replicationKey, Value: "3"}, {Key: minISRKey, Value: "2"}}
	if f.describeBrokers() {
		inherited = []kafkaconf.Setting{{Key: replicationKey, Value: "1"}, {Key: minISRKey, Value: "1"}}
	}
	brokers := brokerSettings(f.Config)
	for _, key := range []string{replicationKey, minISRKey, uncleanElectionKey} {
		inherited = append(inherited, brokers.value(key))
	}
	if unclean := controllerSettings(f.Config).value(uncleanElectionKey); unclean.Value == "true" {
		inherited = append(inherited, unclean)
	}
	topics := slices.Clone(f.Topics)
	slices.SortStableFunc(topics, func(a, b kafkaconf.Topic) int {
		return slices.Compare(topicSafety(a, inherited), topicSafety(b, inherited))
	})
	return topics
}

// topicSafety ranks a topic by the copies that an acknowledged write is sure to have, and then by its replicas.
// An unknown number counts as 0, and unclean election as less.
func topicSafety(topic kafkaconf.Topic, inherited []kafkaconf.Setting) []int {
	settings := slices.Concat(inherited, topic.Settings)
	replicas := cmp.Or(topic.Replicas, intValue(inherited, replicationKey))
	copies := min(replicas, intValue(settings, minISRKey))
	if unclean, _ := kafkaconf.Last(settings, uncleanElectionKey); unclean.Value == "true" {
		return []int{-1, copies, replicas}
	}
	return []int{copies, replicas}
}

// leastSafeTopic returns the declared topic that the lab's follows, or the zero value.
func (f Files) leastSafeTopic() kafkaconf.Topic {
	if len(f.Topics) == 0 {
		return kafkaconf.Topic{}
	}
	return f.topicsBySafety()[0]
}

// replicationFactor is what the files give a topic, or zero if they do not say.
func (f Files) replicationFactor() int {
	if declared := f.leastSafeTopic().Replicas; declared > 0 {
		return declared
	}
	if !f.describeBrokers() || valueIsUnknown(f.Config, replicationKey) {
		return 0
	}
	return max(intValue(brokerSettings(f.Config).settings, replicationKey), 1)
}

// inheritTopicDefaults makes the topic like one of the user's own: it takes the size of the least safe topic that
// they declare, and leaves to their servers what those decide.
func (a settingsApplier) inheritTopicDefaults(s *Scenario) {
	files := a.overrides.Config
	topic := &a.Topic
	if !a.fixes("topic.replication") && topic.Replicas == nil {
		declared := files.leastSafeTopic()
		topic.Replication = cmp.Or(files.replicationFactor(), topic.Replication)
		topic.Partitions = max(topic.Partitions, min(declared.Partitions, maxPartitions))
		if declared.Replicas > 0 {
			topic.MinISR = min(topic.MinISR, max(declared.Replicas, a.overrides.MinISR))
		}
	}

	// From Kafka 4.1 the controller's min ISR is the cluster's, so its file alone can decide it.
	controllerDecides := len(files.Controller) > 0 && dist.AtLeast(s.Kafka.Release(), "4.1")
	filesDecide := files.describeBrokers() || controllerDecides
	if filesDecide && !valueIsUnknown(files.Config, minISRKey) && !a.minISRIsFixed() {
		topic.MinISR = 0
		topic.inheritsMinISR = true
	}

	serverKeys := slices.Collect(maps.Keys(s.Cluster.Files.Broker))
	// The controller elects leaders, so its value of this key counts too.
	if s.Cluster.Files.Controller[uncleanElectionKey] != "" {
		serverKeys = append(serverKeys, uncleanElectionKey)
	}
	// The map is copied, because the scenario's other cases share it.
	topic.Config = maps.Collect(maps.All(topic.Config))
	for _, key := range serverKeys {
		if !a.fixes("topic.config." + TopicKey(key)) {
			delete(topic.Config, TopicKey(key))
		}
	}
}

// noteSaferTopic warns where the scenario gives its topic a safe value that the user's files do not have.
func (a settingsApplier) noteSaferTopic(s *Scenario) {
	files := a.overrides.Config
	if !files.describeBrokers() {
		return
	}
	topic := files.leastSafeTopic()
	for _, brokerKey := range slices.Sorted(maps.Keys(topicKeys)) {
		key, _ := durability.Find(TopicKey(brokerKey))
		value := a.Topic.Config[key.Name]
		_, declared := kafkaconf.Last(topic.Settings, key.Name)
		byDefault := !declared && s.Cluster.Files.Broker[brokerKey] == ""
		note := fmt.Sprintf("The scenario gives its topic %s=%s, and your files do not, so a pass may not hold "+
			"for your cluster.", key.Name, value)
		if byDefault && key.Safety(value) > key.Safety(key.Default) && !slices.Contains(s.Notes, note) {
			s.Notes = append(s.Notes, note)
		}
	}
}

func (a settingsApplier) minISRIsFixed() bool {
	return a.fixes("topic.min-isr") || a.overrides.MinISR != 0
}

// applyDeclaredTopics applies the first topic, and records the others as not applied.
func (a settingsApplier) applyDeclaredTopics(declared []kafkaconf.Topic) {
	for i, topic := range declared {
		notFollowed := overridden("the lab's one topic follows the least safe that is declared, " + declared[0].Name)
		switch {
		case topic.Replicas == 0:
		case i > 0:
			a.recordReplicas(topic, notFollowed)
		case topic.Replicas == a.Topic.Replication:
			a.recordReplicas(topic, applied)
		}
		for _, setting := range topic.Settings {
			d := decideInFile(setting, topic.Settings)
			switch {
			case d != applied:
			case i > 0:
				d = notFollowed
			case a.fixes("topic.config." + setting.Key), setting.Key == minISRKey && a.minISRIsFixed():
				d = fixedByFlagOrScenario
			case setting.Key == minISRKey:
				a.Topic.MinISR, _ = strconv.Atoi(setting.Value)
			default:
				a.Topic.Config[setting.Key] = setting.Value
			}
			a.record(setting, "topic", d, beforeUpgrade)
		}
	}
}

func (a settingsApplier) recordReplicas(topic kafkaconf.Topic, d decision) {
	entry := history.Setting{
		Key: "replication.factor", Value: strconv.Itoa(topic.Replicas), File: topic.File, Line: topic.Line,
	}
	d.setIn(&entry)
	a.recordEntry(entry, "topic", beforeUpgrade)
}

// InheritedMinISR is the min ISR that Kafka is expected to give a topic that sets none. With eligible leader
// replicas on, the controller makes its own value the cluster's, and that outranks the brokers' files.
func (s *Scenario) InheritedMinISR() string {
	onBrokers := s.Cluster.Files.Broker[minISRKey]
	onControllers := s.Cluster.Files.Controller[minISRKey]
	fallback := cmp.Or(s.Cluster.Config[minISRKey], "1")
	switch {
	case s.Cluster.Combined:
		return cmp.Or(onBrokers, onControllers, fallback)
	case s.hasELR():
		return cmp.Or(onControllers, fallback)
	}
	return cmp.Or(onBrokers, fallback)
}
