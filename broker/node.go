package broker

import (
	"context"
	"errors"
	"net/netip"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

// Offsets are the bounds of one replica's log.
type Offsets backend.Offsets

// Ending is a way to end Kafka's process.
type Ending backend.Ending

// Terminate turns into Kill after a minute, as under an init system.
const (
	Kill      = Ending(backend.Kill)
	Terminate = Ending(backend.Terminate)
)

// The alias keeps the embedded field private, while its methods are Node's own.
type nodeBackend = backend.Node

// ExitUnseen stands for an exit code that the agent cannot read, because the process is not its child.
const ExitUnseen = -2

var (
	// ErrNotRunning means that Kafka was already down on the node.
	ErrNotRunning = errors.New("the process was not running")
	// ErrNoDisks means that nodes cannot have disks of their own here, so disk faults cannot run.
	ErrNoDisks = errors.New("nodes cannot mount a loop device here")
)

// Node is one machine of the cluster. It keeps its address, firewall and disk when Kafka restarts on it.
// Besides the methods here, it has all those of backend.Node.
type Node struct {
	history.Node
	nodeBackend
	// Address is a lab node's address on the lab's network.
	Address netip.Addr

	// Deprecated: The node's methods make the calls to its agent.
	Agent *wire.Client
	// Deprecated: Use Attached and Ports.
	Host *Host
}

// Down ends Kafka and returns its exit code, or None if it was not running.
// It stays down until every Down has had its Up, whatever Down returned.
func (n *Node) Down(ctx context.Context, how Ending) (int, error) {
	return n.nodeBackend.Down(ctx, backend.Ending(how))
}

// Offsets asks a broker about its own replica, whether or not it leads.
func (n *Node) Offsets(ctx context.Context, p history.Partition) (Offsets, error) {
	offsets, err := n.nodeBackend.Offsets(ctx, p)
	return Offsets(offsets), err
}

// Port is where the node's main role listens in a lab.
func (n *Node) Port() uint16 { return mainPort(n.Node) }

func mainPort(n history.Node) uint16 {
	if n.Broker {
		return ClientPort
	}
	return ControllerPort
}

// Serves says whether Kafka listens on that port of a lab's node.
func (n *Node) Serves(port uint16) bool {
	switch port {
	case ClientPort, ReplicationPort:
		return n.Broker
	case ControllerPort:
		return n.Controller || n.ZooKeeper
	default:
		return false
	}
}
