package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// Setting is one key of the user's files, and whether it was applied.
type Setting struct {
	history.Given
	// AtFirst is set if the key is in the files from before an upgrade, and AtLast if it is in those from after it.
	// Both are set if there is only one set of files.
	AtFirst, AtLast bool
}

// decision says whether a setting is applied and, if it is not, why.
type decision struct {
	status history.SettingStatus
	why    string
	// These two are as in history.Setting.
	feature string
	stoodIn bool
}

func (d decision) setIn(setting *history.Setting) {
	setting.Status, setting.Why, setting.Feature, setting.StoodIn = d.status, d.why, d.feature, d.stoodIn
}

var (
	applied               = decision{status: history.Applied}
	fixedByFlagOrScenario = overridden("a flag or the scenario fixes it")
)

func replaced(why string) decision    { return decision{status: history.Replaced, why: why} }
func overridden(why string) decision  { return decision{status: history.Overridden, why: why} }
func unsupported(why string) decision { return decision{status: history.Unsupported, why: why} }

// decideInFile finds the reasons not to apply a setting that hold whatever it is meant for.
func decideInFile(setting kafkaconf.Setting, among []kafkaconf.Setting) decision {
	if why, isReplaced := setting.Replaced(); isReplaced {
		return replaced(why)
	}
	return decideOnValue(setting, among)
}

// decideOnValue applies a setting if its value is known, and is the one that wins.
func decideOnValue(setting kafkaconf.Setting, among []kafkaconf.Setting) decision {
	if last, _ := kafkaconf.Last(among, setting.Key); last.Value != setting.Value {
		return overridden(fmt.Sprintf("%s:%d sets it too", last.File, last.Line))
	}
	if setting.Unresolved {
		return decision{status: history.Unresolved, why: "its placeholder has no value"}
	}
	return applied
}

// phase tells the files from before an upgrade from those that replace them.
type phase int

const (
	beforeUpgrade phase = iota
	afterUpgrade
)

// settingsApplier applies the user's files to one case, and records a decision on every key in them.
type settingsApplier struct {
	*Case
	overrides Overrides
}

func (a settingsApplier) apply(s *Scenario) error {
	config := a.overrides.Config.Config
	next := a.overrides.NextConfig.Config
	a.inheritTopicDefaults(s)
	a.applyDeclaredTopics(a.overrides.Config.topicsBySafety())
	a.noteSaferTopic(s)
	a.recordServers(s.Cluster, config, beforeUpgrade)
	a.recordServers(s.Cluster, next, afterUpgrade)
	a.recordVolatileStorage(config, beforeUpgrade)
	a.recordVolatileStorage(next, afterUpgrade)
	if err := a.applyClients(config, s.knownOlderThan("3.0")); err != nil {
		return err
	}
	a.recordClientSecurity(s.Cluster, config)
	for _, notice := range slices.Concat(config.Notices, next.Notices) {
		unread := history.Setting{File: notice.File, Line: notice.Line, Status: history.Unread, Why: notice.Text}
		a.Given = append(a.Given, Setting{Given: unread})
	}
	a.recordUnreadFiles(config)
	a.recordSkipped(config, beforeUpgrade)
	a.recordSkipped(next, afterUpgrade)
	a.recordTieredTopic(s)
	return nil
}

// record lists a setting once for all the roles, such as broker and controller, in which it has the same decision.
func (a settingsApplier) record(setting kafkaconf.Setting, role string, d decision, when phase) {
	entry := history.Setting{Key: setting.Key, Value: setting.Shown(), File: setting.File, Line: setting.Line}
	d.setIn(&entry)
	a.recordEntry(entry, role, when)
}

func (a settingsApplier) recordEntry(entry history.Setting, role string, when phase) {
	i := slices.IndexFunc(a.Given, func(other Setting) bool {
		if other.Line != entry.Line || other.Key != entry.Key {
			return false
		}
		other.For = nil
		return reflect.DeepEqual(other.Given, entry)
	})
	if i < 0 {
		i = len(a.Given)
		a.Given = append(a.Given, Setting{Given: entry})
	}
	recorded := &a.Given[i]
	if !slices.Contains(recorded.For, role) {
		recorded.For = append(recorded.For, role)
	}
	if when == beforeUpgrade {
		recorded.AtFirst = true
	}
	if when == afterUpgrade || a.overrides.NextConfig.Paths == nil {
		recorded.AtLast = true
	}
}

// recordSkipped lists what the reader passed over. A key that is unread keeps the run from passing.
func (a settingsApplier) recordSkipped(config kafkaconf.Config, when phase) {
	for _, skipped := range config.NotUnderstood {
		skipped.Key = cmp.Or(skipped.Key, "a setting")
		why := skipped.Key + " was not understood: " + skipped.Why
		a.record(skipped.Setting, "cluster", decision{status: history.Unread, why: why}, when)
	}
	for _, skipped := range config.NotTested {
		a.record(skipped.Setting, "cluster", unsupported(skipped.Why), when)
	}
}

// derivedSetting is something that the files imply, such as their number of brokers, and so has no line.
func (f Files) derivedSetting(role, key, value string, d decision) Setting {
	entry := history.Setting{Key: key, Value: value, File: f.joinedPaths(), For: []string{role}}
	d.setIn(&entry)
	return Setting{Given: entry, AtFirst: true, AtLast: true}
}

// recordClusterSetting records a decision on something that the files say about the cluster as a whole.
func (s *Scenario) recordClusterSetting(key, value string, d decision) {
	s.clusterSettings = append(s.clusterSettings, s.Overrides.Config.derivedSetting("cluster", key, value, d))
}

// NotApplied lists the settings of the user's files that are not in force in the case, in a sentence for each reason.
func (c Case) NotApplied() []string {
	var reasons []string
	keys := map[string][]string{}
	for _, setting := range c.Given {
		if setting.Status == history.Applied {
			continue
		}
		key := setting.Key
		if key == "" || setting.Status == history.Unread {
			key = "a part of " + setting.File
		}
		if keys[setting.Why] == nil {
			reasons = append(reasons, setting.Why)
		}
		if !slices.Contains(keys[setting.Why], key) {
			keys[setting.Why] = append(keys[setting.Why], key)
		}
	}
	var sentences []string
	for _, why := range reasons {
		sentence := fmt.Sprintf("Not applied from your files: %s (%s).", strings.Join(keys[why], ", "), why)
		sentences = append(sentences, sentence)
	}
	return sentences
}
