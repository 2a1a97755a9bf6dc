package broker

import (
	"context"
	"net"

	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/forward"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// openLoopback serves each broker on 127.0.0.1, if the spec asks for that.
func (c *labCluster) openLoopback() error {
	if !c.spec.Loopback {
		return nil
	}
	for i, n := range c.labNodes[:c.spec.Brokers] {
		port := 0
		if c.spec.FirstPort != 0 {
			port = c.spec.FirstPort + i
		}
		if err := n.openLoopback(port); err != nil {
			return err
		}
		c.forClients.Loopback = append(c.forClients.Loopback, n.loopback.Address())
	}
	c.forClients.Reroute = c.rerouteLoopback
	c.forClients.ProgramEnvironment = c.programEnvironment
	return nil
}

func (n *labNode) openLoopback(port int) (err error) {
	c, address := n.owner, n.addressOf(LoopbackPort)
	var decrypt forward.Decrypt
	if listener := c.spec.listeners()[loopbackListener]; listener.TLS {
		decrypt = func(program net.Conn) net.Conn { return c.credentials.AcceptTLS(program, listener) }
	}
	dial := func(ctx context.Context) (net.Conn, error) { return c.env.dial(ctx, "tcp", address) }
	n.loopback, err = forward.Listen(port, dial, decrypt)
	if err != nil || c.credentials == nil {
		return err
	}
	n.loopback.Reroute(func(ctx context.Context) (net.Conn, error) {
		conn, err := c.dialAsClient(ctx, "tcp", address)
		if err != nil {
			return nil, err
		}
		return kafkawire.InWholeFrames(conn), nil
	})
	return nil
}

func (c *labCluster) eachLoopback(fn func(*labNode)) {
	for _, n := range c.labNodes {
		if n.loopback != nil {
			fn(n)
		}
	}
}

func (c *labCluster) closeLoopback() {
	c.eachLoopback(func(n *labNode) { n.loopback.Close() })
}

func (c *labCluster) rerouteLoopback(dial backend.BrokerDialer) (restore func()) {
	var restores []func()
	c.eachLoopback(func(n *labNode) {
		restores = append(restores, n.loopback.Reroute(func(ctx context.Context) (net.Conn, error) {
			return dial(ctx, n.ID, n.addressOf(LoopbackPort))
		}))
	})
	return func() {
		for _, restore := range restores {
			restore()
		}
	}
}
