package broker

import (
	"context"
	"io"
	"net"
	"net/netip"

	"github.com/ackproof/ackproof/broker/dist"
)

// Runtime makes nodes. Everything else, faults included, goes through the agent on each node.
type Runtime interface {
	Name() string
	// Install makes Kafka and the agent available to nodes. For an image it fills in only the Key.
	Install(ctx context.Context, source dist.Source, progress func(string)) (dist.Kafka, error)
	// Share makes a large file of this machine available to later nodes, and returns its path there.
	Share(ctx context.Context, path string) (string, error)
	NewNetwork(ctx context.Context, lab string) (Network, error)

	// Leftovers describes what exists of each lab, live or dead.
	Leftovers(ctx context.Context) (map[string][]string, error)
	// Remove takes a lab away by force, and frees a node that was killed while its disk was frozen.
	Remove(ctx context.Context, lab string) error
}

// Network is the private network of one lab.
type Network interface {
	// AddNode starts an agent on a new node, with the right to mount a disk if it asks for one. It returns
	// the agent's input and output, and an address for the node to take if it has none yet.
	AddNode(ctx context.Context, name string, disk bool) (io.ReadWriteCloser, netip.Prefix, error)
	// Direct says whether Dial works. If not, clients dial through the agent of a client node.
	Direct(ctx context.Context, node netip.Addr) bool
	// Dial can reach only this network, even after the network has gone.
	Dial(ctx context.Context, to netip.AddrPort) (net.Conn, error)
	// Close waits for the nodes, whose agents have been told to exit, to go. Then it removes the network.
	Close(ctx context.Context) error
}

// folderSharer is a Network that can give its nodes one folder in common, as tiered storage needs.
type folderSharer interface {
	// ShareFolder makes an empty folder that lasts as long as the network, and returns its path on later nodes.
	ShareFolder(ctx context.Context) (string, error)
}
