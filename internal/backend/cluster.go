// Package backend is the interface between a run and the Kafka cluster that it tests.
//
// It has three implementations: a lab's cluster and an attached cluster, both in package broker, and the fake in
// internal/fake. Runs and faults reach them through broker.Cluster and broker.Node, which embed these interfaces.
package backend

import (
	"context"
	"errors"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/security"
)

// Cluster is what a run and its faults need of a cluster.
type Cluster interface {
	State
	Admin

	// Start returns when every broker is registered. A node that cannot start makes it fail at once.
	Start(ctx context.Context) error
	// ClusterID is Kafka's ID of a lab's cluster.
	ClusterID() string
	// Connection says how clients reach the brokers.
	Connection() Connection
	// Follow sends what happens from now on to another journal, starting with the present state.
	Follow(journal Journal)
	// Failed is a context that ends, with the reason, when a process or an agent ends without being asked to.
	Failed() context.Context
	// Finalize ends an upgrade, after which there is no way back, and says what it did. With ZooKeeper it only
	// changes the protocol version in the files, so each broker must then be given them by SetUpgraded and restarted.
	Finalize(ctx context.Context) (string, error)
	// Lab is nil for an attached cluster.
	Lab() Lab
	// Close removes what ackproof made, and then looks for anything that is left. Close the clients first.
	Close() error
}

// State is what the nodes have lately reported. Its methods do not block.
type State interface {
	// Partition is the freshest state of a partition that any broker has reported.
	Partition(p history.Partition) (state history.PartitionState, known bool)
	// ActiveController is the controller with the newest claim to lead. Its ID is None if none makes a claim.
	ActiveController() history.Controller
	// Unhealthy says what is wrong with the cluster. It is nil when every node answers, a controller leads, and
	// all brokers agree that every partition has a leader and a full ISR.
	Unhealthy() error
}

// Connection is all that a client needs in order to reach a cluster.
type Connection struct {
	// Seeds are the brokers' addresses, in the order of the nodes, as Dial takes them.
	Seeds []string
	Dial  func(ctx context.Context, network, address string) (net.Conn, error)
	// Login holds the client options that authenticate.
	Login []kgo.Opt
	// Loopback lists the brokers' addresses on 127.0.0.1, for programs that cannot use Dial. It may be empty.
	Loopback []string
	// Reroute has the connections to Loopback go through dial. When restore returns, they are all closed.
	// It is nil if Loopback is empty.
	Reroute func(dial BrokerDialer) (restore func())
	// ProgramEnvironment writes into dir what a program needs in order to log in at Loopback, and returns variables
	// that say so. It needs a Security that asks for something.
	ProgramEnvironment func(dir string) ([]string, error)
	// Security is the listener that Dial secures its connections for, in a lab.
	Security security.Listener
	// ViaAgent says that Dial goes through an agent, because the nodes' own addresses are out of reach.
	ViaAgent bool
}

// BrokerDialer connects to the broker with that ID, at an address that Connection.Dial takes.
type BrokerDialer func(ctx context.Context, broker int32, address string) (net.Conn, error)

// Options configures a franz-go client for the connection. Later options override earlier ones.
func (c Connection) Options(more ...kgo.Opt) []kgo.Opt {
	own := []kgo.Opt{kgo.SeedBrokers(c.Seeds...), kgo.Dialer(c.Dial), kgo.DisableClientMetrics()}
	return slices.Concat(c.Login, own, more)
}

// Journal receives what happens to a cluster, and stamps it with its own clock.
type Journal interface {
	Event(history.Event)
	Log(node, line string)
}

// ErrLabOnly is the answer of an attached cluster to what only a lab can do.
var ErrLabOnly = errors.New("only a lab can do that")
