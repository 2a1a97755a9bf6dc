package site

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/history"
)

const (
	flowPrefix     = Primary + "->" + Standby + "."
	policyKey      = "replication.policy.class"
	identityPolicy = "org.apache.kafka.connect.mirror.IdentityReplicationPolicy"
	exactlyOnceKey = Standby + ".exactly.once.source.support"
)

// Mirror is the lab's MirrorMaker 2. Its settings call the clusters Primary and Standby.
type Mirror struct {
	// Kafka is its version. It is empty for the default.
	Kafka  string `yaml:"kafka"`
	Policy string `yaml:"policy" oneof:"default identity"`
	// ExactlyOnce and Policy go over the user's file, and that replaces Config.
	ExactlyOnce bool              `yaml:"exactly-once"`
	Config      map[string]string `yaml:"config"`

	// File is the user's mm2.properties, or nil.
	File *MirrorFile `yaml:"-"`
}

// replicationKeys have the replicas that MirrorMaker asks for by default.
var replicationKeys = map[string]int{
	"replication.factor":                    2,
	"checkpoints.topic.replication.factor":  3,
	"heartbeats.topic.replication.factor":   3,
	"offset-syncs.topic.replication.factor": 3,
	"offset.storage.replication.factor":     3,
	"status.storage.replication.factor":     3,
	"config.storage.replication.factor":     3,
}

// Settings returns MirrorMaker's settings, less those that say how to connect and what to copy.
func (m Mirror) Settings(brokers int) map[string]string {
	settings := map[string]string{}
	for key, replicas := range replicationKeys {
		if replicas > brokers {
			settings[key] = strconv.Itoa(brokers)
		}
	}
	if m.File == nil {
		maps.Copy(settings, m.Config)
	} else {
		maps.Copy(settings, m.File.applied(m, brokers))
	}

	switch m.Policy {
	case "identity":
		settings[policyKey] = identityPolicy
	case "default":
		delete(settings, policyKey)
	}
	if m.ExactlyOnce {
		settings[exactlyOnceKey] = "enabled"
	}
	if settings[exactlyOnceKey] == "enabled" { // Kafka needs these for exactly-once, even with one process.
		settings["dedicated.mode.enable.internal.rest"] = "true"
		settings["listeners"] = "http://127.0.0.1:8083"
	}
	// These only decide how soon a new topic or group is noticed, which by default takes ten minutes.
	settings[flowPrefix+"refresh.topics.interval.seconds"] = "1"
	settings[flowPrefix+"refresh.groups.interval.seconds"] = "1"
	return settings
}

// CopiesExactlyOnce says whether the settings turn exactly-once on.
func (m Mirror) CopiesExactlyOnce() bool { return m.Settings(1)[exactlyOnceKey] == "enabled" }

// Flow returns all of MirrorMaker's settings but the connections, for copying from one cluster to the other the topics
// and groups that match a pattern. From the standby, it has the primary's settings and the primary has its.
func (m Mirror) Flow(brokers int, from, pattern string) map[string]string {
	settings := m.Settings(brokers)
	settings["clusters"] = Primary + "," + Standby
	settings[flowPrefix+"enabled"] = "true"
	settings[flowPrefix+"topics"] = pattern
	settings[flowPrefix+"groups"] = pattern
	if from == Primary {
		return settings
	}

	reversed := map[string]string{}
	for key, value := range settings {
		scope, rest := cutScope(key, Primary, Standby)
		reversed[strings.NewReplacer(Primary, Standby, Standby, Primary).Replace(scope)+rest] = value
	}
	// For the heartbeats' sake MirrorMaker would start the old flow's worker too, which runs its saved tasks at first.
	reversed[flowPrefix+"emit.heartbeats.enabled"] = "false"
	return reversed
}

// cutScope splits off the prefix that limits a key to the flow or to one of its clusters.
func cutScope(key, source, target string) (scope, rest string) {
	for _, scope := range []string{source + "->" + target + ".", source + ".", target + "."} {
		if rest, found := strings.CutPrefix(key, scope); found {
			return scope, rest
		}
	}
	return "", key
}

// LabSettings lists the settings that are the lab's choice and not the user's.
func (m Mirror) LabSettings(brokers int) (pairs []string) {
	var users map[string]string
	if m.File != nil {
		users = m.File.applied(m, brokers)
	}
	for key, value := range m.Settings(brokers) {
		if users[key] != value {
			_, bare := cutScope(key, Primary, Standby)
			bare = clientPrefix.ReplaceAllString(bare, "")
			pairs = append(pairs, "mirror "+bare+"="+value)
		}
	}
	slices.Sort(pairs)
	return slices.Compact(pairs)
}

// Given says what became of each key of the user's file.
func (m Mirror) Given(brokers int) (given []history.Setting) {
	if m.File == nil {
		return nil
	}
	for i := range m.File.settings {
		given = append(given, m.File.outcome(i, m, brokers))
	}
	return given
}
