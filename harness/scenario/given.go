package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	applied        = history.Applied
	replicationKey = "default.replication.factor"
	uncleanKey     = "unclean.leader.election.enable"
)

// TopicKey is the topic's setting that inherits from a broker's, if it bears on durability.
func TopicKey(brokerKey string) string {
	return map[string]string{
		minISRKey: minISRKey, uncleanKey: uncleanKey,
		"log.flush.interval.messages": "flush.messages", "log.flush.interval.ms": "flush.ms",
	}[brokerKey]
}

// commonStatus is what can be said of a setting wherever it is meant for.
func commonStatus(setting kafkaconf.Setting, among []kafkaconf.Setting) (history.GivenStatus, string) {
	if why, replaced := setting.Replaced(); replaced {
		return history.Replaced, why
	}
	if winner, _ := kafkaconf.Last(among, setting.Key); winner != setting && winner.Value != setting.Value {
		return history.Overridden, fmt.Sprintf("%s:%d sets it too", winner.File, winner.Line)
	}
	if setting.Unresolved {
		return history.Unresolved, "its placeholder has no value"
	}
	return applied, ""
}

func serverStatus(setting kafkaconf.Setting, among []kafkaconf.Setting, fixed []string) (history.GivenStatus, string) {
	status, why := commonStatus(setting, among)
	switch {
	case status != applied:
		return status, why
	case slices.Contains(broker.ReservedKeys(), setting.Key):
		return history.Replaced, "the lab sets it"
	case slices.Contains(fixed, "cluster.config."+setting.Key):
		return history.Overridden, "the scenario fixes it"
	}
	return applied, ""
}

// layering lays the user's files over one case, and accounts for every key in them.
type layering struct {
	*Case
	overrides Overrides
}

func (l layering) fixes(path string) bool { return slices.Contains(l.Fixed, path) }

// account lists a key once, however many roles it has the same fate in.
func (l layering) account(setting kafkaconf.Setting, role string, status history.GivenStatus, why string, next bool) {
	given := Given{Given: history.Given{Key: setting.Key, Value: setting.Shown(), File: setting.File, Line: setting.Line, Status: status, Why: why}}
	i := slices.IndexFunc(l.Given, func(other Given) bool {
		other.For = nil
		return reflect.DeepEqual(other.Given, given.Given)
	})
	if i < 0 {
		i, l.Given = len(l.Given), append(l.Given, given)
	}
	own := &l.Given[i]
	if !slices.Contains(own.For, role) {
		own.For = append(own.For, role)
	}
	own.AtFirst, own.AtLast = own.AtFirst || !next, own.AtLast || next || l.overrides.NextConfig.Paths == nil
}

func (l layering) apply(s *Scenario) error {
	config := l.overrides.Config
	l.Topic.Config = maps.Collect(maps.All(l.Topic.Config))
	l.inherit(config.Config, s)
	l.applyTopics(config.Topics)
	for next, files := range []Files{config, l.overrides.NextConfig} {
		for i, settings := range [][]kafkaconf.Setting{files.Broker, files.Controller} {
			for _, setting := range settings {
				status, why := serverStatus(setting, settings, l.Fixed)
				if own := TopicKey(setting.Key); status == applied && (own == minISRKey && (l.Topic.MinISR != 0 || !l.Topic.inheritsMinISR) || l.Topic.Config[own] != "") {
					status, why = history.Overridden, "the topic has a value of its own"
				}
				l.account(setting, []string{"broker", "controller"}[i], status, why, next == 1)
			}
		}
	}
	err := cmp.Or(l.applyClient(config.Producer, "producer"), l.applyClient(config.Consumer, "consumer"))
	for _, notice := range slices.Concat(config.Notices, l.overrides.NextConfig.Notices) {
		l.Given = append(l.Given, Given{Given: history.Given{File: notice.File, Line: notice.Line, Status: history.Unread, Why: notice.Text}})
	}
	l.accountUnread(config.Config)
	l.accountSkipped(config.Config, false)
	l.accountSkipped(l.overrides.NextConfig.Config, true)
	theirs := slices.ContainsFunc(l.Given, func(given Given) bool { return given.reachesProducer("retries") })
	l.limitIdempotence(config.Producer)
	if w := &l.Workload; theirs && *w.Retries > 0 && w.Acks == "all" && (w.Idempotence == nil || *w.Idempotence) {
		w.Retries = nil
		l.disown("retries", "ackproof's idempotent producer retries without limit")
	}
	l.fitDelivery()
	return err
}

// accountUnread keeps a run from passing for settings that it never saw.
func (l layering) accountUnread(config kafkaconf.Config) {
	for _, key := range []string{replicationKey, minISRKey, uncleanKey} {
		if node, found := mayHide(config, key); found {
			l.Given = append(l.Given, Given{Given: history.Given{
				Key: key, File: node.File, Line: node.Line, Status: history.Unresolved, Why: node.Name + " may set it in a file that was not read",
			}})
		}
	}
}

// accountSkipped lists what the reader passed over. A key that is unread keeps the run from passing.
func (l layering) accountSkipped(config kafkaconf.Config, next bool) {
	for _, skipped := range config.NotUnderstood {
		skipped.Key = cmp.Or(skipped.Key, "a setting")
		l.account(skipped.Setting, "cluster", history.Unread, skipped.Key+" was not understood: "+skipped.Why, next)
	}
	for _, skipped := range config.NotTested {
		l.account(skipped.Setting, "cluster", history.Unsupported, skipped.Why, next)
	}
}

// mayHide returns a node that does not set the key, as far as its settings were read.
func mayHide(config kafkaconf.Config, key string) (kafkaconf.Node, bool) {
	for _, node := range config.Nodes {
		if _, set := kafkaconf.Last(node.Settings, key); node.Partial && !set {
			return node, true
		}
	}
	return kafkaconf.Node{}, false
}

// unknown says that a server's value of the key is not to be taken for Kafka's default.
func unknown(config kafkaconf.Config, key string) bool {
	onBroker, _ := kafkaconf.Last(config.Broker, key)
	onController, _ := kafkaconf.Last(config.Controller, key)
	_, hidden := mayHide(config, key)
	return onBroker.Unresolved || onController.Unresolved || hidden
}

// inherit makes the topic what one of the user's own would be: their first declared topic, on their cluster's defaults.
func (l layering) inherit(config kafkaconf.Config, s *Scenario) {
	t, declared := &l.Topic, kafkaconf.Topic{}
	if len(config.Topics) > 0 {
		declared = config.Topics[0]
	}
	if !l.fixes("topic.replication") && t.Replicas == nil {
		if len(config.Broker) > 0 && !unknown(config, replicationKey) {
			t.Replication = max(number(config.Broker, replicationKey), 1)
		}
		if t.Replication = cmp.Or(declared.Replicas, t.Replication); declared.Replicas > 0 {
			t.MinISR = min(t.MinISR, max(declared.Replicas, l.overrides.MinISR))
		}
		t.Partitions = max(t.Partitions, min(declared.Partitions, 1000))
	}
	// From Kafka 4.1 the controller's min ISR is the cluster's, so its file alone decides it.
	decided := len(config.Broker) > 0 || len(config.Controller) > 0 && dist.AtLeast(s.Kafka.Release(), "4.1")
	if decided && !unknown(config, minISRKey) && !l.fixes("topic.min-isr") && l.overrides.MinISR == 0 {
		t.MinISR, t.inheritsMinISR = 0, true
	}
	inherited := slices.Collect(maps.Keys(s.Cluster.Files.Broker))
	if s.Cluster.Files.Controller[uncleanKey] != "" { // it is the controller that elects
		inherited = append(inherited, uncleanKey)
	}
	for _, key := range inherited {
		if !l.fixes("topic.config." + TopicKey(key)) {
			delete(t.Config, TopicKey(key))
		}
	}
}

func (l layering) applyTopics(declared []kafkaconf.Topic) {
	t := &l.Topic
	for i, topic := range declared {
		for _, setting := range topic.Settings {
			status, why := commonStatus(setting, topic.Settings)
			switch n, _ := strconv.Atoi(setting.Value); {
			case status != applied:
			case i > 0:
				status, why = history.Overridden, "the lab's topic follows the first that is declared, "+declared[0].Name
			case l.fixes("topic.config."+setting.Key) || setting.Key == minISRKey && (l.fixes("topic.min-isr") || l.overrides.MinISR != 0):
				status, why = history.Overridden, "a flag or the scenario fixes it"
			case setting.Key == minISRKey:
				t.MinISR = n
			default:
				t.Config[setting.Key] = setting.Value
			}
			l.account(setting, "topic", status, why, false)
		}
	}
}
