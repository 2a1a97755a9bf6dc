package main

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// markUnevenChanges records the keys that change for some topic, node or client in a way that a lab does not follow.
// Saved runs do not say whose each line is, so this is the only time to tell.
func markUnevenChanges(scenarios []*scenario.Scenario, before, after kafkaconf.Config) {
	for _, s := range scenarios {
		for _, c := range s.Cases {
			for i, setting := range c.Given {
				c.Given[i].Uneven = slices.ContainsFunc(setting.For, func(role string) bool {
					if role == "topic" {
						return laterTopicChanges(before.Topics, after.Topics, setting.Key)
					}
					return memberChangesAlone(before, after, role, setting.Key)
				})
			}
		}
	}
}

// laterTopicChanges reports whether the key changes for a topic other than the first, which the lab's topic follows.
func laterTopicChanges(before, after []kafkaconf.Topic, key string) bool {
	byName := func(topics []kafkaconf.Topic, skip int) map[string]keyValue {
		values := map[string]keyValue{}
		for i, topic := range topics {
			if value := lastValue(topic.Settings, key); value.set && i >= skip {
				values[topic.Name] = value
			}
		}
		return values
	}
	onlyReordered := maps.Equal(byName(before, 0), byName(after, 0))
	return !onlyReordered && !maps.Equal(byName(before, 1), byName(after, 1))
}

// memberChangesAlone reports whether the key changes for some node or client of the role otherwise than in the lab.
func memberChangesAlone(before, after kafkaconf.Config, role, key string) bool {
	from, to := memberValues(before, role, key), memberValues(after, role, key)
	if len(from) != len(to) {
		// The members cannot be paired, so those of each side must agree.
		return len(slices.Compact(from)) > 1 || len(slices.Compact(to)) > 1
	}
	labFrom, labTo := lastValue(settingsFor(before, role), key), lastValue(settingsFor(after, role), key)
	for i := range from {
		if from[i] != to[i] && (from[i] != labFrom || to[i] != labTo) {
			return true
		}
	}
	return false
}

// memberValues returns the value of each node or client of the role, in the order of their names.
func memberValues(config kafkaconf.Config, role, key string) []keyValue {
	var values []keyValue
	byName := func(a, b kafkaconf.Node) int { return cmp.Compare(a.Name, b.Name) }
	for _, node := range slices.SortedStableFunc(slices.Values(config.Nodes), byName) {
		if role == "broker" && node.Broker || role == "controller" && node.Controller {
			values = append(values, lastValue(node.Settings, key))
		}
	}
	byFile := func(a, b kafkaconf.Client) int { return cmp.Compare(a.File, b.File) }
	for _, client := range slices.SortedStableFunc(slices.Values(config.Clients), byFile) {
		if role == "producer" && client.Producer || role == "consumer" && client.Consumer {
			values = append(values, lastValue(client.Settings, key))
		}
	}
	return values
}

// keyValue tells an empty value from a key that is not set.
type keyValue struct {
	value string
	set   bool
}

func lastValue(settings []kafkaconf.Setting, key string) keyValue {
	setting, set := kafkaconf.Last(settings, key)
	return keyValue{setting.Value, set}
}
