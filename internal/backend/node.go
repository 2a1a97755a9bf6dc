package backend

import (
	"context"
	"net/netip"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// Node is what a run and its faults need of one node.
type Node interface {
	Server
	Process
	Machine
}

// Server is the node as its clients see it.
type Server interface {
	// Answers says whether the node runs and answered the last request for its state.
	Answers() bool
	// Silence is how long ago the node last answered, or zero if it answers.
	Silence() time.Duration
	// Ping says why the node does not serve requests now.
	Ping(ctx context.Context) error
	// Request sends one request to this node and no other.
	Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error)
	// Offsets asks a broker about its own replica, whether or not it leads.
	Offsets(ctx context.Context, p history.Partition) (Offsets, error)
	// EpochEnd asks a partition's leader where a leader epoch ends in its log.
	EpochEnd(ctx context.Context, p history.Partition, epoch int32) (int64, error)
}

// Process controls Kafka's process on the node. Faults may overlap, so each change is counted.
type Process interface {
	// Running says whether the process exists, paused or not.
	Running() bool
	// Down ends the process and returns its exit code, or None if it was not running.
	// It stays down until every Down has had its Up, whatever Down returned.
	Down(ctx context.Context, how Ending) (int, error)
	// Up takes back one Down. It does not wait for Kafka to be ready.
	Up(ctx context.Context) error
	// Pause stops every thread of the process, until every Pause has had its resume.
	Pause(ctx context.Context) (resume func(context.Context) error, err error)
	// MayCrash says that the process may exit by itself, as it does when its disk fails, until done is called.
	MayCrash() (done func())
	// Threads counts the threads of the process.
	Threads(ctx context.Context) (wire.ProcessState, error)
	// Upgraded says whether the node is on the lab's next version.
	Upgraded() bool
	// SetUpgraded chooses the version and the settings that the node starts with next. Kafka must be down.
	SetUpgraded(ctx context.Context, upgraded bool) error
	// Version is the version that the node should run. It is an error if its process last logged another.
	Version() (string, error)
}

// Machine is the kernel and the disk under the process. The node's agent does the work.
type Machine interface {
	// Attached says that the machine is not a lab's. It may do other work, and may even run ackproof itself.
	Attached() bool
	// Ports are those that a firewall rule must name in order to affect Kafka alone.
	Ports() Ports
	// ApplyFault puts a fault in force until UndoFault, or until the agent's lease runs out.
	ApplyFault(ctx context.Context, fault wire.Fault) error
	// MeasureFault returns what the kernel has counted for a fault that is in force.
	MeasureFault(ctx context.Context, id int) (wire.Evidence, error)
	UndoFault(ctx context.Context, id int) error
	// Probe tries to connect from this node to an address.
	Probe(ctx context.Context, to netip.AddrPort) (wire.Echo, error)
	// Disk acts on one or all of the node's disks, and reports their state afterwards.
	Disk(ctx context.Context, request wire.DiskRequest) (wire.DiskReport, error)
	// ReplaceLogDir makes a log directory, or with zero each, look newly formatted, as after swapping its disk.
	// Kafka must be down.
	ReplaceLogDir(ctx context.Context, logDir int) error
}

// Ports are the TCP ports of a node's Kafka traffic.
type Ports struct {
	// Client lists those on which the workload's clients reach the broker, the main one first.
	Client []uint16
	// Listening and Peers list those that the node listens on, and those that it connects to.
	// Both are empty in a lab, where all of a node's traffic is Kafka's.
	Listening, Peers []uint16
}

// Isolation returns the rules that cut a node off from all other nodes and from its clients. On an attached host they
// name Kafka's ports alone, since its other work and the agent connection must go on.
func (p Ports) Isolation() []wire.Rule {
	return []wire.Rule{{Action: wire.Drop, Ports: p.Listening}, {Action: wire.Drop, Ports: p.Peers, Outbound: true}}
}

// Offsets are the bounds of one replica's log.
type Offsets struct {
	LogStart, HighWatermark, LogEnd int64
}

// Ending is a way to end Kafka's process.
type Ending string

// Terminate turns into Kill after a minute, as under an init system.
const (
	Kill      Ending = "KILL"
	Terminate Ending = "TERM"
)
