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

// joinNetwork leaves the node with one address and no default route, because a second path would bypass a partition.
func joinNetwork(in wire.JoinRequest) (netip.Addr, error) {
	if in.Address.IsValid() {
		if err := configureDevice(in); err != nil {
			return netip.Addr{}, err
		}
	}
	address, err := onlyAddress()
	if err != nil {
		return address, err
	}
	return address, deleteGatewayRoutes()
}

func onlyAddress() (address netip.Addr, err error) {
	addresses, err := netlink.AddrList(nil, netlink.FAMILY_V4)
	if err != nil {
		return address, err
	}
	for _, assigned := range addresses {
		if assigned.IP.IsLoopback() {
			continue
		}
		if assigned.Label != kernel.Device {
			return address, fmt.Errorf("the node has a second network on %s, which faults would not cut; "+
				"give the engine its default bridge network", assigned.Label)
		}
		address, _ = netip.AddrFromSlice(assigned.IP.To4())
	}
	if !address.IsValid() {
		return address, errors.New("the node has no address")
	}
	return address, nil
}

func deleteGatewayRoutes() error {
	routes, err := netlink.RouteList(nil, netlink.FAMILY_ALL)
	for _, route := range routes {
		if route.Gw != nil {
			err = errors.Join(err, netlink.RouteDel(&route))
		}
	}
	return err
}

func configureDevice(in wire.JoinRequest) error {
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
