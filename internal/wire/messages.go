// Package wire is the line between the harness and the agent on a node: its messages, client and server.
package wire

import (
	"net/netip"
	"time"
)

// Protocol changes whenever a message does. The handshake refuses an agent of another version.
const Protocol = 1

// The harness renews every renewEvery. After LeaseTerm of silence the agent undoes everything and exits.
const (
	renewEvery = time.Second
	LeaseTerm  = 15 * time.Second
)

// The agent's methods. Spawn and Dial go on as streams after their reply.
const (
	Hello   Method[Nothing, Greeting]     = "hello"
	Join    Method[Joining, netip.Addr]   = "join"
	Renew   Method[Nothing, Nothing]      = "renew"
	Release Method[Nothing, Nothing]      = "release"
	Write   Method[[]File, Nothing]       = "write"
	Read    Method[string, []File]        = "read"
	Find    Method[Nothing, Installation] = "find"
	Spawn   Method[[]string, int]         = "spawn"
	Signal  Method[Signalling, Nothing]   = "signal"
	Inspect Method[int, ProcessState]     = "inspect"
	Dial    Method[netip.AddrPort, bool]  = "dial"
	Probe   Method[netip.AddrPort, Echo]  = "probe"
	Disk    Method[DiskOp, DiskReport]    = "disk"
	Apply   Method[Fault, Nothing]        = "apply"
	Measure Method[int, Evidence]         = "measure"
	Undo    Method[int, Nothing]          = "undo"
)

// DataDir is where Kafka keeps its logs, relative to the node's folder. Its parent is the disk under test.
const DataDir = "disk/data"

// HostsFile lists the addresses of the lab's nodes, relative to the node's folder. It is the node's /etc/hosts too.
const HostsFile = "hosts"

// Nothing is the request or reply of a method that has none.
type Nothing struct{}

// Greeting is the agent's side of the handshake.
type Greeting struct {
	Protocol int
	Dir      string // the node's folder, to which every path in a message is relative
}

// Joining puts a node on the lab's network and takes it off every other.
type Joining struct {
	Hostname string
	Address  netip.Prefix // zero where a container engine has already assigned one
}

// File is a file in the node's folder.
type File struct {
	Path string
	Data []byte
}

// Installation is the Java and Kafka found in an image.
type Installation struct {
	Java string
	Jars []string
}

// Output is a line that a spawned process printed or, last of all, its exit.
type Output struct {
	Line   string `json:",omitempty"`
	Exited bool   `json:",omitempty"`
	Code   int    `json:",omitempty"` // 128 plus the number of the signal, if one ended it
}

// Signalling sends KILL, TERM, STOP or CONT to a spawned process. KILL returns when the process is gone.
type Signalling struct {
	PID    int
	Signal string
}

// ProcessState counts a spawned process's threads.
type ProcessState struct {
	Threads, Stopped, Blocked int
}

// Echo is the fate of an attempt to connect to another node. A refusal is an answer too.
type Echo struct {
	Answered, Accepted bool
}

// DiskOp is a change to the disk that leaves nothing to undo.
type DiskOp string

// All but Wipe and Try need a disk of the node's own, which Mount makes.
const (
	Mount    DiskOp = "mount"
	Try      DiskOp = "try"       // change nothing
	PowerOff DiskOp = "power-off" // fail all I/O, and forget whatever was not synced
	Break    DiskOp = "break"     // sync, then fail all I/O
	Remount  DiskOp = "remount"   // bring the disk back after either
	Wipe     DiskOp = "wipe"      // delete Kafka's data, but not its identity
)

// DiskReport is the disk after a DiskOp.
type DiskReport struct {
	LogBytes   int64  // in Kafka's segment files
	WriteError string // from a trial write; empty if it worked
	CanaryLost bool   // after Remount: a file written just before the power went is not whole
}

// Fault is a leased change to the node's kernel. Exactly one of Rules, Rate, Stall and Fill is set.
type Fault struct {
	ID    int
	Rules []Rule
	// Delay holds, for Delay plus up to Jitter, the packets that a Queue rule matches.
	Delay, Jitter time.Duration
	Rate          uint64 // bytes a second that the node may send
	Stall         *Stall
	Fill          bool
}

// Rule matches TCP packets from or to other nodes. A lab node always reaches itself.
type Rule struct {
	Outbound bool
	Peers    []netip.Addr // any, if empty
	Ports    []uint16     // destination ports; any, if empty
	Percent  int          // the share of matching packets that it acts on; all, if zero
	Action   Action
	Loopback bool // it matches the host's own packets too
}

// Action is what a Rule does to a packet.
type Action string

// The actions of rules.
const (
	Drop   Action = "drop"
	Reject Action = "reject"
	Queue  Action = "queue"
)

// Stall freezes the disk: for good if For is zero, else for For in every Every.
type Stall struct {
	For, Every time.Duration
}

// Evidence is what the kernel counted while a Fault was in force.
type Evidence struct {
	Packets    uint64        // dropped, rejected, delayed or throttled
	Held       time.Duration // the longest that a delayed packet or a trial write waited
	Stalls     int
	WriteError string
}
