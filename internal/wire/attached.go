package wire

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// An agent on a host that ackproof did not start has Hello, Renew, Apply, Measure and Undo, and these.
// It holds one fault at a time, so it ignores their IDs.
const (
	Attach Method[Service, Nothing]  = "attach"
	Look   Method[Nothing, HostView] = "look"
	Stop   Method[Stopping, int]     = "stop" // returns the PID that is gone
	// Heal undoes whatever any drill left on the node, and says what it did.
	Heal Method[Nothing, []string] = "heal"
	// Vote is the leader that a KRaft controller has last put on its disk.
	Vote Method[Nothing, Election] = "vote"
)

// Service is one Kafka process on such a host, and the shell commands that stop and start it.
type Service struct {
	ClusterID   string
	NodeID      int32
	Stop, Start string
}

// Label names the service's firewall table and its journal.
func (s Service) Label() string {
	digest := sha256.Sum256([]byte(s.ClusterID))
	return fmt.Sprintf("ackproof_%x_%d", digest[:4], s.NodeID)
}

// HostView is what the agent sees of its host.
type HostView struct {
	Servers []Process
	// Network tells the agent's network namespace from every other, on any machine.
	Network string
	// NoFirewall is why the agent cannot change the firewall, or empty.
	NoFirewall string
	// Left describes the rules and the journal of a fault that has not been undone.
	Left []string
}

// Process is a running Kafka process, as its own files identify it.
type Process struct {
	PID       int
	ClusterID string
	NodeID    int32
	Version   string // empty if its jar is not named as Apache's is
	Network   string
	// Main says that the end of this process would end the container, and the agent with it.
	Main bool
}

// Stopping ends Kafka until Undo.
type Stopping struct {
	Kill bool // with SIGKILL, not with the stop command
	// Rest is the least time that it must then stay down, as until its ZooKeeper session has expired.
	Rest time.Duration
}

// Election is a leader of the controller quorum.
type Election struct {
	Leader int32 `json:"leaderId"`
	Epoch  int32 `json:"leaderEpoch"`
}
