package kafkaconf

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
)

const (
	minISRKey  = "min.insync.replicas"
	uncleanKey = "unclean.leader.election.enable"
)

// InheritedKeys are the keys that decide loss, and that a topic takes from its brokers unless it sets them.
var InheritedKeys = []string{minISRKey, uncleanKey}

// labReleases has the release that stands for each line in a lab, since a cluster does not tell its patch version.
var labReleases = map[string]string{
	"2.8": "2.8.2", "3.0": "3.0.2", "3.1": "3.1.2", "3.2": "3.2.3", "3.3": "3.3.2", "3.4": "3.4.1", "3.5": "3.5.2",
	"3.6": "3.6.1", "3.7": "3.7.2", "3.8": "3.8.1", "3.9": "3.9.2", "4.0": "4.0.2", "4.1": "4.1.1",
}

// apacheDefaults are the defaults that decide loss. Another vendor's broker may report other defaults.
var apacheDefaults = map[string]string{minISRKey: "1", uncleanKey: "false", "default.replication.factor": "1"}

// Release is the version of Kafka that stands for the cluster's line, or empty.
func (c ClusterInfo) Release() string {
	if c.Kafka == "" {
		return ""
	}
	return cmp.Or(labReleases[c.Kafka], c.Kafka+".0")
}

// finishSnapshot turns the snapshot into the servers, topics and shape of a lab.
func (r *reader) finishSnapshot() {
	s := r.config.Snapshot
	if s == nil {
		return
	}
	if s.Complete() {
		r.takeImportedShape(s)
		r.implyFromOrigin(s)
	} else {
		s.inheritFromBrokers()
	}
	// A lab gives all its brokers the same settings, and the last value wins. It must not be the safest one.
	brokers := slices.Clone(s.JudgedBrokers())
	slices.SortStableFunc(brokers, func(a, b LiveBroker) int {
		return cmp.Compare(s.brokerSafety(b), s.brokerSafety(a))
	})
	for _, b := range brokers {
		node := Node{Name: fmt.Sprintf("broker %d", b.ID), File: s.Files[0], Broker: true, Controller: true}
		node.Settings = s.brokerSettings(b)
		node.Partial = b.Unread != ""
		if s.Complete() {
			node.Count = 1
		}
		r.servers = append(r.servers, server{Node: node, fileIndex: r.snapshotIndex, identity: "live " + node.Name})
	}
	// A run copies the first topic, so the least safe one comes first.
	topics := slices.DeleteFunc(slices.Clone(s.Topics), LiveTopic.Internal)
	slices.SortStableFunc(topics, func(a, b LiveTopic) int {
		return cmp.Or(cmp.Compare(a.safety(), b.safety()), cmp.Compare(a.FewestReplicas(), b.FewestReplicas()))
	})
	for _, t := range topics {
		r.config.Topics = append(r.config.Topics, s.declaredTopic(t))
	}
}

// safety is the number of copies that an acknowledged write is sure to have. It is 0 if that is unknown, and lower
// still with unclean election.
func safety(unclean, minISR Effective) int {
	if unclean.Value == "true" {
		return -1
	}
	return minISR.Number()
}

func (s *Snapshot) brokerSafety(b LiveBroker) int {
	return safety(s.OnBroker(b, uncleanKey), s.OnBroker(b, minISRKey))
}

func (t LiveTopic) safety() int {
	return min(safety(t.Effective(uncleanKey), t.Effective(minISRKey)), t.FewestReplicas())
}

func (r *reader) takeImportedShape(s *Snapshot) {
	c, file := &r.config, s.Files[0]
	c.Version, c.MetadataVersion = s.Cluster.Release(), s.Cluster.MetadataVersion
	c.ZooKeeper, c.Combined = s.Cluster.ZooKeeper, s.Cluster.Combined
	c.Brokers, c.Controllers = len(s.Brokers), s.Cluster.Controllers
	c.Features = s.Cluster.Features
	if !slices.ContainsFunc(s.Brokers, func(b LiveBroker) bool { return b.Rack == "" }) {
		for _, b := range s.Brokers {
			c.Racks = append(c.Racks, b.Rack)
		}
	}
	if !c.ZooKeeper && !c.Combined {
		r.notice(file, 0,
			"a cluster does not show its controllers' files, so a lab gives the controllers the brokers' settings")
	}
	for _, unread := range s.Cluster.Unread {
		r.notice(file, 0, "not read: %s", unread)
	}
}

// AllBrokers is the ID of the broker that stands for all, where only the cluster's dynamic defaults are known.
const AllBrokers = -1

// JudgedBrokers lists the brokers, or one that stands for all of them if only their dynamic defaults are known.
func (s *Snapshot) JudgedBrokers() []LiveBroker {
	if len(s.Brokers) == 0 && len(s.Cluster.Dynamic) > 0 {
		return []LiveBroker{{ID: AllBrokers, Unread: onlyDynamic}}
	}
	return s.Brokers
}

// brokerSettings lists a broker's effective values, except those that are Apache Kafka's defaults.
func (s *Snapshot) brokerSettings(b LiveBroker) []Setting {
	values := Values{}
	for key, usual := range apacheDefaults {
		if value, ok := b.Default[key]; ok && value.Text != usual {
			values[key] = value
		}
	}
	maps.Copy(values, b.Static)
	maps.Copy(values, s.Cluster.Dynamic)
	maps.Copy(values, b.Dynamic)
	// A broker that has the default must outrank the others' higher values, and a lab needs at least one setting.
	own := s.OnBroker(b, minISRKey)
	higher := func(other LiveBroker) bool { return s.OnBroker(other, minISRKey).Number() > own.Number() }
	if own.Source == FromDefault && (len(values) == 0 || slices.ContainsFunc(s.Brokers, higher)) {
		values[minISRKey] = Value{Text: own.Value, File: own.File, Line: own.Line}
	}
	return values.Settings()
}

// declaredTopic gives a topic the values that it inherits as well, unless the lab's brokers will supply them.
func (s *Snapshot) declaredTopic(t LiveTopic) Topic {
	values := Values{}
	for key, value := range t.Inherited {
		differs := func(b LiveBroker) bool { return s.OnBroker(b, key).Value != value.Text }
		if !s.Complete() || slices.ContainsFunc(s.Brokers, differs) {
			values[key] = value
		}
	}
	maps.Copy(values, t.Dynamic)
	topic := Topic{
		Name: t.Name, Partitions: max(t.Partitions, len(t.Replicas)), Replicas: t.FewestReplicas(),
		Settings: values.Settings(), File: t.File, Line: t.Line,
	}
	for _, key := range InheritedKeys {
		if t.Effective(key).Source == FromUnknown {
			topic.Settings = append(topic.Settings, Setting{Key: key, File: t.File, Line: t.Line, Unresolved: true})
		}
	}
	return topic
}
