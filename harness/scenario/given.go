package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/workloads"
)

const (
	applied        = history.Applied
	replicationKey = "default.replication.factor"
)

// TopicKey is the topic's setting that inherits from a broker's, if it bears on durability.
func TopicKey(brokerKey string) string {
	return map[string]string{
		minISRKey: minISRKey, "unclean.leader.election.enable": "unclean.leader.election.enable",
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

func (l layering) apply(cluster broker.Spec) error {
	config := l.overrides.Config
	l.Topic.Config = maps.Collect(maps.All(l.Topic.Config))
	if len(config.Broker) > 0 || len(config.Topics) > 0 {
		l.inherit(config.Config, cluster)
	}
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
	theirs := slices.ContainsFunc(l.Given, func(given Given) bool { return given.Key == "retries" && given.Status == applied })
	if w := &l.Workload; theirs && *w.Retries > 0 && w.Acks == "all" && (w.Idempotence == nil || *w.Idempotence) {
		w.Retries = nil
		l.disown("retries", "ackproof's idempotent producer retries without limit")
	}
	return err
}

func (l layering) disown(key, why string) {
	for i, given := range l.Given {
		if given.Key == key && given.Status == applied {
			l.Given[i].Status, l.Given[i].Why = history.Unsupported, why
		}
	}
}

// inherit makes the topic what one of the user's own would be: their first declared topic, on their cluster's defaults.
func (l layering) inherit(config kafkaconf.Config, cluster broker.Spec) {
	t, declared := &l.Topic, kafkaconf.Topic{}
	if len(config.Topics) > 0 {
		declared = config.Topics[0]
	}
	if onCluster := len(config.Broker) > 0; !l.fixes("topic.replication") && t.Replicas == nil {
		if replication, unresolved := number(config.Broker, replicationKey); onCluster && !unresolved {
			t.Replication = max(replication, 1)
		}
		if t.Replication = cmp.Or(declared.Replicas, t.Replication); declared.Replicas > 0 {
			t.MinISR = min(t.MinISR, max(declared.Replicas, l.overrides.MinISR))
		}
		t.Partitions = max(t.Partitions, min(declared.Partitions, 1000))
	}
	if _, unresolved := number(config.Broker, minISRKey); len(config.Broker) > 0 && !unresolved && !l.fixes("topic.min-isr") && l.overrides.MinISR == 0 {
		t.MinISR, t.inheritsMinISR = 0, true
	}
	for key := range cluster.Files.Broker {
		if !l.fixes("topic.config." + TopicKey(key)) {
			delete(t.Config, TopicKey(key))
		}
	}
	for i, topic := range config.Topics {
		for _, setting := range topic.Settings {
			status, why := commonStatus(setting, topic.Settings)
			switch n, _ := strconv.Atoi(setting.Value); {
			case status != applied:
			case i > 0:
				status, why = history.Overridden, "the lab's topic follows the first that is declared, "+declared.Name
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

// clientKeys are the Java client's settings that ackproof's clients take, and the workload's key for each.
var clientKeys = map[string]string{
	"producer acks": "acks", "producer enable.idempotence": "idempotence", "producer retries": "retries",
	"producer linger.ms": "linger", "producer batch.size": "batch-bytes", "producer compression.type": "compression",
	"producer request.timeout.ms": "request-timeout",
	"consumer enable.auto.commit": "commit", "consumer group.protocol": "protocol",
}

func (l layering) applyClient(settings []kafkaconf.Setting, role string) error {
	w := &l.Workload
	for _, setting := range settings {
		status, why := commonStatus(setting, settings)
		key, value := clientKeys[role+" "+setting.Key], setting.Value
		durability := key == "acks" || key == "idempotence" || key == "retries"
		switch size, _ := strconv.Atoi(value); {
		case status != applied:
		case key == "" || w.Kind == workloads.Command || key == "batch-bytes" && size < 2*w.Size+512 || key == "retries" && size > 1000000:
			status, why = history.Unsupported, "ackproof's clients do not take it, or not that value"
		case l.fixes("workload."+key) || key == "acks" && l.overrides.Acks != "" ||
			key == "idempotence" && w.Acks != "all" && (l.overrides.Acks != "" || l.fixes("workload.acks")):
			status, why = history.Overridden, "a flag or the scenario fixes it"
		case w.Transactional() && (durability || key == "commit"):
			status, why = history.Overridden, "transactions need acks=all, idempotence and commits of their own"
		default:
			if strings.HasSuffix(setting.Key, ".ms") {
				value += "ms"
			} else if key == "commit" {
				value = cmp.Or(map[string]string{"true": "auto", "false": "manual"}[strings.ToLower(value)], value)
			}
			f := fieldsOf(reflect.ValueOf(w).Elem())[key]
			if f.value.Kind() == reflect.Pointer {
				f.value.Set(reflect.New(f.value.Type().Elem()))
				f.value = f.value.Elem()
			}
			if problem := setScalar(value, f); problem != "" {
				return &Error{setting.File, setting.Line, fmt.Sprintf("%s cannot be %q here; %s", setting.Key, setting.Value, problem)}
			}
		}
		l.account(setting, role, status, why, false)
	}
	// As in the Java client, idempotence that nobody asked for gives way to settings that do not allow it.
	asked, set := kafkaconf.Last(settings, "enable.idempotence")
	if key, err := w.Conflict(); role == "producer" && len(settings) > 0 && (key == "idempotence" || key == "retries" && *w.Retries == 0) {
		if set && strings.EqualFold(asked.Value, "true") && !l.fixes("workload.acks") && !l.fixes("workload.retries") {
			return &Error{asked.File, asked.Line, err.Error()}
		}
		w.Idempotence = new(false)
		l.disown("enable.idempotence", "the scenario's other settings do not allow it")
	}
	return nil
}
