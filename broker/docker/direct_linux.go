package docker

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Direct is true only where the network's bridge is an interface of this machine and a node answers through it.
// Docker Desktop, a rootless engine and a remote engine have no such interface, and then no packet is sent.
func (n *network) Direct(ctx context.Context, node netip.Addr) bool {
	if _, err := net.InterfaceByName(n.bridge()); err != nil || os.Getenv("ACKPROOF_DIAL") == "agent" {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	const unusedPort = 9
	conn, err := n.Dial(ctx, netip.AddrPortFrom(node, unusedPort))
	if err == nil {
		conn.Close()
	}
	return err == nil || errors.Is(err, unix.ECONNREFUSED)
}

func (n *network) bridge() string { return "br-" + n.docker.ID[:12] }

// Dial binds its socket to the bridge, so that no packet can take the default route once the bridge has gone.
func (n *network) Dial(ctx context.Context, to netip.AddrPort) (net.Conn, error) {
	dialer := net.Dialer{Control: func(_, _ string, socket syscall.RawConn) (bindErr error) {
		err := socket.Control(func(fd uintptr) { bindErr = unix.BindToDevice(int(fd), n.bridge()) })
		return errors.Join(err, bindErr)
	}}
	return dialer.DialContext(ctx, "tcp4", to.String())
}
