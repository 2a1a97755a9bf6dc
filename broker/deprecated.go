package broker

import (
	"context"
	"net"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"
)

// Seeds are the brokers' addresses, for a client that uses Dial.
//
// Deprecated: Use Connection.
func (c *Cluster) Seeds() []string { return c.Connection().Seeds }

// Dial connects to a node of this cluster.
//
// Deprecated: Use Connection.
func (c *Cluster) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return c.Connection().Dial(ctx, network, address)
}

// ClientOptions are what a client needs besides Seeds and Dial.
//
// Deprecated: Use Connection.
func (c *Cluster) ClientOptions() []kgo.Opt { return slices.Clone(c.Connection().Login) }

// ViaAgent says whether clients dial through an agent.
//
// Deprecated: Use Connection.
func (c *Cluster) ViaAgent() bool { return c.Connection().ViaAgent }

// WhileSound is the earlier name of UntilFailure.
//
// Deprecated: Use UntilFailure.
func (c *Cluster) WhileSound(ctx context.Context) (context.Context, context.CancelFunc) {
	return c.UntilFailure(ctx)
}

// Ask calls fn with one broker after another until it succeeds, or Kafka refuses for a reason that will last.
//
// Deprecated: The cluster has a method for each request that ackproof makes.
func (c *Cluster) Ask(ctx context.Context, fn func(via *Node) error) error {
	return askAny(ctx, c.Brokers(), fn)
}

// ReplaceDisk makes every log directory of the node look newly formatted.
//
// Deprecated: Use ReplaceLogDir.
func (n *Node) ReplaceDisk(ctx context.Context) error { return n.ReplaceLogDir(ctx, 0) }
