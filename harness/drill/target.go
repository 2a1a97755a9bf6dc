package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/containers"
)

// Target is a cluster that ackproof did not start.
type Target struct {
	Bootstrap []string
	Login     clientauth.Settings
	// Inventory is nil if the drill is Manual. A plan can do without one too.
	Inventory *scenario.Inventory
	// Containers takes the place of the Inventory for nodes that run in pods, or under Docker Compose.
	Containers containers.Platform
	// Manual has the operator cause the faults, in place of an agent on each host.
	Manual bool
	// Confirm is the ID that the operator expects the cluster to have.
	Confirm string
	// AllowBlackout lets a fault cut clients off from the partitions of other topics.
	AllowBlackout bool
	// AllowHeavyLoad lifts the limits on partitions, clients, bytes and duration.
	AllowHeavyLoad bool

	// fake is nil, except in tests.
	fake connector
}

func (t Target) connector() connector {
	if t.fake != nil {
		return t.fake
	}
	return realConnector{}
}

func (t Target) mode() history.DrillMode {
	if t.Manual {
		return history.ByHand
	}
	return history.OnExisting
}

// inventoryEntry returns the node's entry, if there is an inventory and it lists the node.
func (t Target) inventoryEntry(id int32) (scenario.Host, bool) {
	if t.Inventory == nil {
		return scenario.Host{}, false
	}
	for _, entry := range t.Inventory.Hosts {
		if entry.ID == id {
			return entry, true
		}
	}
	return scenario.Host{}, false
}

func (c *existingCluster) nodeName(id int32, role string) string {
	if container := c.container(id); container != nil {
		return container.Name
	}
	entry, _ := c.inventoryEntry(id)
	return cmp.Or(entry.Name, fmt.Sprintf("%s-%d", role, id))
}

// existingCluster is a Target that the drill has connected to.
type existingCluster struct {
	Target
	kafka kafkaClient

	id, version string
	spec        broker.Spec
	// addresses are those that the nodes advertise: brokers to clients, and dedicated controllers to each other.
	addresses map[int32]string
	// quorumErr says why a KRaft cluster's quorum cannot be seen.
	quorumErr error

	// hosts is empty unless there is an inventory, and found unless the nodes run in containers.
	hosts hosts
	found foundContainers
	// endpoints tells the run how to reach each node, and which ports are its own.
	endpoints    map[int32]*broker.Host
	cleanupProof []string
}

// connect learns what the cluster's nodes are, and changes nothing. Close the result.
func (t Target) connect(ctx context.Context) (*existingCluster, error) {
	return t.connectAs(ctx, "--bootstrap and --command-config")
}

// connectAs is connect for a cluster that those flags name.
func (t Target) connectAs(ctx context.Context, flags string) (*existingCluster, error) {
	found, err := t.findContainers(ctx)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	kafka, err := t.connector().openKafka(t)
	if err != nil {
		return nil, err
	}
	c := &existingCluster{Target: t, kafka: kafka, found: found, addresses: map[int32]string{}}
	if err := c.discover(ctx); err != nil {
		c.close()
		return nil, fmt.Errorf("could not connect to %s over %s, so nothing was touched; "+
			"check %s: %w", strings.Join(t.Bootstrap, ","), t.Login.Summary, flags, err)
	}
	return c, nil
}

func (c *existingCluster) close() {
	c.hosts.close()
	for _, n := range c.found.nodes {
		n.Close()
	}
	c.kafka.Close()
}

// nodes lists the brokers, and then the dedicated controllers.
func (c *existingCluster) nodes() []history.Node { return c.spec.Existing }

func (c *existingCluster) brokers() []history.Node { return c.nodes()[:c.spec.Brokers] }

// discover reads the cluster's ID, version and nodes.
func (c *existingCluster) discover(ctx context.Context) error {
	noTopics := kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{}}
	metadata, err := noTopics.RequestWith(ctx, c.kafka)
	if err != nil {
		return err
	}
	if metadata.ClusterID == nil || len(metadata.Brokers) == 0 {
		return errors.New("it has no cluster ID, or no broker")
	}
	c.id = *metadata.ClusterID

	request := kmsg.ApiVersionsRequest{ClientSoftwareName: "ackproof", ClientSoftwareVersion: "1"}
	reply, err := request.RequestWith(ctx, c.kafka)
	if err != nil {
		return err
	}
	versions := kversion.FromApiVersionsResponse(reply)
	c.version = strings.Replace(versions.VersionGuess(), "v", "", 1) + " (guessed)"
	c.spec.ZooKeeper = !versions.HasKey(kmsg.DescribeQuorum.Int16())

	var quorum broker.Quorum
	if !c.spec.ZooKeeper {
		quorum, c.quorumErr = broker.AskQuorum(ctx, c.kafka)
		if c.quorumErr == nil && len(quorum.Voters) == 0 {
			c.quorumErr = errors.New("no controller answered")
		}
	}
	c.addBrokers(metadata.Brokers, quorum)
	c.addControllers(ctx, quorum)
	return nil
}

func (c *existingCluster) addBrokers(brokers []kmsg.MetadataResponseBroker, quorum broker.Quorum) {
	c.spec.Brokers = len(brokers)
	slices.SortFunc(brokers, func(a, b kmsg.MetadataResponseBroker) int { return cmp.Compare(a.NodeID, b.NodeID) })
	for _, b := range brokers {
		node := history.Node{
			ID:         b.NodeID,
			Name:       c.nodeName(b.NodeID, "broker"),
			Broker:     true,
			Controller: slices.Contains(quorum.Voters, b.NodeID),
		}
		if b.Rack != nil {
			node.Rack = *b.Rack
		}
		c.spec.Existing = append(c.spec.Existing, node)
		c.addresses[b.NodeID] = net.JoinHostPort(b.Host, strconv.Itoa(int(b.Port)))
	}
}

// addControllers adds the voters that are not brokers too.
func (c *existingCluster) addControllers(ctx context.Context, quorum broker.Quorum) {
	c.spec.Controllers = len(quorum.Voters)
	for _, id := range slices.Sorted(slices.Values(quorum.Voters)) {
		if _, isBroker := c.addresses[id]; isBroker {
			continue
		}
		node := history.Node{ID: id, Name: c.nodeName(id, "controller"), Controller: true}
		c.spec.Existing = append(c.spec.Existing, node)
		c.addresses[id] = quorum.Endpoints[id]
		if c.addresses[id] == "" {
			// Before Kafka 3.9 only the brokers' settings have the address. If they cannot be read, it stays unknown.
			config, _ := c.brokerConfig(ctx, c.brokers()[0].ID)
			c.addresses[id] = parseVoters(config["controller.quorum.voters"])[id]
		}
	}
}

func (c *existingCluster) brokerConfig(ctx context.Context, id int32) (map[string]string, error) {
	config, _, err := broker.ReadConfig(ctx, c.kafka, kmsg.ConfigResourceTypeBroker, strconv.Itoa(int(id)))
	return config, err
}

// attach returns the cluster for the run, and watches one topic of it.
// Closing the cluster calls leave, so close it even if there is an error.
func (c *existingCluster) attach(topic string, leave func() error) (*broker.Cluster, error) {
	return c.connector().attach(c.spec, broker.Existing{
		Dial:          c.dial,
		ClientOptions: c.Login.Login(),
		Topic:         topic,
		Hosts:         c.endpoints,
		QuorumHidden:  c.quorumErr != nil,
		Leave:         leave,
	})
}
