package fake

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

// node logs each action with its own name: "kill", "stop", "up", "pause", "resume", "apply", "undo", "upgrade",
// "roll-back", "replace-disk", and the name of each wire.DiskOp. Its fields are guarded by the cluster's mutex.
type node struct {
	history.Node
	cluster *Cluster

	downs, pauses int
	// survived is set while the process runs on after a kill or a stop that failed.
	survived bool
	silent   bool
	upgraded bool
	faults   map[int]wire.Fault
	logBytes int64
	// diskFailure is the operation that has failed the disk, or empty.
	diskFailure wire.DiskOp

	reachable  bool
	lastAnswer time.Time
}

// Faults lists the kernel faults that are in force on a node.
func (c *Cluster) Faults(id int32) []wire.Fault {
	c.mu.Lock()
	defer c.mu.Unlock()
	var faults []wire.Fault
	for _, fault := range c.node(id).faults {
		faults = append(faults, fault)
	}
	return faults
}

// blocks says whether a rule in force on the node stops every packet that it matches, and is one that matters.
func (n *node) blocks(matters func(wire.Rule) bool) bool {
	for _, fault := range n.faults {
		for _, rule := range fault.Rules {
			if rule.Action != wire.Queue && rule.Percent == 0 && matters(rule) {
				return true
			}
		}
	}
	return false
}

func (n *node) serving() bool { return n.downs == 0 && n.pauses == 0 && !n.silent }

// connected says that the node serves, and is not cut off from all the others.
func (n *node) connected() bool {
	return n.serving() && !n.blocks(func(rule wire.Rule) bool {
		fromAll := rule.Peers == nil || len(rule.Peers) == len(n.cluster.nodes)-1
		return fromAll && (rule.Ports == nil || slices.Contains(rule.Ports, broker.ControllerPort))
	})
}

func (n *node) updateReachable() {
	reachable := n.serving() && !n.blocks(func(rule wire.Rule) bool {
		return rule.Peers == nil && (rule.Ports == nil || slices.Contains(rule.Ports, broker.ClientPort))
	})
	if reachable != n.reachable {
		n.reachable, n.lastAnswer = reachable, time.Now()
		n.recordReachable()
	}
}

func (n *node) recordReachable() {
	if n.reachable {
		n.record(history.Reachable)
	} else {
		n.record(history.Unreachable)
	}
}

func (n *node) record(status history.NodeStatus) {
	n.cluster.journal.Event(history.Event{Node: &history.NodeState{ID: n.ID, Status: status}})
}

// lock locks the cluster, and returns the function that unlocks it.
func (n *node) lock() (unlock func()) {
	n.cluster.mu.Lock()
	return n.cluster.mu.Unlock
}

func (n *node) Answers() bool {
	defer n.lock()()
	return n.reachable
}

func (n *node) Silence() time.Duration {
	defer n.lock()()
	if n.reachable {
		return 0
	}
	return time.Since(n.lastAnswer)
}

func (n *node) Ping(context.Context) error {
	if !n.Answers() {
		return errors.New("it does not answer")
	}
	return nil
}

func (n *node) Request(_ context.Context, request kmsg.Request) (kmsg.Response, error) {
	if n.cluster.OnRequest == nil {
		return nil, errNoProtocol
	}
	return n.cluster.OnRequest(n.ID, request)
}

// Offsets gives the same log for every replica, all of it below the high watermark.
func (n *node) Offsets(ctx context.Context, key history.Partition) (backend.Offsets, error) {
	end, err := n.EpochEnd(ctx, key, 0)
	return backend.Offsets{HighWatermark: end, LogEnd: end}, err
}

func (n *node) EpochEnd(ctx context.Context, key history.Partition, _ int32) (int64, error) {
	if err := n.Ping(ctx); err != nil {
		return history.None, err
	}
	defer n.lock()()
	return int64(len(n.cluster.partitions[key].records)), nil
}

func (n *node) Running() bool {
	defer n.lock()()
	return n.downs == 0 || n.survived
}

func (n *node) Down(_ context.Context, how backend.Ending) (int, error) {
	action, code := "stop", 143
	if how == backend.Kill {
		action, code = "kill", 137
	}
	if n.Attached() {
		code = broker.ExitUnseen
	}
	err := n.cluster.do(action, n.Name)
	n.cluster.change(func() {
		if n.downs > 0 {
			code = history.None
		}
		n.survived = err != nil && n.downs == 0
		n.downs++
		n.pauses = 0
		n.record(history.Exited)
	})
	return code, err
}

func (n *node) Up(context.Context) error {
	return n.cluster.act(func() {
		n.survived = false
		n.downs--
		if n.downs == 0 {
			n.record(history.Started)
		}
	}, "up", n.Name)
}

func (n *node) Pause(context.Context) (func(context.Context) error, error) {
	if !n.Running() {
		return nil, broker.ErrNotRunning
	}
	resume := func(context.Context) error {
		return n.cluster.act(func() { n.pauses = max(0, n.pauses-1) }, "resume", n.Name)
	}
	return resume, n.cluster.act(func() { n.pauses++ }, "pause", n.Name)
}

func (n *node) MayCrash() (done func()) { return func() {} }

func (n *node) Threads(context.Context) (wire.ProcessState, error) {
	const threads = 40
	defer n.lock()()
	switch {
	case n.downs > 0:
		return wire.ProcessState{}, broker.ErrNotRunning
	case n.pauses > 0:
		return wire.ProcessState{Threads: threads, Stopped: threads}, nil
	default:
		return wire.ProcessState{Threads: threads}, nil
	}
}

func (n *node) Upgraded() bool {
	defer n.lock()()
	return n.upgraded
}

func (n *node) SetUpgraded(_ context.Context, upgraded bool) error {
	action := "roll-back"
	if upgraded {
		action = "upgrade"
	}
	return n.cluster.act(func() { n.upgraded = upgraded }, action, n.Name)
}

func (n *node) Version() (string, error) {
	if n.Upgraded() {
		return n.cluster.lab.next, nil
	}
	return n.cluster.lab.version, nil
}

func (n *node) Attached() bool { return n.cluster.spec.Existing != nil }

func (n *node) Ports() backend.Ports {
	if !n.Attached() {
		return backend.Ports{Client: []uint16{broker.ClientPort, broker.LoopbackPort}}
	}
	all := []uint16{broker.ClientPort, broker.ReplicationPort, broker.ControllerPort}
	return backend.Ports{Client: all[:1], Listening: all, Peers: all}
}

func (n *node) ApplyFault(_ context.Context, fault wire.Fault) error {
	return n.cluster.act(func() { n.faults[fault.ID] = fault }, "apply", n.Name)
}

func (n *node) UndoFault(_ context.Context, id int) error {
	return n.cluster.act(func() { delete(n.faults, id) }, "undo", n.Name)
}

func (n *node) MeasureFault(_ context.Context, id int) (wire.Evidence, error) {
	defer n.lock()()
	fault, inForce := n.faults[id]
	switch {
	case !inForce:
		return wire.Evidence{}, errors.New("no such fault is in force")
	case n.cluster.FaultsShowNothing:
		return wire.Evidence{}, nil
	case fault.Fill:
		return wire.Evidence{WriteError: "no space left on device"}, nil
	case fault.Stall != nil:
		return wire.Evidence{Held: max(time.Second, fault.Stall.For), Stalls: 1}, nil
	default:
		return wire.Evidence{Packets: 100, Held: fault.Delay}, nil
	}
}

func (n *node) Probe(context.Context, netip.AddrPort) (wire.Echo, error) {
	defer n.lock()()
	open := !n.blocks(func(wire.Rule) bool { return true })
	return wire.Echo{Answered: open, Accepted: open}, nil
}

func (n *node) Disk(_ context.Context, request wire.DiskRequest) (wire.DiskReport, error) {
	op := request.Op
	var report wire.DiskReport
	err := n.cluster.act(func() {
		switch op {
		case wire.PowerOff, wire.Break:
			n.diskFailure = op
		case wire.Remount:
			report.CanaryLost = n.diskFailure == wire.PowerOff
			n.diskFailure = ""
		case wire.Wipe:
			n.logBytes = 0
		}
		report.LogBytes = n.logBytes
		if n.diskFailure != "" {
			report.WriteError = "input/output error"
		}
	}, string(op), n.Name)
	return report, err
}

func (n *node) ReplaceLogDir(context.Context, int) error { return n.cluster.do("replace-disk", n.Name) }
