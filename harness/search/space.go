// Package search looks for failures that nobody scripted, and cuts them down to their cause.
// docs/explore.md describes the method.
//
// A generator draws schedules from a space, a builder turns each into a scenario, and an explorer runs them.
// All that they know of a fault is in the traits of its nemesis.Kind.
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
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// partitions is how many of a topic's partitions the faults aim at.
const partitions = 3

// space is what schedules may be made of: the user's cluster, and the workloads and faults that fit it.
type space struct {
	overrides scenario.Overrides
	kafka     dist.Source
	cluster   broker.Spec
	topic     scenario.Topic
	faults    []nemesis.Kind
	// workloads are the kinds that the flags and files allow.
	workloads []string
	// beyondPromise lets the faults lose more data than the brokers' settings promise to survive.
	beyondPromise bool

	// missingFacilities and droppedWorkloads grow as schedules are skipped. The latter holds a sentence for each.
	missingFacilities []*nemesis.Facility
	droppedWorkloads  []string
}

func newSpace(overrides scenario.Overrides, beyondPromise bool) (*space, error) {
	s := &space{overrides: overrides, beyondPromise: beyondPromise, faults: nemesis.Kinds()}
	simplest, err := s.withoutFaults(workloads.Append)
	if err != nil {
		return nil, err
	}
	if simplest.Cases[0].Workload.Acks == "0" {
		const problem = "with acks=0 nothing is acknowledged, so there is no promise to test; " +
			"`ackproof matrix` measures its loss"
		return nil, &scenario.Error{File: "explore", Problem: problem}
	}
	s.kafka = simplest.Kafka
	s.cluster = simplest.Cluster
	s.topic = simplest.Cases[0].Topic
	if overrides.Application != nil {
		s.workloads = []string{app.Kind}
		return s, nil
	}
	s.workloads = []string{workloads.Append}
	others := []string{workloads.Transaction, workloads.Group, workloads.Pipeline, workloads.Keyed}
	if s.hasShareGroups() {
		others = append(others, workloads.Share)
	}
	for _, workload := range others {
		// A workload may not fit the flags, as transactions do not fit acks=1.
		if _, err := s.withoutFaults(workload); err == nil {
			s.workloads = append(s.workloads, workload)
		}
	}
	return s, nil
}

func (s *space) withoutFaults(workload string) (*scenario.Scenario, error) {
	return s.file(workloadKeys{Kind: workload}, []step{{Sleep: time.Second}}).parse("explore", s.overrides)
}

// file uses a safe configuration, unless the user gave a file for the brokers.
func (s *space) file(workload workloadKeys, steps []step) scenarioFile {
	cluster := broker.Spec{Controllers: 3}
	if len(s.overrides.Config.Broker) == 0 {
		cluster.Brokers = 4
		cluster.Racks = []string{"a", "b", "c", "a"}
		cluster.Config = map[string]string{"min.insync.replicas": "2"}
	}
	topic := scenario.Topic{Partitions: partitions}
	file := scenarioFile{Cluster: cluster, Topic: topic, Workload: workload, Steps: steps}
	s.addFeatureSettings(&file)
	return file
}

// setup describes the space to the faults' traits.
func (s *space) setup(workload string, earlierFaults int) trait.Setup {
	spec := workloads.Spec{Kind: workload}
	var version string
	if s.kafka.ReleaseIsKnown() {
		version = s.kafka.Release()
	}
	return trait.Setup{
		Kafka:          version,
		RollsSegments:  workload == workloads.Keyed,
		Cluster:        s.cluster,
		Replication:    s.topic.Replication,
		Flushes:        s.flushesEveryWrite(),
		HasGroup:       spec.Grouped(),
		CommitsOffsets: workload == workloads.Group,
		Commits:        spec.Transactional(),
		Aborts:         workload == workloads.Transaction, // A pipeline aborts only when something has gone wrong.
		Offloads:       s.offloads(workload),
		CanMigrate:     s.canMigrate(),
		EarlierFaults:  earlierFaults,
	}
}

// canRun says whether a schedule has all that the kind of fault needs. None has a second version of Kafka.
func (s *space) canRun(kind nemesis.Kind, setup trait.Setup) bool {
	if kind.Upgrade || slices.Contains(s.missingFacilities, kind.Needs) {
		return false
	}
	if kind.Traits.OnApplication {
		return s.overrides.Application != nil
	}
	return !kind.Group || setup.HasGroup
}

// choicesOf lists the ways to set a fault that is drawn within an episode.
func (s *space) choicesOf(kind nemesis.Kind, setup trait.Setup) []trait.Choice {
	if kind.Traits.Search.Choices == nil || !s.canRun(kind, setup) {
		return nil
	}
	return kind.Traits.Search.Choices(setup)
}

// openersOf lists the ways in which a fault can open an episode.
func (s *space) openersOf(kind nemesis.Kind, setup trait.Setup) []trait.Opener {
	if kind.Traits.Search.Openers == nil || !s.canRun(kind, setup) {
		return nil
	}
	return kind.Traits.Search.Openers(setup)
}

// setting is the value that a numeric server setting will have in the lab.
func (s *space) setting(key string, kafkaDefault int) int {
	value := cmp.Or(s.cluster.Files.Broker[key], s.cluster.Files.Controller[key], s.cluster.Config[key])
	for _, setting := range s.cluster.LabSettings() {
		if inLab, found := strings.CutPrefix(setting, key+"="); found {
			value = inLab
		}
	}
	if n, err := strconv.Atoi(value); err == nil {
		return n
	}
	return kafkaDefault
}

// sessionTimeout is how long a broker may be silent before it is fenced.
func (s *space) sessionTimeout() time.Duration {
	if s.cluster.ZooKeeper {
		return time.Duration(s.setting("zookeeper.session.timeout.ms", 18000)) * time.Millisecond
	}
	return time.Duration(s.setting("broker.session.timeout.ms", 9000)) * time.Millisecond
}

// maxUnclean is how many brokers may shut down uncleanly at once if one of them loses data: one less than the
// smallest min ISR that the workload depends on (KIP-966). Kafka cannot tell a killed broker from one that lost power.
func (s *space) maxUnclean(workload string) int {
	clusterMinISR := s.setting("min.insync.replicas", 1)
	copies := min(cmp.Or(s.topic.MinISR, clusterMinISR), s.topic.Replication)
	spec := workloads.Spec{Kind: workload}
	mayUseAnything := workload == app.Kind
	if spec.Grouped() || mayUseAnything {
		copies = min(copies, clusterMinISR, s.setting("offsets.topic.replication.factor", 3))
	}
	if spec.Transactional() || mayUseAnything {
		copies = min(copies,
			s.setting("transaction.state.log.min.isr", 2), s.setting("transaction.state.log.replication.factor", 3))
	}
	if workload == workloads.Share {
		copies = min(copies, s.setting("share.coordinator.state.topic.min.isr", 2), s.shareStateReplicas())
	}
	return copies - 1
}

// flushesEveryWrite says whether every write is on disk when it is acknowledged.
func (s *space) flushesEveryWrite() bool {
	return s.setting("log.flush.interval.messages", 0) == 1 && cmp.Or(s.topic.Config["flush.messages"], "1") == "1"
}

// limits says in sentences what the faults stayed within.
func (s *space) limits() []string {
	limits := []string{
		"Each schedule took one of these workloads: " + text.Listed(s.workloads) + ".",
		s.dataLossLimit(),
	}
	limits = append(limits, s.droppedWorkloads...)
	for _, facility := range s.missingFacilities {
		limits = append(limits, "Faults that need "+facility.Name+" cannot run here, and were left out.")
	}
	return limits
}

func (s *space) dataLossLimit() string {
	if s.beyondPromise {
		return "The faults could go beyond what Kafka promises, so an anomaly need not be a finding."
	}
	brokers := s.maxUnclean(workloads.Append)
	if brokers == 0 {
		return "No broker lost data: with min ISR 1, Kafka does not promise to survive that. --beyond-promise tries it."
	}
	const limit = "When a broker lost data, at most %s had shut down uncleanly since the ISR was last full."
	return fmt.Sprintf(limit, text.Counted(brokers, "broker"))
}
