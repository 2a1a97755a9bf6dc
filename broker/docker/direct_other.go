//go:build !linux

package docker

import (
	"context"
	"errors"
	"net"
	"net/netip"
)

// Direct is false: the containers are in a virtual machine.
func (*network) Direct(context.Context, netip.Addr) bool { return false }

func (*network) Dial(context.Context, netip.AddrPort) (net.Conn, error) {
	return nil, errors.New("containers cannot be dialled directly from this system")
}
