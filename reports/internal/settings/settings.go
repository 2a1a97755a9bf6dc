// Package settings gathers the settings that a run had in force, and masks those that may be secret.
package settings

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/history"
)

// These settings decide durability or shape recovery.
var (
	topicKeys  = []string{"min.insync.replicas", "unclean.leader.election.enable", "flush.messages"}
	brokerKeys = []string{
		"replica.lag.time.max.ms", "broker.session.timeout.ms", "broker.heartbeat.interval.ms",
		"transaction.partition.verification.enable",
	}
	featureNames = []string{"eligible.leader.replicas.version", "transaction.version"}
)

// values maps a key to its distinct values, joined by commas.
type values map[string]string

func (v values) add(key, value string) {
	switch {
	case value == "":
	case v[key] == "":
		v[key] = value
	case !slices.Contains(strings.Split(v[key], ","), value):
		v[key] += "," + value
	}
}

// Effective returns the settings that decide durability. Where topics or brokers differ, it gives every value.
func Effective(h *history.History) map[string]string {
	effective := values{}
	if w := h.Workload; w.Acks != "" {
		effective.add("acks", w.Acks)
		effective.add("enable.idempotence", strconv.FormatBool(w.Idempotence))
		// The wire does not show whether an application commits automatically.
		if w.Commit != "" && w.Application == nil {
			effective.add("enable.auto.commit", strconv.FormatBool(w.Commit == "auto"))
		}
	}
	for _, topic := range h.Topics {
		for _, key := range topicKeys {
			effective.add(key, topic.Config[key])
		}
		for _, replicas := range topic.Replicas {
			effective.add("replication.factor", strconv.Itoa(len(replicas)))
		}
	}
	if h.Run == nil {
		return effective
	}
	if h.Run.Drill == nil || h.Run.Drill.Mode == history.OnLab {
		effective.add("security.protocol", cmp.Or(h.Workload.SecurityProtocol, "PLAINTEXT"))
		effective.add("sasl.mechanism", h.Workload.SASLMechanism)
	}
	for _, node := range h.Run.Nodes {
		for _, key := range brokerKeys {
			effective.add(key, node.Config[key])
		}
	}
	if len(h.Run.Features) > 0 {
		// Kafka leaves a feature at level 0 out of its answer.
		for _, name := range featureNames {
			effective.add(name, strconv.Itoa(int(h.Run.Features[name])))
		}
	}
	return effective
}

// Block is the whole configuration of one client, topic or node, as "key=value" lines with secrets masked.
type Block struct {
	Title string
	Lines []string
}

// Blocks returns a run's whole configuration. What all nodes share is given once.
func Blocks(h *history.History) []Block {
	var blocks []Block
	add := func(title string, config map[string]string) {
		if len(config) > 0 {
			blocks = append(blocks, Block{title, MaskedLines(config)})
		}
	}
	add("Client: "+h.Workload.Client, h.Workload.Settings)
	for _, topic := range h.Topics {
		add("Topic "+topic.Name, topic.Config)
	}
	if h.Run == nil {
		return blocks
	}
	levels := map[string]string{}
	for name, level := range h.Run.Features {
		levels[name] = strconv.Itoa(int(level))
	}
	add("Feature levels", levels)
	shared := sharedConfig(h.Run.Nodes)
	add("Every broker", shared)
	for _, node := range h.Run.Nodes {
		own := maps.Clone(node.Config)
		for key := range shared {
			delete(own, key)
		}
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
		maps.DeleteFunc(shared, func(key, value string) bool {
			other, found := node.Config[key]
			return !found || other != value
		})
	}
	return shared
}
