package broker

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// Seeds are the brokers' addresses, for a client that uses Dial.
func (c *Cluster) Seeds() (seeds []string) {
	for _, n := range c.Brokers() {
		seeds = append(seeds, n.endpoint(ClientPort))
	}
	return seeds
}

func (n *Node) endpoint(port uint16) string {
	if n.Host != nil {
		return n.Host.Endpoint
	}
	return fmt.Sprintf("%s:%d", n.Name, port)
}

// BrokersAt returns the broker that clients know by that address, if there is one.
func (c *Cluster) BrokersAt(address string) []*Node {
	return slices.DeleteFunc(c.Brokers(), func(n *Node) bool { return n.endpoint(ClientPort) != address })
}

// Dial connects to a node of this cluster by name, and to nothing else.
func (c *Cluster) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	if c.existing != nil {
		return c.existing.Dial(ctx, network, address)
	}
	name, portText, _ := net.SplitHostPort(address)
	port, err := strconv.ParseUint(portText, 10, 16)
	i := slices.IndexFunc(c.nodes, func(n *Node) bool { return n.Name == name })
	if err != nil || i < 0 {
		return nil, fmt.Errorf("%s is not a node of this lab", address)
	}
	if c.alive.Err() != nil {
		return nil, net.ErrClosed
	}
	to := netip.AddrPortFrom(c.nodes[i].Address, uint16(port))
	if !c.viaClient {
		return c.network.Dial(ctx, to)
	}
	_, stream, err := wire.Dial.Open(ctx, c.client.Agent, to)
	if err != nil {
		// Clients retry only what looks like a failed dial.
		return nil, &net.OpError{Op: "dial", Net: "tcp", Addr: net.TCPAddrFromAddrPort(to), Err: err}
	}
	return wire.AsSocket(stream), nil
}

// ViaAgent says whether clients dial through an agent because the nodes' addresses are out of reach.
func (c *Cluster) ViaAgent() bool { return c.viaClient }

func (c *Cluster) clientNode(ctx context.Context) (*Node, error) {
	c.clientOnce.Do(func() {
		c.client = &Node{Node: history.Node{ID: history.None, Name: "client"}, cluster: c}
		c.clientErr = c.client.create(ctx, false)
	})
	return c.client, c.clientErr
}

// Bootstrap lists the brokers' addresses on 127.0.0.1, which any client can use. It needs Spec.Loopback.
func (c *Cluster) Bootstrap() (addresses []string) {
	for _, n := range c.nodes {
		if n.loopback != nil {
			addresses = append(addresses, n.loopback.Addr().String())
		}
	}
	return addresses
}

func (c *Cluster) openLoopback() (err error) {
	if !c.spec.Loopback {
		return nil
	}
	for i, n := range c.Brokers() {
		port := 0
		if c.spec.FirstPort != 0 {
			port = c.spec.FirstPort + i
		}
		if n.loopback, err = net.Listen("tcp4", fmt.Sprintf("127.0.0.1:%d", port)); err != nil {
			return err
		}
		go n.forwardLoopback()
	}
	return nil
}

func (n *Node) forwardLoopback() {
	for {
		client, err := n.loopback.Accept()
		if err != nil {
			return
		}
		go func() {
			broker, err := n.cluster.Dial(n.cluster.alive, "tcp", n.endpoint(LoopbackPort))
			if err != nil {
				client.Close()
				return
			}
			defer context.AfterFunc(n.cluster.alive, func() { broker.Close() })()
			wire.Splice(client, broker)
		}()
	}
}
