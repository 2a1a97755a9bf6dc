package wire

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// An attached agent, which runs on a host that ackproof did not start, has these methods beside Hello, Renew, Apply,
// Measure and Undo. It holds one fault at a time, so it ignores fault IDs.
const (
	// Attach names the Kafka process that later calls act on.
	Attach Method[Service, Nothing] = "attach"
	// Look lists the host's Kafka processes, and what earlier faults left there.
	Look Method[Nothing, HostView] = "look"
	// Stop stops Kafka until Undo, and returns the PID that it had.
	Stop Method[StopRequest, int] = "stop"
	// Heal undoes whatever any drill left on the node, and lists what it did.
	Heal Method[Nothing, []string] = "heal"
	// QuorumState returns the leader in a KRaft controller's quorum-state file.
	QuorumState Method[Nothing, Election] = "vote"
)

// Service is one Kafka process on an attached host, and the shell commands that stop and start it.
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
	// Network identifies the agent's network namespace among those of all machines.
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
	// Version is empty if the core jar is not named as Apache's is.
	Version string
	Network string
	// Main says that the end of this process would end the container, and the agent with it.
	Main bool
}

// StopRequest says how to stop Kafka.
type StopRequest struct {
	// Kill sends SIGKILL in place of running the stop command.
	Kill bool
	// MinDowntime is how long Kafka must then stay down, for example until its ZooKeeper session has expired.
	MinDowntime time.Duration `json:"Rest"`
}

// Election is a leader of the controller quorum.
type Election struct {
	Leader int32 `json:"leaderId"`
	Epoch  int32 `json:"leaderEpoch"`
}
