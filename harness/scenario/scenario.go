// Package scenario reads and checks scenario files, and holds the built-in ones. docs/scenarios.md has the format.
package scenario

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// Scenario is a cluster, the cases that load it, and the steps that they all go through.
type Scenario struct {
	Name        string
	Description string
	// NeedsKafka is the oldest version that can run it, or empty.
	NeedsKafka string
	// Kafka is what the cluster starts on, and To the version that its upgrade steps go to.
	Kafka   dist.Source
	To      string
	Cluster broker.Spec
	Cases   []Case
	Steps   []Step
	// Patience is how long each of warm-up, recovery and drain may take, and the final read may stand still.
	Patience time.Duration
	// Budget makes the scenario a drill, unless it is zero.
	Budget Budget
	// Text is the file, without the Overrides.
	Text      []byte
	Overrides Overrides
	// Notes are sentences on how the scenario was adapted to the version and to the user's files.
	Notes []string

	clusterGiven []Given // what the user's files say of the cluster as a whole
}

// Case is one topic and its workload. Each gets a run directory and a verdict of its own.
type Case struct {
	Name     string         `yaml:"name"`
	Topic    Topic          `yaml:"topic"`
	Workload workloads.Spec `yaml:"workload"`
	Expect   []string       `yaml:"expect"`
	Allow    []string       `yaml:"allow"`
	// Fixed lists the settings that the scenario stands on, which the user's files do not change.
	Fixed []string `yaml:"fixed"`

	Given []Given       `yaml:"-"`
	Cell  *history.Cell `yaml:"-"`
}

// Given is a key of the user's files, which is in force before an upgrade, after it, or both.
type Given struct {
	history.Given
	AtFirst, AtLast bool
}

// Topic is a case's topic.
type Topic struct {
	Partitions  int `yaml:"partitions" range:"1 1000"`
	Replication int `yaml:"replication" range:"1 100"`
	// Placement "in-order" puts partition 0 on brokers 1, 2, 3, the next on 2, 3, 4, and so on round.
	// "rack-aware" leaves it to Kafka.
	Placement string `yaml:"placement" oneof:"in-order rack-aware"`
	// Replicas is an explicit assignment, in place of the three above.
	Replicas [][]int32         `yaml:"replicas"`
	MinISR   int               `yaml:"min-isr" range:"1 100"`
	Config   map[string]string `yaml:"config"`

	inheritsMinISR bool
}

// Spec is the topic as the cluster is to create it.
func (t Topic) Spec(name string, cluster broker.Spec) broker.TopicSpec {
	spec := broker.TopicSpec{Name: name, Replicas: t.Replicas, Partitions: t.Partitions, Replication: t.Replication}
	// Per topic, unless the user's files are under test: from Kafka 4.1 a value in the brokers' files alone is overruled.
	if spec.Config = maps.Collect(maps.All(t.Config)); t.MinISR != 0 {
		spec.Config[minISRKey] = strconv.Itoa(t.MinISR)
	}
	for p := 0; p < t.Partitions && t.Replicas == nil && t.Placement == "in-order" && cluster.Existing == nil; p++ {
		var replicas []int32
		for r := range t.Replication {
			replicas = append(replicas, int32((p+r)%cluster.Brokers+1))
		}
		spec.Replicas = append(spec.Replicas, replicas)
	}
	return spec
}

const minISRKey = "min.insync.replicas"

func (t *Topic) fillIn(cluster broker.Spec) {
	if t.Replicas != nil {
		t.Partitions, t.Replication = len(t.Replicas), len(t.Replicas[0])
	}
	t.Replication = cmp.Or(t.Replication, min(3, cluster.Brokers))
	if inCluster, _ := strconv.Atoi(cluster.Config[minISRKey]); !t.inheritsMinISR {
		t.MinISR = cmp.Or(t.MinISR, inCluster, min(2, t.Replication))
	}
}

// Step is exactly one of a fault, a heal, a sleep, a wait and an assertion.
type Step struct {
	Line int

	Kind  nemesis.Kind
	Fault nemesis.Fault
	Name  string // of the fault; its kind, unless the file names it

	Heal  string // the name of a fault, or "all"
	Sleep time.Duration

	Wait, Assert *Condition

	// For is how long a fault lasts before it heals by itself, or how long an assertion must keep holding.
	For time.Duration
	// Background lets the next steps start while a fault lasts its time.
	Background bool
	// A wait that passes its Timeout makes the run inconclusive, unless it is Optional.
	// An Optional fault is passed over if its target is not free.
	Timeout  time.Duration
	Optional bool
	// AtLeast and AtMost assert how long a wait takes.
	AtLeast, AtMost time.Duration
	// Budget is a fault's own, where it differs from the scenario's.
	Budget Budget
}

// Condition is what a step waits for or asserts. All that is set must hold at once.
type Condition struct {
	Partition int32 `yaml:"partition" range:"0 1000"`

	Leader nemesis.Targets `yaml:"leader"`
	// NewLeader and NewController compare with the moment before the last fault.
	NewLeader     *bool           `yaml:"new-leader"`
	NewController *bool           `yaml:"new-controller"`
	Offline       *bool           `yaml:"offline"`
	ISR           int             `yaml:"isr" range:"1 100"`
	InISR         nemesis.Targets `yaml:"in-isr"`
	OutOfISR      nemesis.Targets `yaml:"out-of-isr"`
	InELR         nemesis.Targets `yaml:"in-elr"`
	Up            nemesis.Targets `yaml:"up"`
	Healthy       *bool           `yaml:"healthy"`

	// The counts start with the step.
	Acked     int64  `yaml:"acked" range:"1 1000000000"`
	Refused   int64  `yaml:"refused" range:"1 1000000000"`
	Processed int64  `yaml:"processed" range:"1 1000000000"`
	Error     string `yaml:"error"`

	// On is the replica that the next five look at. The default is the leader.
	On nemesis.Targets `yaml:"on"`
	// Logged is text in a line that the node has logged since the last fault began.
	Logged             string          `yaml:"logged"`
	LongerThan         nemesis.Targets `yaml:"log-longer-than"`
	AboveHighWatermark int64           `yaml:"above-high-watermark" range:"1 1000000000"`
	HighWatermark      string          `yaml:"high-watermark" oneof:"frozen moving"`
	// KeptTail is about the records that the last above-high-watermark counted.
	KeptTail *bool `yaml:"kept-tail"`

	ReadAboveHighWatermark *bool `yaml:"read-above-high-watermark"`
	CanCreateTopic         *bool `yaml:"can-create-topic"`

	Text string `yaml:"-"` // as the file words it
}

// isEmpty says that the condition claims nothing.
func (c Condition) isEmpty() bool {
	c.Partition, c.On, c.Text = 0, nil, ""
	return reflect.ValueOf(c).IsZero()
}

// Facilities lists what the scenario's faults need of the kernel.
func (s *Scenario) Facilities() (needs []*nemesis.Facility) {
	for _, step := range s.Steps {
		if step.Kind.Needs != nil && !slices.Contains(needs, step.Kind.Needs) {
			needs = append(needs, step.Kind.Needs)
		}
	}
	return needs
}
