package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// Node is one machine of the cluster. It keeps its address, firewall and disk when Kafka restarts on it.
type Node struct {
	history.Node
	Address netip.Addr
	Agent   *wire.Client
	// Host is nil in a lab.
	Host *Host

	cluster  *Cluster
	dir      string
	loopback net.Listener
	admin    *kgo.Client
	upgraded bool
	knows    map[string]bool // the settings that this broker's version has

	mu        sync.Mutex
	process   *Process
	downs     int  // how many faults want Kafka down
	pauses    int  // how many want this process paused
	crashable int  // how many may make it exit by itself
	stopping  bool // this process was told to exit
	killedAt  time.Time
	announced string // the version that the latest process logged
}

func (n *Node) create(ctx context.Context, disk bool) error {
	line, address, err := n.cluster.network.AddNode(ctx, n.Name, disk)
	if err != nil {
		return err
	}
	if n.Agent, err = wire.NewClient(line); err != nil {
		return err
	}
	greeting, err := n.Agent.Greet(ctx)
	if err != nil {
		if dying, ok := line.(interface{ LastWords() string }); ok && dying.LastWords() != "" {
			return fmt.Errorf("the agent did not start: %s", dying.LastWords())
		}
		return err
	}
	n.dir = greeting.Dir
	n.cluster.background.Go(n.renewLease)
	if n.Address, err = wire.Join.Call(ctx, n.Agent, wire.Joining{Hostname: n.Name, Address: address}); err != nil {
		return err
	}
	if disk {
		if _, err := wire.Disk.Call(ctx, n.Agent, wire.Mount); err != nil {
			return fmt.Errorf("%w: %w", ErrNoDisks, err)
		}
	}
	return nil
}

// ErrNoDisks means that nodes cannot have disks of their own here, so disk faults cannot run.
var ErrNoDisks = errors.New("nodes cannot mount a loop device here")

func (n *Node) renewLease() {
	if err := n.Agent.KeepLease(n.cluster.alive); n.cluster.alive.Err() == nil {
		n.cluster.fail(fmt.Errorf("%s's agent is gone, and with it the node and its faults: %w", n.Name, err))
	}
}

// release asks the agent to undo everything, which it would also do at the end of its input.
func (n *Node) release(ctx context.Context) {
	if n.loopback != nil {
		n.loopback.Close()
	}
	if n.admin != nil {
		n.admin.Close()
	}
	if n.Agent != nil {
		_, _ = wire.Release.Call(ctx, n.Agent, wire.Nothing{})
		_ = n.Agent.Close()
	}
}

func (n *Node) record(status history.NodeStatus) {
	n.cluster.currentJournal().Event(history.Event{Node: &history.NodeState{ID: n.ID, Status: status}})
}

// Port is where the node's main role listens.
func (n *Node) Port() uint16 {
	if n.Broker {
		return ClientPort
	}
	return ControllerPort
}

// Serves says whether Kafka listens on that port of the node.
func (n *Node) Serves(port uint16) bool {
	return n.Broker && (port == ClientPort || port == ReplicationPort) || (n.Controller || n.ZooKeeper) && port == ControllerPort
}
