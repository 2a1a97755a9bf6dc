package broker

import (
	"context"
	"fmt"
	"net/netip"

	"github.com/ackproof/ackproof/internal/wire"
)

// machine is a container or a set of namespaces in a lab, with an agent as its first process.
type machine struct {
	name    string
	ownDisk bool
	logDirs int
	// maskSecrets is applied to each line that a process prints. It may be nil.
	maskSecrets func(line string) string

	// These are set by create.
	address netip.Addr
	agent   *wire.Client
	dir     string
}

// create starts the machine's agent, joins it to the network, and keeps its lease until the environment closes.
func (e *environment) create(ctx context.Context, m *machine) error {
	stdio, address, err := e.network.AddNode(ctx, m.name, m.ownDisk)
	if err != nil {
		return err
	}
	if m.agent, err = wire.NewClient(stdio); err != nil {
		return err
	}
	greeting, err := m.agent.Greet(ctx)
	if err != nil {
		if streams, ok := stdio.(*wire.Stdio); ok && streams.Stderr.String() != "" {
			return fmt.Errorf("the agent did not start: %s", streams.Stderr.String())
		}
		return err
	}
	m.dir = greeting.Dir
	e.leases.Go(func() {
		err := m.agent.KeepLease(e.open)
		if e.open.Err() == nil {
			e.fail(fmt.Errorf("%s's agent is gone, and with it the node and its faults: %w", m.name, err))
		}
	})
	m.address, err = wire.Join.Call(ctx, m.agent, wire.JoinRequest{
		Hostname: m.name, Address: address, LogDirs: m.logDirs, SharedFolder: e.sharedFolder,
	})
	if err != nil {
		return err
	}
	if !m.ownDisk {
		return nil
	}
	if _, err := wire.Disk.Call(ctx, m.agent, wire.DiskRequest{Op: wire.Mount}); err != nil {
		return fmt.Errorf("%w: %w", ErrNoDisks, err)
	}
	return nil
}

// write writes files in the machine's folder, and syncs its disk.
func (m *machine) write(ctx context.Context, files ...wire.File) error {
	_, err := wire.Write.Call(ctx, m.agent, files)
	return err
}

// release asks the agent to undo everything, which it would also do at the end of its input.
func (m *machine) release(ctx context.Context) {
	if m.agent != nil {
		_, _ = wire.Release.Call(ctx, m.agent, wire.Nothing{})
		_ = m.agent.Close()
	}
}
