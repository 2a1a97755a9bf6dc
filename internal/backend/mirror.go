package backend

import (
	"context"
	"net/netip"
)

// Mirror is a lab's MirrorMaker 2, on a machine of its own.
type Mirror interface {
	// Start runs it with these settings, and with the lab's own for connecting to each cluster.
	// With nil it takes the settings that it had last.
	Start(ctx context.Context, settings map[string]string) error
	// Kill returns once the process is gone.
	Kill(ctx context.Context) error
	// Address is that of its machine.
	Address() netip.Addr
	// Reach says why its machine cannot connect to an address.
	Reach(ctx context.Context, to netip.AddrPort) error
}
