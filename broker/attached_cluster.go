package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

// Existing describes a cluster that ackproof did not start.
type Existing struct {
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// ClientOptions are what every client needs in order to log in.
	ClientOptions []kgo.Opt
	// Topic is the only topic that is watched. The caller of Attach creates it.
	Topic string
	// Hosts has an entry for each node of the Spec.
	Hosts map[int32]*Host
	// QuorumHidden says that the cluster does not tell which KRaft controller is active.
	QuorumHidden bool
	// Leave is called by Close, once nothing uses the hosts any more.
	Leave func() error
}

// Host is where one node of an existing cluster runs.
type Host struct {
	// Endpoint is a broker's advertised address.
	Endpoint string
	// Agent is nil where the operator causes the faults. Alive ends when the agent is lost.
	Agent *wire.Client
	Alive context.Context
	// Container takes the place of Agent for a node that runs in one.
	Container backend.Container
	// ClientPort is the port behind Endpoint.
	ClientPort uint16
	// Ports are those of all the node's listeners, and PeerPorts are those that it connects to.
	Ports, PeerPorts []uint16
	// Rest is how long a killed broker must stay down.
	Rest time.Duration
}

// attachedCluster is the backend of an existing cluster.
type attachedCluster struct {
	*kafkaCluster
	existing Existing
}

// attachedNode is the backend of one of its nodes. Kafka is not the agent's child there, so the agent stops and
// starts it with the inventory's commands.
type attachedNode struct {
	*kafkaNode
	host    *Host
	stopped atomic.Bool
}

// Attach starts to watch an existing cluster. Close the cluster even if there is an error.
func Attach(spec Spec, existing Existing) (*Cluster, error) {
	shared := newKafkaCluster(context.Background(), context.Background(), spec, Discard{})
	c := &attachedCluster{kafkaCluster: shared, existing: existing}
	c.quorumHidden = existing.QuorumHidden
	public := OnBackend(spec, c, func(id int32) backend.Node { return c.attachNode(c.node(id), existing.Hosts[id]) })
	for _, n := range public.nodes {
		n.Host, n.Agent = existing.Hosts[n.ID], existing.Hosts[n.ID].Agent
	}
	c.connection = backend.Connection{Seeds: c.brokerEndpoints(), Dial: existing.Dial, Login: existing.ClientOptions}
	return public, c.startObserver()
}

func (c *attachedCluster) attachNode(shared *kafkaNode, host *Host) backend.Node {
	n := &attachedNode{kafkaNode: shared, host: host}
	n.endpoint, n.agent, n.running = host.Endpoint, host.Agent, n.Running
	if host.Container != nil {
		n.readElection = host.Container.Election
		return &containerNode{attachedNode: n, container: host.Container}
	}
	if host.Agent != nil {
		n.readElection = func(ctx context.Context) (wire.Election, error) {
			return wire.QuorumState.Call(ctx, host.Agent, wire.Nothing{})
		}
		context.AfterFunc(host.Alive, func() {
			cause := context.Cause(host.Alive)
			c.fail(fmt.Errorf("%s's agent is lost, and its watchdog undoes any fault: %w", n.Name, cause))
		})
	}
	return n
}

// startObserver asks only about one topic, since an existing cluster may have too many to list so often.
func (c *attachedCluster) startObserver() error {
	for _, n := range c.brokers() {
		var err error
		if n.client, err = c.newClient(n.endpoint); err != nil {
			return err
		}
		if err := c.watchBroker(n, c.existing.Topic); err != nil {
			return err
		}
	}
	if c.nodes[0].mode() != kraft || c.quorumHidden {
		return nil
	}
	return c.watchQuorumThroughBrokers()
}

// Start has nothing to do, because the cluster is running already.
func (c *attachedCluster) Start(context.Context) error { return nil }

// ClusterID is empty, because the caller of Attach has checked it already.
func (c *attachedCluster) ClusterID() string { return "" }

// CreateTopics only describes the topics. A drill creates its own before it attaches, to claim the cluster.
func (c *attachedCluster) CreateTopics(ctx context.Context, specs ...backend.TopicSpec) ([]history.Topic, error) {
	return c.describeTopics(ctx, specs)
}

func (c *attachedCluster) Lab() backend.Lab { return nil }

func (c *attachedCluster) Finalize(context.Context) (string, error) { return "", backend.ErrLabOnly }

func (c *attachedCluster) Close() error {
	c.closeClients()
	return c.existing.Leave()
}

func (n *attachedNode) Running() bool { return !n.stopped.Load() }

// Down is never cut short, or the Up could overtake it.
func (n *attachedNode) Down(ctx context.Context, how backend.Ending) (int, error) {
	n.stopped.Store(true)
	request := wire.StopRequest{Kill: how == backend.Kill}
	if request.Kill {
		request.MinDowntime = n.host.Rest
	}
	if _, err := wire.Stop.Call(context.WithoutCancel(ctx), n.agent, request); err != nil {
		return history.None, err
	}
	n.record(history.Exited)
	return ExitUnseen, nil
}

func (n *attachedNode) Up(ctx context.Context) error {
	const stopID = 0 // The agent keeps a stop as the fault with this ID.
	if err := n.UndoFault(ctx, stopID); err != nil {
		return err
	}
	n.stopped.Store(false)
	n.record(history.Started)
	return nil
}

// Ping relies on the quorum's report for a dedicated controller, whose listener is not for clients.
func (n *attachedNode) Ping(ctx context.Context) error {
	if n.Broker {
		return n.kafkaNode.Ping(ctx)
	}
	if !n.Answers() {
		return errors.New("it has not caught up with the quorum")
	}
	return nil
}

func (n *attachedNode) Attached() bool { return true }

func (n *attachedNode) Ports() backend.Ports {
	return backend.Ports{
		Client:    []uint16{n.host.ClientPort},
		Listening: slices.Clone(n.host.Ports),
		Peers:     slices.Clone(n.host.PeerPorts),
	}
}

// A scenario that needs any of the following is refused before it starts on an existing cluster.

func (n *attachedNode) Pause(context.Context) (func(context.Context) error, error) {
	return nil, backend.ErrLabOnly
}

func (n *attachedNode) Threads(context.Context) (wire.ProcessState, error) {
	return wire.ProcessState{}, backend.ErrLabOnly
}

func (n *attachedNode) MayCrash() (done func())                  { return func() {} }
func (n *attachedNode) Upgraded() bool                           { return false }
func (n *attachedNode) SetUpgraded(context.Context, bool) error  { return backend.ErrLabOnly }
func (n *attachedNode) Version() (string, error)                 { return "", backend.ErrLabOnly }
func (n *attachedNode) ReplaceLogDir(context.Context, int) error { return backend.ErrLabOnly }
