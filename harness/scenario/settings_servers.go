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
func decideOnServer(setting kafkaconf.Setting, role roleSettings, lab labFeatures, fixed []string) decision {
	if taken, nodesDiffer := role.leastSafe[setting.Key]; nodesDiffer && taken.Value != setting.Value {
		return overridden(taken.whyTaken())
	}
	d, ofFeature := lab.decide(setting)
	switch {
	case !ofFeature:
		d = decideInFile(setting, role.settings)
	case d == applied:
		d = decideOnValue(setting, role.settings)
	}
	switch {
	case d != applied:
		return d
	case !ofFeature && slices.Contains(broker.ReservedKeys(), setting.Key):
		return replaced("the lab sets it")
	case slices.Contains(fixed, "cluster.config."+setting.Key):
		return overridden("the scenario fixes it")
	}
	return applied
}

// serverFiles returns the settings that the lab's brokers and controllers take from the user's files.
func serverFiles(cluster broker.Spec, config kafkaconf.Config, fixed []string) broker.Files {
	appliedValues := func(role roleSettings) map[string]string {
		values := map[string]string{}
		lab := serverFeatures(cluster, config, role.settings)
		for _, setting := range role.settings {
			if decideOnServer(setting, role, lab, fixed) == applied && !kafkaconf.SelectsFeature(setting.Key) {
				values[setting.Key] = setting.Value
			}
		}
		if len(values) == 0 {
			return nil
		}
		return values
	}
	return broker.Files{
		Broker:     appliedValues(brokerSettings(config)),
		Controller: appliedValues(controllerSettings(config)),
	}
}

func (a settingsApplier) recordServers(cluster broker.Spec, config kafkaconf.Config, when phase) {
	recordRole := func(name string, role roleSettings) {
		lab := serverFeatures(cluster, config, role.settings)
		for _, setting := range role.settings {
			d := decideOnServer(setting, role, lab, a.Fixed)
			if d == applied && a.Topic.hasOwnValue(TopicKey(setting.Key)) {
				d = overridden("the topic has a value of its own")
			}
			a.record(setting, name, d, when)
		}
	}
	recordRole("broker", brokerSettings(config))
	recordRole("controller", controllerSettings(config))
}

// recordVolatileStorage lists the storage that does not last. A lab's nodes keep their data when they restart.
func (a settingsApplier) recordVolatileStorage(config kafkaconf.Config, when phase) {
	for _, storage := range config.Volatile {
		entry := history.Setting{
			Key: "storage", Value: string(storage.Kind), File: storage.File, Line: storage.Line,
			Status: history.Replaced, Why: "the storage of " + storage.Owner + " does not last, and the lab's does",
		}
		a.recordEntry(entry, "cluster", when)
	}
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
	onBroker := brokerSettings(config).value(key)
	onController := controllerSettings(config).value(key)
	_, mayBeSet := nodeThatMaySet(config, key)
	return onBroker.Unresolved || onController.Unresolved || mayBeSet
}

// intValue returns zero if the key is not set to a number.
func intValue(settings []kafkaconf.Setting, key string) int {
	setting, _ := kafkaconf.Last(settings, key)
	n, _ := strconv.Atoi(setting.Value)
	return n
}
