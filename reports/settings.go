package reports

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// The settings that decide durability or shape recovery, by where they are read.
var (
	topicSettings  = []string{"min.insync.replicas", "unclean.leader.election.enable", "flush.messages"}
	brokerSettings = []string{"replica.lag.time.max.ms", "broker.session.timeout.ms", "broker.heartbeat.interval.ms", "transaction.partition.verification.enable"}
	featureLevels  = []string{"eligible.leader.replicas.version", "transaction.version"}
)

func effectiveSettings(h *history.History) map[string]string {
	settings := map[string]string{}
	// Where topics or brokers differ, every value is given.
	add := func(key, value string) {
		if known := settings[key]; known == "" && value != "" {
			settings[key] = value
		} else if value != "" && !slices.Contains(strings.Split(known, ","), value) {
			settings[key] += "," + value
		}
	}
	if w := h.Workload; w.Acks != "" {
		add("acks", w.Acks)
		add("enable.idempotence", strconv.FormatBool(w.Idempotence))
		if w.Commit != "" {
			add("enable.auto.commit", strconv.FormatBool(w.Commit == "auto"))
		}
	}
	for _, topic := range h.Topics {
		for _, key := range topicSettings {
			add(key, topic.Config[key])
		}
		for _, replicas := range topic.Replicas {
			add("replication.factor", strconv.Itoa(len(replicas)))
		}
	}
	if h.Run == nil {
		return settings
	}
	for _, node := range h.Run.Nodes {
		for _, key := range brokerSettings {
			add(key, node.Config[key])
		}
	}
	for _, feature := range featureLevels {
		// Kafka leaves a feature at level 0 out of its answer.
		if len(h.Run.Features) > 0 {
			add(feature, strconv.Itoa(int(h.Run.Features[feature])))
		}
	}
	return settings
}

// configBlock is the whole configuration of one thing, as "key=value" lines with secrets masked.
type configBlock struct {
	Title string
	Lines []string
}

func configBlocks(h *history.History) []configBlock {
	var blocks []configBlock
	add := func(title string, config map[string]string) {
		if len(config) > 0 {
			blocks = append(blocks, configBlock{title, maskedLines(config)})
		}
	}
	add("Client: "+h.Workload.Client, h.Workload.Settings)
	for _, topic := range h.Topics {
		add("Topic "+topic.Name, topic.Config)
	}
	if h.Run == nil {
		return blocks
	}
	features := map[string]string{}
	for name, level := range h.Run.Features {
		features[name] = strconv.Itoa(int(level))
	}
	add("Feature levels", features)
	shared := sharedConfig(h.Run.Nodes)
	add("Every broker", shared)
	for _, node := range h.Run.Nodes {
		own := maps.Clone(node.Config)
		maps.DeleteFunc(own, func(key, _ string) bool { _, common := shared[key]; return common })
		add("Only "+node.Name, own)
	}
	return blocks
}

func sharedConfig(nodes []history.Node) map[string]string {
	var shared map[string]string
	for _, node := range nodes {
		if len(node.Config) == 0 {
			continue
		}
		if shared == nil {
			shared = maps.Clone(node.Config)
		}
		maps.DeleteFunc(shared, func(key, value string) bool { other, has := node.Config[key]; return !has || other != value })
	}
	return shared
}

func maskedLines(config map[string]string) []string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		lines = append(lines, key+"="+text.Masked(key, config[key]))
	}
	return lines
}

// maskedSettings is for settings that are already "key=value", or JVM flags.
func maskedSettings(settings []string) []string {
	settings = slices.Clone(settings)
	for i, setting := range settings {
		if key, value, paired := strings.Cut(setting, "="); paired {
			settings[i] = key + "=" + text.Masked(key, value)
		}
	}
	return settings
}

func maskedGiven(given []history.Given) []history.Given {
	given = slices.Clone(given)
	for i := range given {
		g := &given[i]
		g.Value, g.AtStart, g.AtEnd = text.Masked(g.Key, g.Value), text.Masked(g.Key, g.AtStart), text.Masked(g.Key, g.AtEnd)
	}
	return given
}

func maskedChanges(changes []history.Change) []history.Change {
	changes = slices.Clone(changes)
	for i := range changes {
		c := &changes[i]
		c.Before, c.After = text.Masked(c.Key, c.Before), text.Masked(c.Key, c.After)
	}
	return changes
}
