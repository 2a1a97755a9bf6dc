package broker

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/forward"
	"github.com/ackproof/ackproof/internal/security"
	"github.com/ackproof/ackproof/internal/wire"
)

// labCluster is the backend of a cluster that ackproof starts itself.
type labCluster struct {
	*kafkaCluster
	lab       *Lab
	env       *environment
	spec      Spec
	clusterID string
	labNodes  []*labNode
	// finalized is set once an upgrade has been finalized.
	finalized bool
	// writesArchive makes the first broker write a class archive when it exits.
	writesArchive bool
	// credentials is nil for a lab without security.
	credentials *security.Credentials
	// forClients is the connection of everything but the observer, which is the super user.
	forClients backend.Connection
	// migrated is set once a controller has copied ZooKeeper's metadata.
	migrated atomic.Bool
	// rulesArmed counts the failpoints so far.
	rulesArmed atomic.Int64
}

// labNode is the backend of one node of a labCluster.
type labNode struct {
	*kafkaNode
	owner     *labCluster
	machine   *machine
	public    *Node
	loopback  *forward.Port
	upgraded  bool
	formatted bool

	mu            sync.Mutex
	process       *Process
	downs         int  // This many faults want Kafka down.
	pauses        int  // This many faults want this process paused.
	mayCrash      int  // This many faults may make the process exit by itself.
	stopping      bool // This is set once the process has been told to exit.
	killedAt      time.Time
	loggedVersion string
	rules         []*armedRule
}

// NewCluster returns a cluster whose nodes are created only when it is started. Close it even if Start fails.
func (l *Lab) NewCluster(spec Spec, journal Journal) *Cluster {
	_, public := l.addCluster(newEnvironment(l.runtime), spec, journal)
	return public
}

func (l *Lab) addCluster(env *environment, spec Spec, journal Journal) (*labCluster, *Cluster) {
	c := &labCluster{
		kafkaCluster: newKafkaCluster(env.open, env.failed, spec, journal),
		lab:          l,
		env:          env,
		spec:         spec,
		clusterID:    randomUUID(),
	}
	env.clusters = append(env.clusters, c)
	env.sharesFolder = env.sharesFolder || spec.Tiered
	for _, shared := range c.nodes {
		n := &labNode{kafkaNode: shared, owner: c, machine: env.addMachine(shared.Name, spec.Disks)}
		n.endpoint = n.addressOf(mainPort(n.Node))
		n.running = n.Running
		n.machine.logDirs = spec.logDirsOf(n.Node)
		c.labNodes = append(c.labNodes, n)
	}
	c.connection = backend.Connection{Seeds: c.brokerEndpoints(), Dial: c.dialAsAdmin}
	c.forClients = backend.Connection{
		Seeds: c.brokerEndpoints(), Dial: c.dialAsClient, Security: spec.listeners()[clientListener],
	}
	public := OnBackend(spec, c, func(id int32) backend.Node { return c.labNode(id) })
	for _, n := range public.nodes {
		c.labNode(n.ID).public = n
	}
	return c, public
}

// addressOf is the address by which the lab's other nodes, and its clients, know a port of the node.
func (n *kafkaNode) addressOf(port uint16) string { return fmt.Sprintf("%s:%d", n.Name, port) }

// labNode takes the ID of one of the cluster's nodes.
func (c *labCluster) labNode(id int32) *labNode {
	return c.labNodes[slices.IndexFunc(c.labNodes, func(n *labNode) bool { return n.ID == id })]
}

func (c *labCluster) ClusterID() string { return c.clusterID }

func (c *labCluster) Connection() backend.Connection { return c.forClients }

func (c *labCluster) Lab() backend.Lab { return c }

func (c *labCluster) Start(ctx context.Context) error {
	ctx, cancel := alsoEndingWith(ctx, c.failed)
	defer cancel()
	if err := c.prepareFeatures(ctx); err != nil {
		return err
	}
	if err := c.createMachines(ctx); err != nil {
		return err
	}
	if err := c.openLoopback(); err != nil {
		return err
	}
	group, starting := errgroup.WithContext(ctx)
	for _, n := range c.labNodes {
		group.Go(func() error { return onNode(n.Name, n.formatAndStart(starting)) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	if err := c.startObserver(); err != nil {
		return err
	}
	if err := c.addUsers(ctx); err != nil {
		return err
	}
	if err := Await(ctx, c.Unhealthy); err != nil {
		return err
	}
	c.eachLoopback(func(n *labNode) { n.loopback.FollowBroker() })
	return nil
}

// prepareFeatures costs a plain lab nothing.
func (c *labCluster) prepareFeatures(ctx context.Context) (err error) {
	if c.spec.anyListener(security.Listener.Secured) {
		c.credentials, err = security.NewCredentials()
	}
	if err == nil && c.spec.Tiered {
		err = c.lab.installRemoteStore(ctx)
	}
	if err == nil && c.spec.Failpoints {
		err = c.lab.installByteman(ctx)
	}
	return err
}

func (c *labCluster) createMachines(ctx context.Context) error {
	if err := c.env.start(ctx); err != nil {
		return err
	}
	c.forClients.ViaAgent = c.env.viaClient
	for _, n := range c.labNodes {
		if c.credentials != nil { // Kafka 3.9 logs the remote log metadata manager's passwords (KAFKA-18371).
			n.machine.maskSecrets = c.credentials.Mask
		}
		n.agent = n.machine.agent
		n.public.Agent, n.public.Address = n.machine.agent, n.machine.address
	}
	return nil
}

func (n *labNode) formatAndStart(ctx context.Context) error {
	c := n.owner
	files, err := c.userFiles(security.Admin)
	if err != nil {
		return err
	}
	if err := c.env.writeFiles(ctx, n.machine, append(files, n.serverFile())...); err != nil {
		return err
	}
	if err := c.RenewCertificates(ctx, n.ID); err != nil || !n.inService() {
		return err
	}
	if err := n.format(ctx); err != nil {
		return err
	}
	return n.startProcess(ctx)
}

func (n *labNode) serverFile() wire.File {
	return wire.File{Path: "server.properties", Data: properties(n.serverConfig())}
}

// startObserver starts polling every node for its own view of the cluster.
func (c *labCluster) startObserver() error {
	for _, n := range c.nodes {
		if n.mode() == zooKeeperServer {
			c.watchZooKeeper(n)
			continue
		}
		var err error
		if n.client, err = c.newClient(n.endpoint); err != nil {
			return err
		}
		if n.Broker {
			if err := c.watchBroker(n, allTopics); err != nil {
				return err
			}
		}
		if n.Controller {
			if err := c.watchController(n); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *labCluster) Close() error { return c.env.close() }

// StartClient starts one of Kafka's client tools beside a lab's cluster, with a file named client.properties.
func (c *Cluster) StartClient(
	ctx context.Context, config map[string]string, onLine func(string), class string, args ...string,
) (*Process, error) {
	cluster, inLab := c.clusterBackend.(*labCluster)
	if !inLab {
		return nil, backend.ErrLabOnly
	}
	client, err := cluster.env.clientMachine(ctx)
	if err != nil {
		return nil, err
	}
	files, err := cluster.userFiles(security.Client)
	if err != nil {
		return nil, err
	}
	settings := cluster.javaLogin(clientListener, security.Client, client.dir)
	maps.Copy(settings, config)
	files = append(files, wire.File{Path: "client.properties", Data: properties(settings)})
	if err := cluster.env.writeFiles(ctx, client, files...); err != nil {
		return nil, err
	}
	return client.spawn(ctx, cluster.javaCommand(client, cluster.lab.kafka, class, args...), onLine)
}

func (n *labNode) Attached() bool { return false }

func (n *labNode) Ports() backend.Ports {
	return backend.Ports{Client: []uint16{ClientPort, LoopbackPort}}
}
