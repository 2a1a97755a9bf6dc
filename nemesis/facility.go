package nemesis

import (
	"context"
	"errors"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/wire"
)

// Facility is something that faults need of the nodes, mostly of their kernel.
type Facility struct {
	Name string
	// Fix says how to get it.
	Fix       string
	onNetwork bool
	// testFault is a fault that uses the facility, and is harmless even on a node that runs Kafka.
	testFault wire.Fault
}

var (
	firewall = &Facility{
		Name:      "nftables",
		onNetwork: true,
		Fix:       "load the kernel modules nf_tables and nft_reject_ipv4 where the nodes run",
		testFault: wire.Fault{Rules: []wire.Rule{onUnusedPort(wire.Drop), onUnusedPort(wire.Reject)}},
	}
	packetQueue = &Facility{
		Name:      "NFQUEUE",
		onNetwork: true,
		Fix:       "load the kernel modules nfnetlink_queue, nft_compat and xt_NFQUEUE where the nodes run",
		testFault: wire.Fault{Delay: time.Millisecond, Rules: []wire.Rule{onUnusedPort(wire.Queue)}},
	}
	trafficShaper = &Facility{
		Name:      "tbf",
		onNetwork: true,
		Fix:       "load the kernel module sch_tbf where the nodes run",
		testFault: wire.Fault{Rate: 1 << 30},
	}

	// Disks is the facility that broker.Spec.Disks gives.
	Disks = &Facility{
		Name:      "loop devices",
		Fix:       "load the kernel modules loop and ext4 where the nodes run; a rootless engine cannot mount disks",
		testFault: wire.Fault{Stall: &wire.Stall{}},
	}
	// Byteman is the facility that broker.Spec.Failpoints gives.
	Byteman = &Facility{Name: "Byteman", Fix: "install Maven, through which Byteman is fetched"}
)

// OnNetwork says whether the facility acts on packets. Any other comes with the cluster, or not at all.
func (f *Facility) OnNetwork() bool { return f != nil && f.onNetwork }

func onUnusedPort(action wire.Action) wire.Rule {
	const discardPort = 9
	return wire.Rule{Ports: []uint16{discardPort}, Percent: 50, Action: action}
}

// Try uses the facility on the node for a moment.
func (f *Facility) Try(ctx context.Context, n *broker.Node) error {
	test := newLease(nodeFaults{n: f.testFault})
	err := test.apply(ctx)
	return errors.Join(err, test.undo(ctx))
}

// TryPowerLoss cuts the power of a node that has a disk of its own and runs no Kafka.
func TryPowerLoss(ctx context.Context, n *broker.Node) error {
	if _, err := n.Disk(ctx, wire.DiskRequest{Op: wire.PowerOff}); err != nil {
		return err
	}
	_, err := powerOn(ctx, n)
	return err
}
