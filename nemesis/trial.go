package nemesis

import (
	"context"
	"errors"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/wire"
)

// Facility is something that faults need of the nodes' kernel.
type Facility struct {
	Name string
	// Fix says how to get it.
	Fix   string
	trial wire.Fault
}

func unusedPort(action wire.Action) []wire.Rule {
	return []wire.Rule{{Ports: []uint16{9}, Percent: 50, Action: action}}
}

// The trials are harmless, even on a node that runs Kafka.
var (
	firewall = &Facility{"nftables", "load the kernel modules nf_tables and nft_reject_ipv4 where the nodes run",
		wire.Fault{Rules: append(unusedPort(wire.Drop), unusedPort(wire.Reject)...)}}
	packetQueue = &Facility{"NFQUEUE", "load the kernel modules nfnetlink_queue, nft_compat and xt_NFQUEUE where the nodes run",
		wire.Fault{Delay: time.Millisecond, Rules: unusedPort(wire.Queue)}}
	shaper = &Facility{"tbf", "load the kernel module sch_tbf where the nodes run", wire.Fault{Rate: 1 << 30}}

	// Disks is the facility that broker.Spec.Disks gives.
	Disks = &Facility{"loop devices", "load the kernel modules loop and ext4 where the nodes run; a rootless engine cannot mount disks",
		wire.Fault{Stall: &wire.Stall{}}}
)

// Try uses the facility on the node for a moment.
func (f *Facility) Try(ctx context.Context, n *broker.Node) error {
	trial, err := (&Env{id: int(lastID.Add(1))}).lease(ctx, sameOn([]*broker.Node{n}, f.trial))
	return errors.Join(err, trial.undo(ctx))
}

// TryPowerLoss cuts the power of a node that has a disk of its own and runs no Kafka.
func TryPowerLoss(ctx context.Context, n *broker.Node) error {
	if _, err := n.Disk(ctx, wire.PowerOff); err != nil {
		return err
	}
	_, err := powerOn(ctx, n)
	return err
}
