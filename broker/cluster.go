// Package broker starts real Kafka clusters in a lab or attaches to existing ones, and watches them.
//
// Each node has an agent: a copy of ackproof on the node's machine that starts Kafka and applies faults. The harness
// keeps renewing a lease with each agent, and an agent undoes its faults when the lease runs out.
//
// Cluster and Node are what runs and faults use. Behind them is a backend: lab_cluster.go for a lab, or
// attached_cluster.go for an existing cluster. Both speak to Kafka through kafka_cluster.go.
package broker

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/clock"
)

// Journal receives what happens to a cluster, and stamps it with its own clock.
type Journal interface{ backend.Journal }

// The alias keeps the embedded field private, while its methods are Cluster's own.
type clusterBackend = backend.Cluster

// Discard is a Journal that keeps nothing.
type Discard struct{}

// Event does nothing.
func (Discard) Event(history.Event) {}

// Log does nothing.
func (Discard) Log(_, _ string) {}

// ErrLeftovers means that ackproof could not verify that it has removed all that it made.
var ErrLeftovers = errors.New("clean-up is not verified")

// Cluster is one Kafka cluster. Besides the methods here, it has all those of backend.Cluster.
type Cluster struct {
	clusterBackend
	spec     Spec
	nodes    []*Node
	settings backend.Settings // These are what Describe read last.
}

// OnBackend makes a cluster from its backend, and from the backend of each of the spec's nodes.
func OnBackend(spec Spec, cluster backend.Cluster, node func(id int32) backend.Node) *Cluster {
	c := &Cluster{clusterBackend: cluster, spec: spec}
	for _, described := range spec.Nodes() {
		c.nodes = append(c.nodes, &Node{Node: described, nodeBackend: node(described.ID)})
	}
	return c
}

// Spec is what the cluster was started from.
func (c *Cluster) Spec() Spec { return c.spec }

// Nodes lists the Kafka nodes, brokers first.
func (c *Cluster) Nodes() []*Node { return slices.Clone(c.nodes) }

// Brokers lists the nodes that are brokers.
func (c *Cluster) Brokers() []*Node {
	return slices.DeleteFunc(c.Nodes(), func(n *Node) bool { return !n.Broker })
}

// Node returns the node with that ID, or nil.
func (c *Cluster) Node(id int32) *Node {
	for _, n := range c.nodes {
		if n.ID == id {
			return n
		}
	}
	return nil
}

// BrokersAt returns the broker that clients know by that address, if there is one.
func (c *Cluster) BrokersAt(address string) []*Node {
	i := slices.Index(c.Connection().Seeds, address)
	if name, viaLoopback := strings.CutSuffix(address, ":"+strconv.Itoa(LoopbackPort)); i < 0 && viaLoopback {
		i = slices.IndexFunc(c.nodes, func(n *Node) bool { return n.Name == name })
	}
	if i < 0 {
		return nil
	}
	return []*Node{c.nodes[i]}
}

// Follow sends what happens from now on to another journal, starting with the present state.
func (c *Cluster) Follow(journal Journal) { c.clusterBackend.Follow(journal) }

// Bootstrap lists the brokers' addresses on 127.0.0.1, which any client can use. It needs Spec.Loopback.
func (c *Cluster) Bootstrap() []string { return c.Connection().Loopback }

// Coordinator returns the broker that coordinates a consumer group or a transactional ID.
func (c *Cluster) Coordinator(ctx context.Context, key string, transactional bool) (*Node, error) {
	id, err := c.FindCoordinator(ctx, key, transactional)
	if err != nil {
		return nil, err
	}
	return c.Node(id), nil
}

// Partitions is the state of each partition of a topic, in order.
func (c *Cluster) Partitions(topic string) []history.PartitionState { return partitionsOf(c, topic) }

func partitionsOf(cluster backend.State, topic string) []history.PartitionState {
	var states []history.PartitionState
	for index := int32(0); ; index++ {
		state, known := cluster.Partition(history.Partition{Topic: topic, Index: index})
		if !known {
			return states
		}
		states = append(states, state)
	}
}

// Describe reads every broker's effective settings, and the feature levels, back from the cluster.
func (c *Cluster) Describe(ctx context.Context) error {
	settings, err := c.ReadSettings(ctx)
	if err != nil {
		return err
	}
	c.settings = settings
	for _, n := range c.Brokers() {
		n.Config = settings.Brokers[n.ID]
	}
	return nil
}

// Described returns what Describe read.
func (c *Cluster) Described() (nodes []history.Node, features map[string]int16) {
	for _, n := range c.nodes {
		nodes = append(nodes, n.Node)
	}
	return nodes, c.settings.Features
}

// Knows says whether the brokers' version had such a setting when Describe last asked.
func (c *Cluster) Knows(key string) bool { return c.settings.Known[key] }

// Failure is the error of the first process or agent that ended without being asked to, or nil.
func (c *Cluster) Failure() error { return context.Cause(c.Failed()) }

// UntilFailure returns a context that also ends, with the reason, as soon as the cluster has a Failure.
func (c *Cluster) UntilFailure(ctx context.Context) (context.Context, context.CancelFunc) {
	return alsoEndingWith(ctx, c.Failed())
}

func alsoEndingWith(ctx, other context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// AwaitHealthy waits until Unhealthy is nil.
func (c *Cluster) AwaitHealthy(ctx context.Context) error { return Await(ctx, c.Unhealthy) }

// Await calls check until it returns nil. If ctx ends first, the error has the cause and check's last error.
func Await(ctx context.Context, check func() error) error {
	pause := 4 * time.Millisecond
	growing := func() time.Duration {
		pause = min(pause+time.Millisecond, ObserveEvery/2)
		return pause
	}
	return clock.Await(ctx, growing, check)
}
