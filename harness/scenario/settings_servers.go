package scenario

import (
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	minISRKey          = "min.insync.replicas"
	replicationKey     = "default.replication.factor"
	uncleanElectionKey = "unclean.leader.election.enable"
)

// decideOnServer decides on a setting from a broker's or a controller's file.
func decideOnServer(setting kafkaconf.Setting, among []kafkaconf.Setting, fixed []string) decision {
	d := decideInFile(setting, among)
	switch {
	case d != applied:
		return d
	case slices.Contains(broker.ReservedKeys(), setting.Key):
		return decision{history.Replaced, "the lab sets it"}
	case slices.Contains(fixed, "cluster.config."+setting.Key):
		return overridden("the scenario fixes it")
	}
	return applied
}

// serverFiles returns the settings that the lab's brokers and controllers take from the user's files.
func serverFiles(config kafkaconf.Config, fixed []string) broker.Files {
	appliedValues := func(settings []kafkaconf.Setting) map[string]string {
		values := map[string]string{}
		for _, setting := range settings {
			if decideOnServer(setting, settings, fixed) == applied {
				values[setting.Key] = setting.Value
			}
		}
		if len(values) == 0 {
			return nil
		}
		return values
	}
	return broker.Files{Broker: appliedValues(config.Broker), Controller: appliedValues(config.Controller)}
}

func (a settingsApplier) recordServers(config kafkaconf.Config, when phase) {
	recordRole := func(role string, settings []kafkaconf.Setting) {
		for _, setting := range settings {
			d := decideOnServer(setting, settings, a.Fixed)
			if d == applied && a.Topic.hasOwnValue(TopicKey(setting.Key)) {
				d = overridden("the topic has a value of its own")
			}
			a.record(setting, role, d, when)
		}
	}
	recordRole("broker", config.Broker)
	recordRole("controller", config.Controller)
}

// recordUnreadFiles keeps a run from passing if a file that was not read may hold a setting that decides durability.
func (a settingsApplier) recordUnreadFiles(config kafkaconf.Config) {
	for _, key := range []string{replicationKey, minISRKey, uncleanElectionKey} {
		if node, found := nodeThatMaySet(config, key); found {
			why := node.Name + " may set it in a file that was not read"
			entry := history.Setting{Key: key, File: node.File, Line: node.Line, Status: history.Unresolved, Why: why}
			a.Given = append(a.Given, Setting{Given: entry})
		}
	}
}

// nodeThatMaySet returns a node whose settings were read only in part, and lack the key.
func nodeThatMaySet(config kafkaconf.Config, key string) (kafkaconf.Node, bool) {
	for _, node := range config.Nodes {
		_, set := kafkaconf.Last(node.Settings, key)
		if node.Partial && !set {
			return node, true
		}
	}
	return kafkaconf.Node{}, false
}

// valueIsUnknown reports whether the servers may have a value for the key that could not be read.
func valueIsUnknown(config kafkaconf.Config, key string) bool {
	onBroker, _ := kafkaconf.Last(config.Broker, key)
	onController, _ := kafkaconf.Last(config.Controller, key)
	_, mayBeSet := nodeThatMaySet(config, key)
	return onBroker.Unresolved || onController.Unresolved || mayBeSet
}

// intValue returns zero if the key is not set to a number.
func intValue(settings []kafkaconf.Setting, key string) int {
	setting, _ := kafkaconf.Last(settings, key)
	n, _ := strconv.Atoi(setting.Value)
	return n
}
