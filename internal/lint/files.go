package lint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	minISRKey      = "min.insync.replicas"
	replicationKey = "default.replication.factor"
	uncleanKey     = "unclean.leader.election.enable"
	inFlightKey    = "max.in.flight.requests.per.connection"
)

// lossKeys decide, each by itself, whether acknowledged writes can be lost.
var lossKeys = []string{minISRKey, uncleanKey, replicationKey, "acks"}

// fileLinter holds what the rules for files share.
type fileLinter struct {
	findings
	config  *kafkaconf.Config
	paths   []string
	version Version
	flags   string // for the commands, what the user gave besides the files
	// reported holds what was found under one Spring profile, so that the next does not repeat it.
	reported map[statement]bool
}

// Files judges configuration files together. The zero Version stands for the version that the files name, or else the
// newest that can run them. Bad input is a *kafkaconf.Error.
func Files(version Version, paths ...string) (*Result, error) {
	config, err := kafkaconf.Read(paths...)
	if err != nil {
		return nil, err
	}
	l := &fileLinter{config: config, paths: paths, reported: map[statement]bool{}}
	l.chooseVersion(version)
	l.checkSavedSnapshot(version)
	for _, node := range config.Nodes {
		l.checkServer(node)
	}
	l.checkCluster()
	l.checkVolatileStorage()
	for _, topic := range config.Topics {
		l.checkTopic(topic)
	}
	l.checkClients()
	for _, topic := range config.ProgramTopics {
		l.inProfile(topic.Profile, func() { l.checkProgramTopic(topic) })
	}
	l.addUnread()
	return l.result(l.version.String(), l.scope()), nil
}

// addUnread reports what was skipped or not understood. Anything of that kind that may decide loss prevents a pass.
func (l *fileLinter) addUnread() {
	c := l.config
	for _, notice := range c.Notices {
		at := kafkaconf.Setting{File: notice.File, Line: notice.Line}
		l.add(at, Finding{Rule: "reading", Risk: Note, Problem: notice.Text})
	}
	for _, s := range c.NotUnderstood {
		problem := s.Name() + " was not understood: " + s.Why
		l.add(s.Setting, Finding{Rule: "not-understood", Risk: Note, Problem: problem})
	}
	empty := c.Snapshot == nil && len(c.Nodes)+len(c.Topics)+len(c.Clients) == 0
	partial := slices.ContainsFunc(c.Nodes, func(n kafkaconf.Node) bool { return n.Partial })
	if empty || partial || len(c.NotUnderstood) > 0 {
		l.inconclusive = true
	}
}

func (l *fileLinter) chooseVersion(given Version) {
	var err error
	switch {
	case given.given():
		l.version = given
		l.flags = " --kafka " + given.String()
	case l.config.Version != "":
		l.version, err = ParseVersion(l.config.Version)
		if err != nil {
			l.version = Version{major: 2, minor: 8, patch: 2}
			l.add(kafkaconf.Setting{File: l.paths[0]}, Finding{Rule: "reading", Risk: Note, Problem: err.Error()})
		}
	case l.config.ZooKeeper:
		l.version = lastZooKeeper
	default:
		l.version = newest
	}
}

// scope says what was judged, so that a pass is not taken for more.
func (l *fileLinter) scope() string {
	var parts []string
	for _, part := range []struct {
		name    string
		present bool
	}{
		{"broker", slices.ContainsFunc(l.config.Nodes, isBroker)},
		{"controller", len(l.controllers()) > 0},
		{"topic", len(l.config.Topics) > 0},
		{"producer", len(l.config.Producer) > 0 || slices.ContainsFunc(l.config.Clients, isProducer)},
		{"consumer", len(l.config.Consumer) > 0},
	} {
		if part.present {
			parts = append(parts, part.name)
		}
	}
	for _, client := range l.config.Clients {
		name := string(client.Program)
		if name != "" && client.Program != kafkaconf.Prefixed && !slices.Contains(parts, name) {
			parts = append(parts, name)
		}
	}
	if s := l.config.Snapshot; s != nil {
		return describedScope(s, parts)
	}
	return fmt.Sprintf("%s settings for Kafka %s", cmp.Or(strings.Join(parts, ", "), "no"), l.version)
}

func isBroker(n kafkaconf.Node) bool     { return n.Broker }
func isProducer(c kafkaconf.Client) bool { return c.Producer }

// controllers lists the KRaft controllers.
func (l *fileLinter) controllers() []kafkaconf.Node {
	if l.config.ZooKeeper {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(l.config.Nodes), func(n kafkaconf.Node) bool { return !n.Controller })
}

// value is a key's effective value on one node, topic or client: a setting, or else a default.
type value struct {
	kafkaconf.Setting
	set bool // a file sets it
}

func valueOf(s kafkaconf.Setting) value { return value{Setting: s, set: s.DefaultOf == ""} }

// isKafkaDefault reports whether neither a file nor a program's own default gives the value.
func (v value) isKafkaDefault() bool { return !v.set && v.DefaultOf == "" }

// valueIn returns the key's setting, or else Kafka's default, which it puts at the given file and line.
func (l *fileLinter) valueIn(settings []kafkaconf.Setting, key, file string, line int) value {
	if s, ok := kafkaconf.Last(settings, key); ok {
		return valueOf(s)
	}
	return value{Setting: kafkaconf.Setting{Key: key, Value: l.version.defaultOf(key), File: file, Line: line}}
}

func (l *fileLinter) valueOn(node kafkaconf.Node, key string) value {
	v := l.valueIn(node.Settings, key, node.File, node.Line)
	if node.Partial && !v.set {
		v.Value, v.Unresolved = "", true
	}
	return v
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
