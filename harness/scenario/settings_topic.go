package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/broker/dist"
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

// firstTopic returns the first topic that the files declare, or the zero value.
func (f Files) firstTopic() kafkaconf.Topic {
	if len(f.Topics) == 0 {
		return kafkaconf.Topic{}
	}
	return f.Topics[0]
}

// replicationFactor is what the files give a topic, or zero if they do not say.
func (f Files) replicationFactor() int {
	if declared := f.firstTopic().Replicas; declared > 0 {
		return declared
	}
	if len(f.Broker) == 0 || valueIsUnknown(f.Config, replicationKey) {
		return 0
	}
	return max(intValue(f.Broker, replicationKey), 1)
}

// inheritTopicDefaults makes the topic like one of the user's own: it takes the size of the first topic that they
// declare, and leaves to their servers what those decide.
func (a settingsApplier) inheritTopicDefaults(s *Scenario) {
	files := a.overrides.Config
	topic := &a.Topic
	if !a.fixes("topic.replication") && topic.Replicas == nil {
		declared := files.firstTopic()
		topic.Replication = cmp.Or(files.replicationFactor(), topic.Replication)
		topic.Partitions = max(topic.Partitions, min(declared.Partitions, maxPartitions))
		if declared.Replicas > 0 {
			topic.MinISR = min(topic.MinISR, max(declared.Replicas, a.overrides.MinISR))
		}
	}

	// From Kafka 4.1 the controller's min ISR is the cluster's, so its file alone can decide it.
	controllerDecides := len(files.Controller) > 0 && dist.AtLeast(s.Kafka.Release(), "4.1")
	filesDecide := len(files.Broker) > 0 || controllerDecides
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

func (a settingsApplier) minISRIsFixed() bool {
	return a.fixes("topic.min-isr") || a.overrides.MinISR != 0
}

func (a settingsApplier) applyDeclaredTopics(declared []kafkaconf.Topic) {
	for i, topic := range declared {
		for _, setting := range topic.Settings {
			d := decideInFile(setting, topic.Settings)
			switch {
			case d != applied:
			case i > 0:
				d = overridden("the lab's topic follows the first that is declared, " + declared[0].Name)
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
