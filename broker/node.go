package broker

import (
	"errors"
	"net/netip"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

type (
	// Offsets are the bounds of one replica's log.
	Offsets = backend.Offsets
	// Ending is a way to end Kafka's process.
	Ending = backend.Ending

	// The alias keeps the embedded field private, while its methods are Node's own.
	nodeBackend = backend.Node
)

// Terminate turns into Kill after a minute, as under an init system.
const (
	Kill      = backend.Kill
	Terminate = backend.Terminate
)

// ExitUnseen is the exit code of a process that is not the agent's child.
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
