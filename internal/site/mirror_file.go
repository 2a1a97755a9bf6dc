package site

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

// MirrorFile is the user's mm2.properties. The lab runs its first flow.
type MirrorFile struct {
	Path string
	kafkaconf.Flow
	settings []kafkaconf.Setting
}

// ReadMirrorFile finds the mm2.properties among the files of --config, and returns the others too.
// The file is nil if there is none.
func ReadMirrorFile(paths []string) (file *MirrorFile, others []string, err error) {
	for _, path := range paths {
		settings, flow, err := kafkaconf.ReadMirrorMaker(path)
		switch {
		case err != nil:
			return nil, nil, err
		case settings == nil:
			others = append(others, path)
		case file != nil:
			problem := "a site drill has one mirror, and " + file.Path + " describes it already; give only one"
			return nil, nil, &kafkaconf.Error{File: path, Problem: problem}
		default:
			file = &MirrorFile{Path: path, Flow: flow, settings: settings}
		}
	}
	return file, others, nil
}

// applied returns the settings that the lab takes, under its own names for the clusters.
func (f *MirrorFile) applied(m Mirror, brokers int) map[string]string {
	applied := map[string]string{}
	for i, s := range f.settings {
		if f.outcome(i, m, brokers).Status == history.Applied {
			applied[f.labKey(s.Key)] = s.Value
		}
	}
	return applied
}

func (f *MirrorFile) labKey(key string) string {
	switch scope, rest := cutScope(key, f.Source, f.Target); scope {
	case "":
		return key
	case f.Source + ".":
		return Primary + "." + rest
	case f.Target + ".":
		return Standby + "." + rest
	default:
		return flowPrefix + rest
	}
}

var (
	// clientPrefix limits a key to one kind of MirrorMaker's clients.
	clientPrefix = regexp.MustCompile(`^((source|target)\.(cluster\.)?)?((producer|consumer|admin)\.(override\.)?)?`)
	// labChoices say what is copied, and where MirrorMaker itself listens and finds its code.
	labChoices = regexp.MustCompile(`^(clusters|enabled|(topics|groups)(\.(exclude|blacklist))?|` +
		`refresh\.(topics|groups)\..*|rest\..*|plugin\..*|(source|target)\.cluster\.alias)$`)
)

// outcome says what becomes of the i-th setting in a lab of that many brokers.
func (f *MirrorFile) outcome(i int, m Mirror, brokers int) history.Setting {
	s := f.settings[i]
	scope, bare := cutScope(s.Key, f.Source, f.Target)
	plain := s
	plain.Key = clientPrefix.ReplaceAllString(bare, "")
	outcome := func(status history.SettingStatus, why string) history.Setting {
		return history.Setting{
			Key: s.Key, Value: text.Masked(plain.Key, s.Value), File: s.File, Line: s.Line, For: []string{"mirror"},
			Status: status, Why: why,
		}
	}
	sameKey := func(later kafkaconf.Setting) bool { return later.Key == s.Key }
	ofAnotherCluster := func(alias string) bool {
		return strings.HasPrefix(s.Key, alias+".") || strings.HasPrefix(s.Key, alias+"->")
	}
	whyReplaced, replaced := plain.Replaced()
	_, isReplication := replicationKeys[bare]

	switch {
	case slices.ContainsFunc(f.settings[i+1:], sameKey):
		return outcome(history.Overridden, "a later line sets it")
	case scope == "" && slices.ContainsFunc(f.Aliases, ofAnotherCluster):
		return outcome(history.Overridden, "the lab runs only the flow "+f.Source+"->"+f.Target)
	case labChoices.MatchString(bare):
		return outcome(history.Replaced, "the lab's mirror copies the drill's own topics and groups, at once")
	case replaced:
		return outcome(history.Replaced, whyReplaced)
	case s.Unresolved:
		return outcome(history.Unresolved, "its value is a placeholder")
	case isReplication && s.Number() > brokers:
		return outcome(history.Overridden, "each of the lab's clusters has "+text.Counted(brokers, "broker"))
	case bare == policyKey && m.Policy != "", f.labKey(s.Key) == exactlyOnceKey && m.ExactlyOnce:
		return outcome(history.Overridden, "the drill's file sets it")
	}
	return outcome(history.Applied, "")
}
