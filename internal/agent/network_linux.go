package agent

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"

	"github.com/vishvananda/netlink"
	"golang.org/x/sys/unix"

	"github.com/ackproof/ackproof/internal/wire"
	"github.com/ackproof/ackproof/nemesis/kernel"
)

// join leaves the node with one address and no default route: a second path would bypass a partition.
func join(in wire.Joining) (address netip.Addr, err error) {
	if in.Address.IsValid() {
		if err := configure(in); err != nil {
			return address, err
		}
	}
	addresses, err := netlink.AddrList(nil, netlink.FAMILY_V4)
	if err != nil {
		return address, err
	}
	for _, assigned := range addresses {
		switch {
		case assigned.IP.IsLoopback():
		case assigned.Label != kernel.Device:
			return address, fmt.Errorf("the node has a second network on %s, which faults would not cut; "+
				"give the engine its default bridge network", assigned.Label)
		default:
			address, _ = netip.AddrFromSlice(assigned.IP.To4())
		}
	}
	if !address.IsValid() {
		return address, errors.New("the node has no address")
	}
	routes, err := netlink.RouteList(nil, netlink.FAMILY_ALL)
	for _, route := range routes {
		if route.Gw != nil {
			err = errors.Join(err, netlink.RouteDel(&route))
		}
	}
	return address, err
}

func configure(in wire.Joining) error {
	loopback, err := netlink.LinkByName("lo")
	if err != nil {
		return err
	}
	device, err := netlink.LinkByName(kernel.Device)
	if err != nil {
		return err
	}
	address, err := netlink.ParseAddr(in.Address.String())
	if err != nil {
		return err
	}
	return errors.Join(unix.Sethostname([]byte(in.Hostname)),
		netlink.LinkSetUp(loopback), netlink.AddrAdd(device, address), netlink.LinkSetUp(device))
}

// dial connects on the harness's behalf. The node's routes reach nothing but the lab.
func dial(to netip.AddrPort) (bool, func(net.Conn), error) {
	conn, err := net.DialTimeout("tcp", to.String(), 10*time.Second)
	if err != nil {
		return false, nil, err
	}
	return true, func(stream net.Conn) { wire.Splice(stream, conn) }, nil
}

func probe(to netip.AddrPort) (wire.Echo, error) {
	conn, err := net.DialTimeout("tcp", to.String(), 500*time.Millisecond)
	if err == nil {
		conn.Close()
	}
	return wire.Echo{Answered: err == nil || errors.Is(err, unix.ECONNREFUSED), Accepted: err == nil}, nil
}
