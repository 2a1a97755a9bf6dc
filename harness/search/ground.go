// Package search looks for failures that nobody scripted, and cuts them down to their cause. docs/explore.md has the method.
package search

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// partitions is how many of a topic's partitions the faults aim at.
const partitions = 3

// ground is what schedules are made for: the user's cluster, and what its settings promise.
type ground struct {
	overrides scenario.Overrides
	kafka     dist.Source
	cluster   broker.Spec
	topic     scenario.Topic
	loads     []string      // the kinds of workload that the flags and files allow
	session   time.Duration // after which a silent broker is fenced
	beyond    bool          // the faults may go beyond the promise
	lacking   []*nemesis.Facility
	dropped   []string // why each workload was given up
}

func survey(overrides scenario.Overrides, beyond bool) (*ground, error) {
	g := &ground{overrides: overrides, beyond: beyond}
	for _, kind := range []string{workloads.Append, workloads.Transaction, workloads.Group, workloads.Pipeline} {
		s, err := scenario.Parse("explore", []byte(g.settings("kind: "+kind)+"steps: [{sleep: 1s}]\n"), overrides)
		switch {
		case err == nil:
			g.loads = append(g.loads, kind)
		case kind == workloads.Append: // the others may not fit the flags, as transactions do not fit acks=1
			return nil, err
		}
		if kind == workloads.Append && s.Cases[0].Workload.Acks == "0" {
			return nil, &scenario.Error{File: "explore", Problem: "with acks=0 nothing is acknowledged, so there is no promise to test; `ackproof matrix` measures its loss"}
		}
		if kind == workloads.Append {
			g.kafka, g.cluster, g.topic = s.Kafka, s.Cluster, s.Cases[0].Topic
		}
	}
	key, millis := "broker.session.timeout.ms", 9000
	if g.cluster.ZooKeeper {
		key, millis = "zookeeper.session.timeout.ms", 18000
	}
	g.session = time.Duration(g.number(key, millis)) * time.Millisecond
	return g, nil
}

// settings is a schedule's file without its steps. With no broker file of the user's, it is a safe configuration.
func (g *ground) settings(workload string) string {
	cluster := "brokers: 4, controllers: 3, racks: [a, b, c, a], config: {min.insync.replicas: 2}"
	if len(g.overrides.Config.Broker) > 0 {
		cluster = "controllers: 3"
	}
	return fmt.Sprintf("cluster: {%s}\ntopic: {partitions: %d}\nworkload: {%s}\n", cluster, partitions, workload)
}

// number is a server setting as the lab will have it.
func (g *ground) number(key string, kafkaDefault int) int {
	value := cmp.Or(g.cluster.Files.Broker[key], g.cluster.Files.Controller[key], g.cluster.Config[key])
	for _, setting := range g.cluster.LabSettings() {
		if own, found := strings.CutPrefix(setting, key+"="); found {
			value = own
		}
	}
	if n, err := strconv.Atoi(value); err == nil {
		return n
	}
	return kafkaDefault
}

// spare is how many brokers may shut down uncleanly at once if one of them loses data: one less than the smallest
// min ISR that the workload depends on (KIP-966). Kafka cannot tell a killed broker from one that lost power.
func (g *ground) spare(load string) int {
	inCluster := g.number("min.insync.replicas", 1)
	copies := min(cmp.Or(g.topic.MinISR, inCluster), g.topic.Replication)
	spec := workloads.Spec{Kind: load}
	if spec.Grouped() {
		copies = min(copies, inCluster, g.number("offsets.topic.replication.factor", 3))
	}
	if spec.Transactional() {
		copies = min(copies, g.number("transaction.state.log.min.isr", 2), g.number("transaction.state.log.replication.factor", 3))
	}
	return copies - 1
}

// flushes says that every write is on disk when it is acknowledged, so that a power loss takes nothing.
func (g *ground) flushes() bool {
	return g.number("log.flush.interval.messages", 0) == 1 && cmp.Or(g.topic.Config["flush.messages"], "1") == "1"
}

func (g *ground) can(kind nemesis.Kind) bool { return !slices.Contains(g.lacking, kind.Needs) }

// limits says in sentences what the faults stayed within.
func (g *ground) limits() []string {
	limits := []string{"Each schedule took one of these workloads: " + text.Listed(g.loads) + "."}
	switch spare := g.spare(workloads.Append); {
	case g.beyond:
		limits = append(limits, "The faults could go beyond what Kafka promises, so an anomaly need not be a finding.")
	case spare == 0:
		limits = append(limits, "No broker lost data: with min ISR 1, Kafka does not promise to survive that. --beyond-promise tries it.")
	default:
		limits = append(limits, fmt.Sprintf("When a broker lost data, at most %s had shut down uncleanly since the ISR was last full.", text.Counted(spare, "broker")))
	}
	limits = append(limits, g.dropped...)
	for _, facility := range g.lacking {
		limits = append(limits, "Faults that need "+facility.Name+" cannot run here, and were left out.")
	}
	return limits
}
