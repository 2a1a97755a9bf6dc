package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/wire"
)

// Journal receives what happens to a cluster, and stamps it with its own clock.
type Journal interface {
	Event(history.Event)
	Log(node, line string)
}

// Discard is a Journal that keeps nothing.
type Discard struct{}

// Event does nothing.
func (Discard) Event(history.Event) {}

// Log does nothing.
func (Discard) Log(_, _ string) {}

// Cluster is one Kafka cluster: a lab's, on a network of its own, or an existing one.
type Cluster struct {
	lab       *Lab
	existing  *Existing
	spec      Spec
	id        string // of the lab
	clusterID string
	nodes     []*Node
	network   Network
	janitor   *janitor
	observer  *observer
	features  map[string]int16
	finalized bool // the upgrade is

	// client is the node for Kafka's own tools, and for dialling where the network is out of reach.
	client     *Node
	clientOnce sync.Once
	clientErr  error
	viaClient  bool

	alive      context.Context // until Close
	stop       context.CancelFunc
	background sync.WaitGroup
	sound      context.Context // until a process or an agent ends unasked
	fail       context.CancelCauseFunc

	mu      sync.Mutex
	journal Journal
}

// NewCluster makes nothing yet. Close it even if Start fails.
func (l *Lab) NewCluster(spec Spec, journal Journal) *Cluster {
	c := newCluster(spec, journal)
	c.lab, c.id, c.clusterID = l, host.NewLabID(), randomUUID()
	return c
}

func newCluster(spec Spec, journal Journal) *Cluster {
	c := &Cluster{spec: spec, journal: journal}
	c.alive, c.stop = context.WithCancel(context.Background())
	c.sound, c.fail = context.WithCancelCause(context.Background())
	for _, node := range spec.Nodes() {
		c.nodes = append(c.nodes, &Node{Node: node, cluster: c})
	}
	c.observer = newObserver(c)
	return c
}

// Start returns when every broker is registered. A node that fails to start fails it at once, with its own error.
func (c *Cluster) Start(ctx context.Context) error {
	ctx, cancel := c.WhileSound(ctx)
	defer cancel()
	if err := c.createNodes(ctx); err != nil {
		return err
	}
	if err := c.openLoopback(); err != nil {
		return err
	}
	err := c.eachNode(ctx, c.nodes, func(ctx context.Context, n *Node) error {
		if err := c.writeFiles(ctx, n, c.serverFile(n)); err != nil {
			return err
		}
		if err := c.format(ctx, n); err != nil {
			return err
		}
		return n.start(ctx)
	})
	if err != nil {
		return err
	}
	if err := c.observer.start(); err != nil {
		return err
	}
	return c.AwaitHealthy(ctx)
}

// WhileSound returns a context that also ends, with the reason, when a process or an agent ends unasked.
func (c *Cluster) WhileSound(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(c.sound, func() { cancel(c.Failure()) })
	return ctx, func() { stop(); cancel(nil) }
}

// Failure is the first process or agent that ended unasked, if any did.
func (c *Cluster) Failure() error { return context.Cause(c.sound) }

func (c *Cluster) createNodes(ctx context.Context) (err error) {
	if c.janitor, err = startJanitor(ctx, c.lab.Runtime(), c.id); err != nil {
		return err
	}
	if c.network, err = c.lab.runtime.NewNetwork(ctx, c.id); err != nil {
		return err
	}
	err = c.eachNode(ctx, c.nodes, func(ctx context.Context, n *Node) error { return n.create(ctx, c.spec.Disks) })
	if err == nil && !c.network.Direct(ctx, c.nodes[0].Address) {
		c.viaClient = true
		_, err = c.clientNode(ctx)
	}
	return err
}

func (c *Cluster) eachNode(ctx context.Context, nodes []*Node, fn func(context.Context, *Node) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, n := range nodes {
		group.Go(func() error {
			if err := fn(ctx, n); err != nil {
				return fmt.Errorf("%s: %w", n.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// writeFiles gives a node what every JVM needs, and more.
func (c *Cluster) writeFiles(ctx context.Context, n *Node, more ...wire.File) error {
	hosts := fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s\n", n.Address, n.Name)
	for _, other := range c.nodes {
		if other != n {
			hosts = fmt.Appendf(hosts, "%s %s\n", other.Address, other.Name)
		}
	}
	_, err := wire.Write.Call(ctx, n.Agent, append(more, wire.File{Path: wire.HostsFile, Data: hosts},
		wire.File{Path: "log4j.properties", Data: []byte(log4j1Config)}, wire.File{Path: "log4j2.properties", Data: []byte(log4j2Config)}))
	return err
}

func (c *Cluster) serverFile(n *Node) wire.File {
	return wire.File{Path: "server.properties", Data: c.serverProperties(n)}
}

// Nodes lists the Kafka nodes, brokers first.
func (c *Cluster) Nodes() []*Node { return slices.Clone(c.nodes) }

// Brokers lists the nodes that are brokers.
func (c *Cluster) Brokers() []*Node {
	return slices.DeleteFunc(c.Nodes(), func(n *Node) bool { return !n.Broker })
}

// controllers lists the nodes of the quorum: KRaft controllers, or ZooKeeper servers.
func (c *Cluster) controllers() []*Node {
	return slices.DeleteFunc(c.Nodes(), func(n *Node) bool { return !n.Controller && !n.ZooKeeper })
}

// Node returns the node with that ID, or nil.
func (c *Cluster) Node(id int32) *Node {
	if i := slices.IndexFunc(c.nodes, func(n *Node) bool { return n.ID == id }); i >= 0 {
		return c.nodes[i]
	}
	return nil
}

// ClusterID is a lab's.
func (c *Cluster) ClusterID() string { return c.clusterID }

// Spec is what the cluster was started from.
func (c *Cluster) Spec() Spec { return c.spec }

// Follow sends what happens from now on to another journal, starting with the state of things.
func (c *Cluster) Follow(journal Journal) {
	c.mu.Lock()
	c.journal = journal
	c.mu.Unlock()
	for _, n := range c.nodes {
		if n.Running() {
			n.record(history.Started)
		}
	}
	c.observer.replay()
}

func (c *Cluster) currentJournal() Journal {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.journal
}

// ErrLeftovers means that the lab was not seen to be gone.
var ErrLeftovers = errors.New("clean-up is not verified")

// Close removes the cluster and then looks for anything that is left. Its clients must be closed first.
func (c *Cluster) Close() error {
	if c.existing != nil {
		return c.detach()
	}
	if c.janitor == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 25*time.Second)
	defer cancel()
	defer func() { c.janitor = nil }()
	c.stop()
	c.clientOnce.Do(func() { c.clientErr = errors.New("the lab is closed") })
	var releasing sync.WaitGroup
	for _, n := range append(c.Nodes(), c.client) {
		if n != nil {
			releasing.Go(func() { n.release(ctx) })
		}
	}
	releasing.Wait()
	c.background.Wait()
	if c.network != nil {
		_ = c.network.Close(ctx) // whatever it leaves, Sweep finds
	}
	left, err := Sweep(c.lab.runtime, c.id)
	if err != nil || len(left) > 0 {
		c.janitor.wake()
		return errors.Join(fmt.Errorf("%w: lab %s left [%s]; run `ackproof clean` as the same user",
			ErrLeftovers, c.id, strings.Join(left, ", ")), err)
	}
	c.janitor.dismiss()
	return nil
}
