package broker

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

const requestTimeout = 3 * time.Second

// kafkaCluster is what a lab's cluster and an attached one have in common: real Kafka, which is observed and
// administered through its protocol.
type kafkaCluster struct {
	*observer
	nodes []*kafkaNode
	// connection is set before the observer starts.
	connection backend.Connection

	open       context.Context // It ends when the cluster is closed.
	markClosed context.CancelFunc
	background sync.WaitGroup
	failed     context.Context
	fail       context.CancelCauseFunc

	journalMu sync.Mutex
	journal   Journal
}

// kafkaNode is what a lab's node and an attached one have in common.
type kafkaNode struct {
	history.Node
	// phase holds a backend.Phase.
	phase   atomic.Int32
	cluster *kafkaCluster
	// endpoint is the address of the node's main role, as the connection's Dial takes it.
	endpoint string
	agent    *wire.Client
	client   *kgo.Client
	running  func() bool
	// readElection reads an attached controller's quorum-state file. It is nil if that is out of reach.
	readElection func(context.Context) (wire.Election, error)
}

// newKafkaCluster makes a cluster that closes when open ends, and fails when failed does.
func newKafkaCluster(open, failed context.Context, spec Spec, journal Journal) *kafkaCluster {
	c := &kafkaCluster{journal: journal}
	c.open, c.markClosed = context.WithCancel(open)
	c.failed, c.fail = context.WithCancelCause(failed)
	c.observer = newObserver(c)
	for _, described := range spec.Nodes() {
		n := &kafkaNode{Node: described, cluster: c}
		if !spec.ZooKeeper {
			n.phase.Store(int32(backend.OnKRaft))
		}
		c.nodes = append(c.nodes, n)
	}
	return c
}

func (c *kafkaCluster) Connection() backend.Connection { return c.connection }

func (c *kafkaCluster) Failed() context.Context { return c.failed }

func (c *kafkaCluster) Follow(journal backend.Journal) {
	c.journalMu.Lock()
	c.journal = journal
	c.journalMu.Unlock()
	for _, n := range c.nodes {
		if n.running() {
			n.record(history.Started)
		}
	}
	c.recordPresentState()
}

func (c *kafkaCluster) currentJournal() Journal {
	c.journalMu.Lock()
	defer c.journalMu.Unlock()
	return c.journal
}

// closeClients stops the observer, and closes every connection that ackproof has to the cluster.
func (c *kafkaCluster) closeClients() {
	c.markClosed()
	for _, n := range c.nodes {
		if n.client != nil {
			n.client.Close()
		}
	}
	c.background.Wait()
}

func (c *kafkaCluster) brokers() []*kafkaNode {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *kafkaNode) bool { return !n.Broker })
}

// controllers lists the members of the KRaft quorum.
func (c *kafkaCluster) controllers() []*kafkaNode {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *kafkaNode) bool { return !n.Controller })
}

// ensemble lists the ZooKeeper servers.
func (c *kafkaCluster) ensemble() []*kafkaNode {
	return slices.DeleteFunc(slices.Clone(c.nodes), func(n *kafkaNode) bool { return !n.ZooKeeper })
}

// node returns the node with that ID, or nil.
func (c *kafkaCluster) node(id int32) *kafkaNode {
	for _, n := range c.nodes {
		if n.ID == id {
			return n
		}
	}
	return nil
}

func (c *kafkaCluster) brokerEndpoints() []string {
	var endpoints []string
	for _, n := range c.brokers() {
		endpoints = append(endpoints, n.endpoint)
	}
	return endpoints
}

// newClient makes a client whose only seed is that address.
func (c *kafkaCluster) newClient(address string) (*kgo.Client, error) {
	const lastFetchWithTopicNames = 12
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Fetch.Int16(), lastFetchWithTopicNames)
	return kgo.NewClient(c.connection.Options(
		kgo.SeedBrokers(address), kgo.MaxVersions(versions), kgo.ClientID("ackproof-observer"))...)
}

// seedOf sends requests to the client's one seed, whatever that node says about the cluster.
func seedOf(client *kgo.Client) kmsg.Requestor { return client.SeedBrokers()[0] }

func (n *kafkaNode) record(status history.NodeStatus) {
	n.cluster.currentJournal().Event(history.Event{Node: &history.NodeState{ID: n.ID, Status: status}})
}

func (n *kafkaNode) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	if n.client == nil {
		return nil, errors.New(n.Name + " takes no requests from clients")
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	return seedOf(n.client).Request(ctx, request)
}

func (n *kafkaNode) Ping(ctx context.Context) error {
	if n.mode() == zooKeeperServer {
		return n.pingZooKeeper(ctx)
	}
	_, err := n.apiVersions(ctx)
	return err
}

func (n *kafkaNode) apiVersions(ctx context.Context) (*kmsg.ApiVersionsResponse, error) {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "ackproof", "1"
	return request.RequestWith(ctx, n)
}

func (n *kafkaNode) ApplyFault(ctx context.Context, fault wire.Fault) error {
	_, err := wire.Apply.Call(ctx, n.agent, fault)
	return err
}

func (n *kafkaNode) MeasureFault(ctx context.Context, id int) (wire.Evidence, error) {
	return wire.Measure.Call(ctx, n.agent, id)
}

func (n *kafkaNode) UndoFault(ctx context.Context, id int) error {
	_, err := wire.Undo.Call(ctx, n.agent, id)
	return err
}

func (n *kafkaNode) Probe(ctx context.Context, to netip.AddrPort) (wire.Echo, error) {
	return wire.Probe.Call(ctx, n.agent, to)
}

func (n *kafkaNode) Disk(ctx context.Context, request wire.DiskRequest) (wire.DiskReport, error) {
	return wire.Disk.Call(ctx, n.agent, request)
}
