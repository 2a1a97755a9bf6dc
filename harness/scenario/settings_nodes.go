package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const neverFlush = "9223372036854775807"

// durabilityKey is a server's setting whose values can be ranked by safety.
type durabilityKey struct {
	name, byDefault string
	// safety is higher for a safer value.
	safety func(value string) int64
}

var durabilityKeys = []durabilityKey{
	{minISRKey, "1", higherIsSafer},
	{replicationKey, "1", higherIsSafer},
	{uncleanElectionKey, "false", falseIsSafer},
	{"offsets.topic.replication.factor", "3", higherIsSafer},
	{"transaction.state.log.replication.factor", "3", higherIsSafer},
	{"transaction.state.log.min.isr", "2", higherIsSafer},
	{"transaction.partition.verification.enable", "true", trueIsSafer},
	{"log.flush.interval.messages", neverFlush, lowerIsSafer},
	{"log.flush.interval.ms", neverFlush, lowerIsSafer},
}

func higherIsSafer(value string) int64 {
	n, _ := strconv.ParseInt(value, 10, 64) // The reader has checked the value.
	return n
}

func lowerIsSafer(value string) int64 { return -higherIsSafer(value) }

func falseIsSafer(value string) int64 {
	if value == "false" {
		return 1
	}
	return 0
}

func trueIsSafer(value string) int64 { return -falseIsSafer(value) }

// nodeValue is the value that one node has for a key.
type nodeValue struct {
	kafkaconf.Setting
	node      string
	isDefault bool
}

// leastSafe returns the least safe of the nodes' values, if they differ. An unknown value could be any, so it wins.
func (k durabilityKey) leastSafe(nodes []kafkaconf.Node) (nodeValue, bool) {
	var values []nodeValue
	for _, node := range nodes {
		setting, isSet := kafkaconf.Last(node.Settings, k.name)
		if !isSet && node.Partial {
			continue
		}
		if !isSet {
			setting = kafkaconf.Setting{Key: k.name, Value: k.byDefault, File: node.File, Line: node.Line}
		}
		values = append(values, nodeValue{setting, node.Name, !isSet})
	}
	if !slices.ContainsFunc(values, func(v nodeValue) bool { return v.Value != values[0].Value }) {
		return nodeValue{}, false
	}
	if i := slices.IndexFunc(values, func(v nodeValue) bool { return v.Unresolved }); i >= 0 {
		return values[i], true
	}
	bySafety := func(a, b nodeValue) int { return cmp.Compare(k.safety(a.Value), k.safety(b.Value)) }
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
	for _, key := range durabilityKeys {
		if value, differ := key.leastSafe(nodes); differ {
			role.leastSafe[key.name] = value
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
