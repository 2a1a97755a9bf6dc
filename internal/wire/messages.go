// Package wire is the protocol between the harness and the agent on a node: its messages, client and server.
package wire

import (
	"net/netip"
	"strconv"
	"time"
)

// Protocol changes whenever a message does. The handshake refuses an agent of another version.
const Protocol = 2

// The harness renews every renewEvery. After LeaseTerm of silence the agent undoes everything and exits.
const (
	renewEvery = time.Second
	LeaseTerm  = 15 * time.Second
)

// The agent's methods. Spawn and Dial go on as streams after their reply.
const (
	Hello     Method[Nothing, Greeting]       = "hello"
	Join      Method[JoinRequest, netip.Addr] = "join"
	Renew     Method[Nothing, Nothing]        = "renew"
	Release   Method[Nothing, Nothing]        = "release"
	Write     Method[[]File, Nothing]         = "write"
	Read      Method[string, []File]          = "read"
	FindKafka Method[Nothing, Installation]   = "find"
	Spawn     Method[[]string, int]           = "spawn"
	Signal    Method[SignalRequest, Nothing]  = "signal"
	Inspect   Method[int, ProcessState]       = "inspect"
	Dial      Method[netip.AddrPort, bool]    = "dial"
	Probe     Method[netip.AddrPort, Echo]    = "probe"
	Disk      Method[DiskRequest, DiskReport] = "disk"
	Apply     Method[Fault, Nothing]          = "apply"
	Measure   Method[int, Evidence]           = "measure"
	Undo      Method[int, Nothing]            = "undo"
)

// DataDir is where Kafka keeps its logs, relative to the node's folder. Its parent is the disk under test.
const DataDir = "disk/data"

// LogDirFolder is the folder that holds the DataDir of a broker's log directory, relative to the node's folder.
// Log directories count from 1.
func LogDirFolder(number int) string {
	if number == 1 {
		return "."
	}
	return "log-dir-" + strconv.Itoa(number)
}

// HostsFile lists the addresses of the lab's nodes, relative to the node's folder. It is the node's /etc/hosts too.
const HostsFile = "hosts"

// Nothing is the request or reply of a method that has none.
type Nothing struct{}

// Greeting is the agent's side of the handshake.
type Greeting struct {
	Protocol int
	// Dir is the node's folder, to which every path in a message is relative.
	Dir string
}

// JoinRequest puts a node on the lab's network and takes it off every other.
type JoinRequest struct {
	Hostname string
	// Address is zero where a container engine has already assigned one.
	Address netip.Prefix
	// LogDirs is how many log directories the node has.
	LogDirs int
	// SharedFolder is the absolute path of a folder that all nodes see, or empty.
	SharedFolder string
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
	// Code is 128 plus the number of the signal if a signal ended the process.
	Code int `json:",omitempty"`
}

// SignalRequest sends KILL, TERM, STOP or CONT to a spawned process. KILL returns when the process is gone.
type SignalRequest struct {
	PID    int
	Signal string
}

// ProcessState counts a spawned process's threads: all, those stopped by a signal, and those blocked on I/O.
type ProcessState struct {
	Threads, Stopped, Blocked int
}

// Echo is the result of an attempt to connect to another node. A refused connection is answered but not accepted.
type Echo struct {
	Answered, Accepted bool
}

// DiskRequest is a DiskOp on the disk of one log directory or, with zero, on those of all.
type DiskRequest struct {
	Op     DiskOp
	LogDir int
}

// DiskOp is a change to the disk that leaves nothing to undo.
type DiskOp string

// All but Wipe and Try need a disk of the node's own.
const (
	// Mount gives the node a disk of its own.
	Mount DiskOp = "mount"
	// Try changes nothing, and only reports on the disk.
	Try DiskOp = "try"
	// PowerOff fails all I/O, and loses whatever was not synced.
	PowerOff DiskOp = "power-off"
	// Break syncs the disk and then fails all I/O.
	Break DiskOp = "break"
	// Remount brings the disk back after PowerOff or Break.
	Remount DiskOp = "remount"
	// Wipe deletes Kafka's data, but keeps the node's identity.
	Wipe DiskOp = "wipe"
)

// DiskReport is the disk after a DiskOp.
type DiskReport struct {
	// LogBytes is the size of Kafka's segment files.
	LogBytes int64
	// WriteError is why a test write failed, or empty if it worked.
	WriteError string
	// CanaryLost is set by Remount if a file written just before PowerOff did not survive whole.
	CanaryLost bool
}

// Fault is a leased change to the node's kernel. Exactly one of Rules, Rate, Stall, Fill and RemoteStore is set.
type Fault struct {
	ID    int
	Rules []Rule
	// Delay holds, for Delay plus up to Jitter, the packets that a Queue rule matches.
	Delay, Jitter time.Duration
	// Rate is how many bytes a second the node may send.
	Rate  uint64
	Stall *Stall
	Fill  bool
	// LogDir is the log directory whose disk is stalled or filled. Zero stands for all.
	LogDir      int
	RemoteStore *RemoteStore
}

// RemoteStore makes every attempt to open a file in the shared folder wait or, with Fail, fail.
type RemoteStore struct {
	// Folder is filled in by the agent.
	Folder string
	Fail   bool
}

// Rule matches TCP packets from or to other nodes. A lab node always reaches itself.
type Rule struct {
	Outbound bool
	// Peers are the addresses at the other end. Empty means any.
	Peers []netip.Addr
	// Ports are destination ports. Empty means any.
	Ports []uint16
	// Percent is the share of matching packets that the rule acts on. Zero means all.
	Percent int
	Action  Action
	// Loopback makes the rule match the host's packets to itself too.
	Loopback bool
}

// Action is what a Rule does to a packet.
type Action string

// A rule drops a packet, answers it with a TCP reset, or queues it for the fault's Delay.
const (
	Drop   Action = "drop"
	Reject Action = "reject"
	Queue  Action = "queue"
)

// Stall freezes the disk for the time For in each period Every. If For is zero, it stays frozen until Undo.
type Stall struct {
	For, Every time.Duration
}

// Evidence is what the kernel counted while a Fault was in force.
type Evidence struct {
	// Packets counts those that were dropped, rejected, delayed or throttled.
	Packets uint64
	// Held is the longest that a delayed packet or a test write waited.
	Held       time.Duration
	Stalls     int
	WriteError string
	// Opens counts the attempts to open a file of the remote store.
	Opens uint64
}
