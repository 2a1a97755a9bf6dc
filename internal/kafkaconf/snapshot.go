package kafkaconf

import (
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/internal/kafkawire"
)

// Snapshot is what a running cluster reported about itself to lint, to import, or to Kafka's own tools.
type Snapshot struct {
	Cluster ClusterInfo
	Brokers []LiveBroker
	Topics  []LiveTopic
	Origin  Origin
	// Files lists the files that the snapshot was read from.
	Files []string
}

// ClusterInfo is what holds for the cluster as a whole.
type ClusterInfo struct {
	Format int `yaml:"ackproof-import"`
	// Kafka is the release line, as in 3.9. It is inferred, because the protocol gives no version.
	Kafka           string         `yaml:"kafka"`
	ZooKeeper       bool           `yaml:"zookeeper"`
	Controllers     int            `yaml:"controllers"` // counts ZooKeeper's servers too, and is 0 if unknown
	Combined        bool           `yaml:"combined"`
	MetadataVersion string         `yaml:"metadata-version,omitempty"`
	Features        map[string]int `yaml:"features,omitempty"`
	// Dynamic holds the dynamic defaults, which override every broker's file.
	Dynamic Values `yaml:"dynamic-default,omitempty"`
	// Unread says what could not be read, other than one broker's or one topic's settings.
	Unread []string `yaml:"unread,omitempty"`
}

// LiveBroker is one broker's settings, by where they come from.
type LiveBroker struct {
	ID      int32  `yaml:"id"`
	Rack    string `yaml:"rack,omitempty"`
	Unread  string `yaml:"unread,omitempty"` // why the settings are missing
	Dynamic Values `yaml:"dynamic,omitempty"`
	Static  Values `yaml:"static,omitempty"`
	Default Values `yaml:"default,omitempty"`
}

// LiveTopic is one topic's placement and settings.
type LiveTopic struct {
	Name     string    `yaml:"name"`
	Replicas [][]int32 `yaml:"replicas,flow"` // the brokers of each partition
	Unread   string    `yaml:"unread,omitempty"`
	// Dynamic holds the topic's own settings. Inherited holds effective values that are not known to be its own.
	Dynamic   Values `yaml:"dynamic,omitempty"`
	Inherited Values `yaml:"inherited,omitempty"`
	// Partitions and Replication are the counts that kafka-topics states, whose list of partitions may be cut short.
	Partitions  int    `yaml:"-"`
	Replication int    `yaml:"-"`
	File        string `yaml:"-"`
	Line        int    `yaml:"-"`
}

// Origin is what belongs to one installation or one moment, and so differs in a twin.
type Origin struct {
	Time      string                      `yaml:"time"`
	ClusterID string                      `yaml:"cluster-id"`
	Addresses map[int32]string            `yaml:"addresses"`
	Settings  map[int32]Values            `yaml:"settings"`
	State     map[string][]PartitionState `yaml:"partitions"` // in the order of each topic's Replicas
}

// PartitionState is a partition's leader, which is -1 if it has none, and its in-sync replicas.
type PartitionState struct {
	Leader int32   `yaml:"leader"`
	ISR    []int32 `yaml:"isr,flow"`
}

// Values holds settings by key.
type Values map[string]Value

// Value is a setting's value, and the place that it was read from, if any.
type Value struct {
	Text, File string
	Line       int
}

// Set adds a value, also to a nil map.
func (v *Values) Set(key string, value Value) {
	if *v == nil {
		*v = Values{}
	}
	(*v)[key] = value
}

// Settings lists the values in the order of their keys.
func (v Values) Settings() []Setting {
	var settings []Setting
	for _, key := range slices.Sorted(maps.Keys(v)) {
		settings = append(settings, Setting{Key: key, Value: v[key].Text, File: v[key].File, Line: v[key].Line})
	}
	return settings
}

// MarshalYAML writes the text alone.
func (v Value) MarshalYAML() (any, error) { return v.Text, nil }

// UnmarshalYAML reads the text, and keeps its line.
func (v *Value) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return fmt.Errorf("line %d: a setting takes one value", node.Line)
	}
	v.Text, v.Line = node.Value, node.Line
	return nil
}

// Source is where an effective value comes from.
type Source int

// The sources of a value. FromUnknown means that the value itself is unknown.
const (
	FromUnknown Source = iota
	FromDefault
	FromFile
	FromCluster
	FromBroker
	FromTopic
	FromInherited
)

// Effective is the value that wins.
type Effective struct {
	Setting
	Source Source
}

type layer struct {
	values Values
	source Source
}

func firstOf(key string, layers ...layer) Effective {
	for _, l := range layers {
		if v, ok := l.values[key]; ok {
			return Effective{Setting{Key: key, Value: v.Text, File: v.File, Line: v.Line}, l.source}
		}
	}
	return Effective{Setting: Setting{Key: key}}
}

// OnBroker returns a key's effective value on a broker.
func (s *Snapshot) OnBroker(b LiveBroker, key string) Effective {
	return firstOf(key, layer{b.Dynamic, FromBroker}, layer{s.Cluster.Dynamic, FromCluster},
		layer{b.Static, FromFile}, layer{s.Origin.Settings[b.ID], FromFile}, layer{b.Default, FromDefault})
}

// Effective returns a key's effective value on the topic.
func (t LiveTopic) Effective(key string) Effective {
	return firstOf(key, layer{t.Dynamic, FromTopic}, layer{t.Inherited, FromInherited})
}

// FewestReplicas is the replica count of the topic's smallest partition, or 0 if that is unknown.
func (t LiveTopic) FewestReplicas() int {
	fewest := t.Replication
	for _, replicas := range t.Replicas {
		if fewest == 0 || len(replicas) < fewest {
			fewest = len(replicas)
		}
	}
	return fewest
}

// Internal reports whether the topic is one of Kafka's own.
func (t LiveTopic) Internal() bool { return kafkawire.IsInternalTopic(t.Name) }

// Holds reports whether a file is one that the snapshot was read from.
func (s *Snapshot) Holds(file string) bool { return slices.Contains(s.Files, file) }

// Complete reports whether ackproof asked the cluster itself. The output of Kafka's tools may leave out any broker or
// topic, and says nothing of the cluster's shape.
func (s *Snapshot) Complete() bool { return s.Cluster.Format > 0 }
