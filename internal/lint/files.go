package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

const (
	minISRKey      = "min.insync.replicas"
	replicationKey = "default.replication.factor"
	uncleanKey     = "unclean.leader.election.enable"
	inFlightKey    = "max.in.flight.requests.per.connection"
)

// lossKeys decide, each by itself, whether acknowledged writes can be lost.
var lossKeys = []string{minISRKey, uncleanKey, "acks"}

// fileJudge holds what the rules for files share.
type fileJudge struct {
	findings
	config  *kafkaconf.Config
	paths   []string
	version Version
	flags   string // for the commands, what the user gave besides the files
	// reported holds what was found under one Spring profile, so that the next does not repeat it.
	reported map[statement]bool
}

// Files judges configuration files together. The zero Version stands for the files' own, else the newest that can
// run them. Bad input is a *kafkaconf.Error.
func Files(version Version, paths ...string) (*Result, error) {
	config, err := kafkaconf.Read(paths...)
	if err != nil {
		return nil, err
	}
	j := &fileJudge{config: config, paths: paths, reported: map[statement]bool{}}
	j.chooseVersion(version)
	j.savedSnapshot(version)
	for _, node := range config.Nodes {
		j.server(node)
	}
	j.cluster()
	j.volatileStorage()
	for _, topic := range config.Topics {
		j.topic(topic)
	}
	j.clients()
	for _, topic := range config.ProgramTopics {
		j.inProfile(topic.Profile, func() { j.programTopic(topic) })
	}
	for _, notice := range config.Notices {
		j.add(kafkaconf.Setting{File: notice.File, Line: notice.Line}, Finding{Rule: "reading", Risk: Note, Problem: notice.Text})
	}
	for _, s := range config.NotUnderstood {
		j.unknown = true
		j.add(s.Setting, Finding{Rule: "not-understood", Risk: Note, Problem: s.Name() + " was not understood: " + s.Why})
	}
	nothing := config.Snapshot == nil && len(config.Nodes)+len(config.Topics)+len(config.Clients) == 0
	j.unknown = j.unknown || nothing || slices.ContainsFunc(config.Nodes, func(n kafkaconf.Node) bool { return n.Partial })
	return j.result(j.version.String(), j.scope()), nil
}

func (j *fileJudge) chooseVersion(given Version) {
	var err error
	switch {
	case given.given():
		j.version, j.flags = given, " --kafka "+given.String()
	case j.config.Version != "":
		if j.version, err = ParseVersion(j.config.Version); err != nil {
			j.version = Version{major: 2, minor: 8, patch: 2}
			j.add(kafkaconf.Setting{File: j.paths[0]}, Finding{Rule: "reading", Risk: Note, Problem: err.Error()})
		}
	case j.config.ZooKeeper:
		j.version = lastZooKeeper
	default:
		j.version = newest
	}
}

// scope says what was judged, so that a pass is not taken for more.
func (j *fileJudge) scope() string {
	var parts []string
	for _, part := range []struct {
		name    string
		present bool
	}{
		{"broker", slices.ContainsFunc(j.config.Nodes, func(n kafkaconf.Node) bool { return n.Broker })},
		{"controller", len(j.controllers()) > 0},
		{"topic", len(j.config.Topics) > 0},
		{"producer", len(j.config.Producer) > 0 || slices.ContainsFunc(j.config.Clients, func(c kafkaconf.Client) bool { return c.Producer })},
		{"consumer", len(j.config.Consumer) > 0},
	} {
		if part.present {
			parts = append(parts, part.name)
		}
	}
	for _, client := range j.config.Clients {
		if name := string(client.Program); name != "" && client.Program != kafkaconf.Prefixed && !slices.Contains(parts, name) {
			parts = append(parts, name)
		}
	}
	if s := j.config.Snapshot; s != nil {
		return describedScope(s, parts)
	}
	return fmt.Sprintf("%s settings for Kafka %s", cmp.Or(strings.Join(parts, ", "), "no"), j.version)
}

// controllers lists the KRaft controllers.
func (j *fileJudge) controllers() []kafkaconf.Node {
	return slices.DeleteFunc(slices.Clone(j.config.Nodes), func(n kafkaconf.Node) bool { return !n.Controller || j.config.ZooKeeper })
}

// value is a key's effective value on one node, topic or client: a setting, or else Kafka's default.
type value struct {
	kafkaconf.Setting
	set bool
}

func valueOf(s kafkaconf.Setting) value { return value{s, s.DefaultOf == ""} }

// valueIn puts a default at the line of its owner.
func (j *fileJudge) valueIn(settings []kafkaconf.Setting, key, file string, line int) value {
	if s, ok := kafkaconf.Last(settings, key); ok {
		return valueOf(s)
	}
	return value{Setting: kafkaconf.Setting{Key: key, Value: j.version.defaultOf(key), File: file, Line: line}}
}

func (j *fileJudge) valueOn(node kafkaconf.Node, key string) value {
	v := j.valueIn(node.Settings, key, node.File, node.Line)
	if node.Partial && !v.set {
		v.Value, v.Unresolved = "", true
	}
	return v
}

// number is 0 for an unresolved value.
func (v value) number() int {
	number, _ := strconv.Atoi(v.Value)
	return number
}

func (v value) String() string {
	switch {
	case v.set:
		return v.Name() + " is " + v.Shown()
	case v.DefaultOf != "":
		return v.Name() + " is not set, and in " + string(v.DefaultOf) + " defaults to " + v.Value
	}
	return v.Name() + " is not set, and defaults to " + v.Value
}

// demonstrate gives the command that runs a scenario with the user's files. It leaves out a file that would hide
// the value, such as that of another broker among rivals.
func (j *fileJudge) demonstrate(scenario string, v value, rivals []kafkaconf.Setting) string {
	command := "ackproof run " + scenario + j.flags
	for _, path := range j.paths {
		hides := slices.ContainsFunc(rivals, func(s kafkaconf.Setting) bool { return s.File == path && s.Key == v.Key && s.Value != v.Value })
		if path == v.File || !hides {
			command += " --config " + text.Shell(path)
		}
	}
	return command
}

// withOwnSettings has, for each control, the name under which its safe twin runs with a user's unsafe settings.
var withOwnSettings = map[string]string{
	"min-isr1-disk-loss":    "lone-leader-loses-disk",
	"acks1-isolated-leader": "deposed-leader-takes-writes",
	"unclean-election":      "stale-replica-returns-first",
	"retry-duplicates":      "producer-resends-write",
	"auto-commit-loss":      "consumer-dies-before-processing",
}

// demonstrateTwin runs a control's safe twin with the user's files, which take its protection away. Where they would not,
// or the twin would be skipped, it is the control that shows the loss.
func (j *fileJudge) demonstrateTwin(control string, v value, rivals []kafkaconf.Setting) string {
	switch {
	case control == "min-isr1-disk-loss" && !j.controllersRule(): // the twin needs eligible leader replicas
		return j.demonstrate(control, v, rivals)
	case control == "unclean-election" && !j.version.atLeast(3, 9), !v.set && v.DefaultOf == "" && v.Key != minISRKey: // a client's default is not the lab's
		return "ackproof run " + control
	}
	return j.demonstrate(withOwnSettings[control], v, rivals)
}
