package broker

import (
	"context"
	"fmt"
	"net"

	"github.com/ackproof/ackproof/internal/wire"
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
		listener, err := net.Listen("tcp4", fmt.Sprintf("127.0.0.1:%d", port))
		if err != nil {
			return err
		}
		n.loopback = listener
		c.connection.Loopback = append(c.connection.Loopback, listener.Addr().String())
		go n.acceptOnLoopback()
	}
	return nil
}

func (c *labCluster) closeLoopback() {
	for _, n := range c.labNodes {
		if n.loopback != nil {
			n.loopback.Close()
		}
	}
}

func (n *labNode) acceptOnLoopback() {
	for {
		client, err := n.loopback.Accept()
		if err != nil {
			return
		}
		go n.forward(client)
	}
}

func (n *labNode) forward(client net.Conn) {
	open := n.cluster.open
	broker, err := n.owner.env.dial(open, "tcp", n.addressOf(LoopbackPort))
	if err != nil {
		client.Close()
		return
	}
	stop := context.AfterFunc(open, func() { broker.Close() })
	defer stop()
	wire.Splice(client, broker)
}
