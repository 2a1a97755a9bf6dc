package scenario

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	fixedLogDirs = "cluster.log-dirs"
	fixedTiered  = "cluster.tiered"
	maxLogDirs   = 8

	tieredKey        = "remote.log.storage.system.enable"
	remoteStorageKey = "remote.storage.enable"
)

// applyStorage settles the log directories and tiered storage. The user's files can only add to the scenario's.
func (s *Scenario) applyStorage(fixed []string) {
	c, o := &s.Cluster, s.Overrides
	olderThan := func(release string) bool {
		return s.knownOlderThan(release) ||
			c.MetadataVersion != "" && !dist.AtLeast(releaseOf(c.MetadataVersion), release)
	}
	dirs := o.Config.MostLogDirs()
	switch {
	case o.LogDirs != 0:
		c.LogDirs = o.LogDirs
	case dirs < 2 || slices.Contains(fixed, fixedLogDirs):
	case !c.ZooKeeper && olderThan("3.7"):
		s.Notes = append(s.Notes, "The lab does not take your log directories: KRaft supports several from 3.7 on.")
	default:
		c.LogDirs = max(c.LogDirs, min(dirs, maxLogDirs))
		if dirs > maxLogDirs {
			const note = "Your brokers have %d log directories, and the lab's have %d, which is its limit."
			s.Notes = append(s.Notes, fmt.Sprintf(note, dirs, maxLogDirs))
		}
	}
	switch {
	case o.Tiered:
		c.Tiered = true
	case c.Tiered || !kafkaconf.HasTieredStorage(o.Config.Broker) || slices.Contains(fixed, fixedTiered):
	case olderThan("3.6") || c.LogDirs > 1 && s.knownOlderThan("3.8"):
		const note = "The lab has no tiered storage: it needs Kafka 3.6, and 3.8 with several log directories."
		s.Notes = append(s.Notes, note)
	default:
		c.Tiered = true
	}
}

// decideOnStorage decides on the keys of log directories and tiered storage. It reports false for any other key.
func (l labFeatures) decideOnStorage(s kafkaconf.Setting) (decision, bool) {
	logDirs, _ := kafkaconf.Last(l.settings, "log.dirs")
	dirs := logDirs.LogDirs()
	switch {
	case s.Key == "metadata.log.dir" && s.Value != "" && len(dirs) > 0 && !slices.Contains(dirs, s.Value):
		return notTested(feature.MetadataLogDir), true
	case l.cluster.LogDirs > 1 && len(s.LogDirs()) > l.cluster.LogDirs:
		return notTested(feature.MoreLogDirs), true
	case l.cluster.LogDirs > 1 && (len(s.LogDirs()) > 0 || s.Key == "metadata.log.dir"):
		return standIn("log directories"), true
	case s.Key == tieredKey && strings.EqualFold(s.Value, "true") == l.cluster.Tiered:
		return applied, true
	case !l.cluster.Tiered:
		return decision{}, false
	case s.Key == tieredKey:
		return overridden("a flag or the scenario turns tiered storage on"), true
	case hasPrefix(s.Key, "remote.log.manager.", "remote.log.reader.", "remote.log.index.",
		"remote.log.metadata.custom."):
		return applied, true
	case hasPrefix(s.Key, "remote.log.storage.manager.", "rsm.config."):
		class := kafkaconf.ValueOf(l.settings, "remote.log.storage.manager.class.name")
		if strings.HasSuffix(class, ".LocalTieredStorage") {
			return standIn("remote store"), true
		}
		return notTested(feature.RemoteStoragePlugin), true
	case s.Key == "remote.log.metadata.manager.class.name" && !strings.HasPrefix(s.Value, "org.apache.kafka."):
		return notTested(feature.RemoteStoragePlugin), true
	case hasPrefix(s.Key, "remote.log.metadata.manager.", "rlmm.config."):
		return standIn("remote log metadata settings"), true
	case hasPrefix(s.Key, "remote.log.", remoteStorageKey):
		return notTested(feature.TieredOptions), true
	}
	return decision{}, false
}

// rolledForTiering are the keys that the harness overrules on a tiered topic, so that a short run offloads segments.
var rolledForTiering = []string{
	"segment.ms", "local.retention.ms", "log.roll.ms", "log.roll.hours", "log.local.retention.ms",
}

// recordTieredTopic corrects the decisions that depend on whether the case's topic is offloaded.
func (a settingsApplier) recordTieredTopic(s *Scenario) {
	if !s.Cluster.Tiered || s.Cluster.Existing != nil {
		return
	}
	compacted := a.Topic.compactedOn(s.Cluster)
	for i := range a.Given {
		setting := &a.Given[i]
		var d decision
		ofTopic := slices.Contains(setting.For, "topic")
		switch {
		case ofTopic && setting.Key == remoteStorageKey && compacted:
			d = notTested(feature.TieredCompacted)
		case ofTopic && setting.Key == remoteStorageKey && strings.EqualFold(setting.Value, "true"):
			d = standIn("tiered topic")
		case ofTopic && hasPrefix(setting.Key, "remote.log.", remoteStorageKey):
			d = notTested(feature.TieredOptions)
		case !compacted && setting.Status == history.Applied && slices.Contains(rolledForTiering, setting.Key):
			d = overridden("the lab rolls and offloads segments after a second, so that a short run reads remote ones")
		default:
			continue
		}
		d.setIn(&setting.Given)
	}
	if compacted && a.overrides.Config.Paths != nil {
		d := notTested(feature.TieredCompacted)
		a.Given = append(a.Given, a.overrides.Config.derivedSetting("topic", remoteStorageKey, "false", d))
	}
}

func hasPrefix(key string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
}
