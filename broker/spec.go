package broker

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/history"
)

// Dedicated controllers are numbered from here, so that brokers are 1, 2, 3 however many there are.
// So are ZooKeeper servers, and the controllers that take their place in a migration are numbered from further on.
const (
	firstControllerID = 1001
	firstSuccessorID  = 2001
)

// Spec is the shape and the settings of a cluster.
type Spec struct {
	Brokers     int `yaml:"brokers" range:"1 100"`
	Controllers int `yaml:"controllers" range:"1 9"`
	// Combined makes the first brokers the controllers too.
	Combined bool `yaml:"combined"`
	// ZooKeeper runs the cluster on an ensemble of Controllers servers, in place of KRaft.
	ZooKeeper bool `yaml:"zookeeper"`
	// Racks has one rack for each broker.
	Racks []string `yaml:"racks"`
	// Timers is "short", for quick failovers, or "default", for Kafka's own.
	Timers string `yaml:"timers" oneof:"short default"`
	// JVM is "quick", which starts fast; "full", which has Kafka's own flags and is only prepared quickly;
	// or "stock", which formats and runs each node just as Kafka's scripts do.
	JVM string `yaml:"jvm" oneof:"quick full stock"`
	// Config holds settings for every node, which override the lab's timers.
	Config map[string]string `yaml:"config"`
	// Features are the levels to format the storage with, by feature name.
	Features map[string]int `yaml:"features"`

	// Security is what the clients' listener asks of a connection. Empty is the same as "none".
	Security string `yaml:"security" oneof:"none ssl mtls sasl-plaintext sasl-ssl"`
	// InterBrokerSecurity and ControllerSecurity are for the nodes' own listeners. Empty is the same as Security.
	InterBrokerSecurity string `yaml:"inter-broker-security" oneof:"none ssl mtls sasl-plaintext sasl-ssl"`
	ControllerSecurity  string `yaml:"controller-security" oneof:"none ssl mtls sasl-plaintext sasl-ssl"`
	// SASLMechanism is the clients', and by default SCRAM-SHA-512. InterBrokerMechanism is by default the same.
	// Controllers always use PLAIN, since they cannot use SCRAM.
	SASLMechanism        string `yaml:"sasl-mechanism" oneof:"plain scram-sha-256 scram-sha-512"`
	InterBrokerMechanism string `yaml:"inter-broker-mechanism" oneof:"plain scram-sha-256 scram-sha-512"`
	// ACLs runs an authorizer. It needs a Security under which clients have names: mtls or SASL.
	ACLs bool `yaml:"acls"`
	// LogDirs is how many log directories each broker has. Zero is one.
	LogDirs int `yaml:"log-dirs" range:"1 8"`
	// Tiered gives the brokers a remote store, to which the workload's topics offload their segments.
	Tiered bool `yaml:"tiered"`
	// Migrates adds KRaft controllers to a cluster with ZooKeeper. They do not run until a migration starts them.
	Migrates bool `yaml:"-"`

	// MetadataVersion is the release version to format with, as in 3.9 or 3.9-IV0. Empty is the newest.
	MetadataVersion string `yaml:"-"`

	// Files are the user's own settings, which override Config. NextFiles replace them on a node that is upgraded.
	Files, NextFiles Files `yaml:"-"`

	// Disks gives each node a file system of its own, which disk faults need.
	Disks bool `yaml:"-"`
	// Failpoints runs Byteman in each broker and controller.
	Failpoints bool `yaml:"-"`
	// Loopback serves each broker on 127.0.0.1 too, for clients on this machine: from FirstPort, or on any free ports.
	Loopback  bool `yaml:"-"`
	FirstPort int  `yaml:"-"`

	// Site is the name of a cluster that is one of two in its lab. Its nodes' names end in it.
	Site string `yaml:"-"`
	// Existing lists the nodes of an attached cluster, brokers first. It is nil for a lab.
	Existing []history.Node `yaml:"-"`
}

// Files are settings by role. A node with both roles gets both.
type Files struct{ Broker, Controller map[string]string }

// DefaultSpec is three brokers and one dedicated controller.
func DefaultSpec() Spec { return Spec{Brokers: 3, Controllers: 1, Timers: "short", JVM: "quick"} }

// Nodes lists the cluster's nodes, brokers first.
func (s Spec) Nodes() []history.Node {
	if s.Existing != nil {
		return slices.Clone(s.Existing)
	}
	nodes := s.labNodes()
	for i := range nodes {
		if s.Site != "" {
			nodes[i].Name += "-" + s.Site
			nodes[i].Cluster = s.Site
		}
	}
	return nodes
}

func (s Spec) labNodes() []history.Node {
	var nodes []history.Node
	for i := range s.Brokers {
		node := history.Node{ID: int32(i + 1), Name: fmt.Sprintf("broker-%d", i+1), Broker: true}
		node.Controller = s.Combined && i < s.Controllers
		if i < len(s.Racks) {
			node.Rack = s.Racks[i]
		}
		nodes = append(nodes, node)
	}
	if s.Combined {
		return nodes
	}
	controllerID := int32(firstControllerID)
	if s.ZooKeeper {
		controllerID = firstSuccessorID
		for i := range int32(s.Controllers) {
			name := fmt.Sprintf("%s%d", zooKeeperPrefix, i+1)
			nodes = append(nodes, history.Node{ID: firstControllerID + i, Name: name, ZooKeeper: true})
		}
	}
	if s.ZooKeeper && !s.Migrates {
		return nodes
	}
	for i := range int32(s.Controllers) {
		name := fmt.Sprintf("controller-%d", i+1)
		nodes = append(nodes, history.Node{ID: controllerID + i, Name: name, Controller: true})
	}
	return nodes
}

// CheckReplicas says what is wrong with a list of broker IDs as one partition's replicas.
func (s Spec) CheckReplicas(ids []int32) error {
	if len(ids) == 0 {
		return errors.New("a partition needs replicas; list broker IDs, as in [1, 2, 3]")
	}
	if s.Existing != nil {
		return errors.New("on an existing cluster Kafka places the replicas; remove this")
	}
	for i, id := range ids {
		if id < 1 || int(id) > s.Brokers {
			return fmt.Errorf("there is no broker %d; the IDs are 1 to %d", id, s.Brokers)
		}
		if slices.Contains(ids[:i], id) {
			return fmt.Errorf("broker %d is listed twice; a partition's replicas are on different brokers", id)
		}
	}
	return nil
}
