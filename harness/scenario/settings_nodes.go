package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/internal/durability"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// nodeValue is the value that one node has for a key.
type nodeValue struct {
	kafkaconf.Setting
	node      string
	isDefault bool
}

// leastSafeValue returns the least safe of the nodes' values, if they differ.
// An unknown value could be any, so it wins.
func leastSafeValue(key durability.Key, nodes []kafkaconf.Node) (nodeValue, bool) {
	var values []nodeValue
	for _, node := range nodes {
		setting, isSet := kafkaconf.Last(node.Settings, key.Name)
		if !isSet && node.Partial {
			continue
		}
		if !isSet {
			setting = kafkaconf.Setting{Key: key.Name, Value: key.Default, File: node.File, Line: node.Line}
		}
		values = append(values, nodeValue{setting, node.Name, !isSet})
	}
	if !slices.ContainsFunc(values, func(v nodeValue) bool { return v.Value != values[0].Value }) {
		return nodeValue{}, false
	}
	if i := slices.IndexFunc(values, func(v nodeValue) bool { return v.Unresolved }); i >= 0 {
		return values[i], true
	}
	bySafety := func(a, b nodeValue) int { return cmp.Compare(key.Safety(a.Value), key.Safety(b.Value)) }
	return slices.MinFunc(values, bySafety), true
}

func (v nodeValue) whyTaken() string {
	value := v.Shown()
	if v.isDefault {
		value = "Kafka's default of " + value
	}
	return fmt.Sprintf("the nodes differ, so the lab takes the least safe value: %s, from %s", value, v.node)
}

// roleSettings are the settings of all brokers, or of all controllers. A lab gives the nodes of a role the same ones.
type roleSettings struct {
	// settings end with the least safe value of each durability key on which the nodes differ, so that it wins.
	settings  []kafkaconf.Setting
	leastSafe map[string]nodeValue
}

func brokerSettings(config kafkaconf.Config) roleSettings {
	return settingsOfRole(config.Broker, config.Nodes, func(node kafkaconf.Node) bool { return node.Broker })
}

func controllerSettings(config kafkaconf.Config) roleSettings {
	return settingsOfRole(config.Controller, config.Nodes, func(node kafkaconf.Node) bool { return node.Controller })
}

func settingsOfRole(all []kafkaconf.Setting, nodes []kafkaconf.Node, hasRole func(kafkaconf.Node) bool) roleSettings {
	nodes = slices.DeleteFunc(slices.Clone(nodes), func(node kafkaconf.Node) bool { return !hasRole(node) })
	role := roleSettings{settings: slices.Clone(all), leastSafe: map[string]nodeValue{}}
	for _, key := range durability.ServerKeys {
		if value, differ := leastSafeValue(key, nodes); differ {
			role.leastSafe[key.Name] = value
			role.settings = append(role.settings, value.Setting)
		}
	}
	return role
}

// value returns the setting of a key that the lab takes, or the zero value.
func (r roleSettings) value(key string) kafkaconf.Setting {
	setting, _ := kafkaconf.Last(r.settings, key)
	return setting
}
