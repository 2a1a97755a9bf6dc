package fake

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"reflect"
	"slices"
	"sync"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

// Cluster is the fake backend. Its exported methods beyond backend.Cluster let a test change its state.
type Cluster struct {
	*Testbed
	lab      *lab
	spec     broker.Spec
	nodes    []*node
	features *features
	failed   context.Context
	// Fail ends the cluster as a broker that exits by itself does.
	Fail context.CancelCauseFunc

	mu           sync.Mutex
	journal      broker.Journal
	partitions   map[history.Partition]*partition
	topicConfigs map[string]map[string]string
	controller   history.Controller
	lastEpoch    int32 // of any controller
}

type partition struct {
	history.PartitionState
	// lastLeader is the leader, or the node that led before the partition went offline.
	lastLeader int32
	records    []history.Record
}

func newCluster(l *lab, spec broker.Spec, journal broker.Journal) (*Cluster, *broker.Cluster) {
	c := &Cluster{
		Testbed:      l.testbed,
		lab:          l,
		spec:         spec,
		journal:      journal,
		partitions:   map[history.Partition]*partition{},
		topicConfigs: map[string]map[string]string{},
		controller:   history.Controller{ID: history.None, Epoch: history.None},
	}
	c.features = &features{Cluster: c, moved: map[int32]int{}, phases: map[int32]backend.Phase{}}
	c.failed, c.Fail = context.WithCancelCause(context.Background())
	for _, described := range spec.Nodes() {
		c.nodes = append(c.nodes, &node{Node: described, cluster: c, faults: map[int]wire.Fault{}, logBytes: 1 << 20})
	}
	public := broker.OnBackend(spec, c, func(id int32) backend.Node { return c.node(id) })
	for i, n := range public.Nodes() {
		n.Address = netip.AddrFrom4([4]byte{192, 0, 2, byte(i + 1)}) // This range is reserved for examples.
	}
	return c, public
}

func (c *Cluster) node(id int32) *node {
	return c.nodes[slices.IndexFunc(c.nodes, func(n *node) bool { return n.ID == id })]
}

// Start logs "start".
func (c *Cluster) Start(context.Context) error {
	if err := c.do("start"); err != nil {
		return err
	}
	c.change(func() {})
	return nil
}

// Close logs "close".
func (c *Cluster) Close() error {
	if err := c.do("close"); err != nil || c.OnClose == nil {
		return err
	}
	return c.OnClose()
}

// Finalize logs "finalize".
func (c *Cluster) Finalize(context.Context) (string, error) {
	return "metadata.version was upgraded", c.do("finalize")
}

// ClusterID is the same for every fake cluster.
func (c *Cluster) ClusterID() string { return "fake-cluster" }

// Failed ends when the test calls Fail.
func (c *Cluster) Failed() context.Context { return c.failed }

// Connection names the brokers, but cannot reach them.
func (c *Cluster) Connection() backend.Connection {
	connection := backend.Connection{Dial: func(context.Context, string, string) (net.Conn, error) {
		return nil, errNoProtocol
	}}
	for _, n := range c.nodes[:c.spec.Brokers] {
		connection.Seeds = append(connection.Seeds, fmt.Sprintf("%s:%d", n.Name, broker.ClientPort))
		connection.Loopback = append(connection.Loopback, fmt.Sprintf("%s:%d", n.Name, broker.LoopbackPort))
	}
	return connection
}

var errNoProtocol = errors.New("the fake cluster speaks no protocol")

// Follow changes the journal.
func (c *Cluster) Follow(journal backend.Journal) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.journal = journal
	for _, n := range c.nodes {
		n.recordReachable()
	}
	for _, p := range c.partitions {
		journal.Event(history.Event{State: new(p.PartitionState)})
	}
	journal.Event(history.Event{Controller: new(c.controller)})
}

// Print makes a node log a line.
func (c *Cluster) Print(node, line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.journal.Log(node, line)
}

// SetSilent makes a node stop answering, or answer again, without any fault.
func (c *Cluster) SetSilent(id int32, silent bool) { c.change(func() { c.node(id).silent = silent }) }

// change applies a change to the nodes, and then brings every state into line with it.
func (c *Cluster) change(apply func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	apply()
	for _, n := range c.nodes {
		n.updateReachable()
	}
	c.updateController()
	for _, p := range c.partitions {
		c.updatePartition(p)
	}
}

// updateController keeps the controller while it is connected and has a majority, and otherwise elects the next.
func (c *Cluster) updateController() {
	var voters int
	var candidates []int32
	onZooKeeper := c.spec.ZooKeeper && !slices.ContainsFunc(c.nodes, func(n *node) bool {
		return n.Controller && c.features.phases[n.ID] != backend.OnZooKeeper
	})
	for _, n := range c.nodes {
		if (n.Controller && !onZooKeeper) || (n.Broker && onZooKeeper) {
			voters++
			if n.connected() {
				candidates = append(candidates, n.ID)
			}
		}
	}
	next := c.controller
	switch {
	case len(candidates) <= voters/2:
		next = history.Controller{ID: history.None, Epoch: history.None}
	case !slices.Contains(candidates, next.ID):
		c.lastEpoch++
		next = history.Controller{ID: candidates[0], Epoch: c.lastEpoch}
	}
	if next != c.controller {
		c.controller = next
		c.journal.Event(history.Event{Controller: &next})
	}
}

// updatePartition makes the connected replicas the ISR, and elects the first of them if the leader is not one.
func (c *Cluster) updatePartition(p *partition) {
	before := p.PartitionState
	p.ISR = slices.DeleteFunc(slices.Clone(p.Replicas), func(id int32) bool { return !c.node(id).connected() })
	switch {
	case slices.Contains(p.ISR, p.lastLeader):
		p.Leader = p.lastLeader
	case len(p.ISR) == 0 || c.NoFailover:
		p.Leader = history.None
	default:
		p.Leader, p.lastLeader = p.ISR[0], p.ISR[0]
	}
	if p.Leader != before.Leader {
		p.Epoch++
	}
	if !reflect.DeepEqual(before, p.PartitionState) {
		c.journal.Event(history.Event{State: new(p.PartitionState)})
	}
}

// Partition is the partition's present state.
func (c *Cluster) Partition(key history.Partition) (history.PartitionState, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p := c.partitions[key]; p != nil {
		return p.PartitionState, true
	}
	return history.PartitionState{}, false
}

// ActiveController is the present controller.
func (c *Cluster) ActiveController() history.Controller {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.controller
}

// Unhealthy names the first node that does not answer, or is cut off from the others.
func (c *Cluster) Unhealthy() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, n := range c.nodes {
		if !n.reachable || !n.connected() {
			return fmt.Errorf("%s does not answer", n.Name)
		}
	}
	return nil
}
