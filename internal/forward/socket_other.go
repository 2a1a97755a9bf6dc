//go:build !linux

package forward

import (
	"io"
	"net"
	"net/netip"
)

func listen(address string) (*net.TCPListener, error) {
	parsed, err := netip.ParseAddrPort(address)
	if err != nil {
		return nil, err
	}
	return net.ListenTCP("tcp4", net.TCPAddrFromAddrPort(parsed))
}

// reserve does nothing, because here a bound socket that does not listen would not refuse connections.
func reserve(*net.TCPListener) (io.Closer, error) { return io.NopCloser(nil), nil }

// ignoreNewConnections does nothing without socket filters. A connection is accepted, and then stays silent.
func ignoreNewConnections(*net.TCPListener, bool) error { return nil }
