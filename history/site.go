package history

import "time"

// TopicID names a topic in one of a history's clusters.
type TopicID struct {
	Cluster string `json:"cluster"`
	Topic   string `json:"topic"`
}

// Holds says whether the partition is one of the topic's.
func (t TopicID) Holds(p Partition) bool { return p.Cluster == t.Cluster && p.Topic == t.Topic }

// Source is the topic that a mirror copies to another, partition by partition.
type Source struct {
	TopicID
	// ExactlyOnce says that the mirror promises to copy each record once.
	ExactlyOnce bool `json:"exactly_once,omitempty"`
}

// Standby is the second cluster of a site drill.
type Standby struct {
	ClusterID string `json:"cluster_id,omitempty"`
	Kafka     string `json:"kafka,omitempty"`
	// Mirror says in words what copies the records to it.
	Mirror string `json:"mirror,omitempty"`
}

// Failover is one move of a site drill's clients from one cluster to the other.
type Failover struct {
	// These are its budgets.
	RecoveryPoint  time.Duration `json:"recovery_point_budget"`
	RecoveryTime   time.Duration `json:"recovery_time_budget"`
	ConsumerResume time.Duration `json:"consumer_resume_budget"`

	// The clients left the topic From, whose copy is Mirrored, and went on to write to To.
	From     TopicID `json:"from,omitzero"`
	Mirrored TopicID `json:"mirrored,omitzero"`
	To       TopicID `json:"to,omitzero"`
	Group    string  `json:"group,omitempty"`

	// Synced says that the mirror had committed the group's translated offsets. Otherwise the drill took them from the
	// mirror's checkpoints.
	Synced bool `json:"synced,omitempty"`
	// Loss is empty if the clients waited for the mirror to catch up.
	Loss Loss `json:"loss,omitempty"`
	// The mirror had caught up with a steady load at Began, and the first cluster stopped serving at Stopped.
	// The clients started on the other at Moved, and were seen to work at Ended. Each is zero if it was not reached.
	Began   time.Duration `json:"began,omitempty"`
	Stopped time.Duration `json:"stopped,omitempty"`
	Moved   time.Duration `json:"moved,omitempty"`
	Ended   time.Duration `json:"ended,omitempty"`
}

// Loss is how a site was lost.
type Loss string

const (
	// RealLoss means that the cluster stopped answering, and the mirror could copy nothing more from it.
	RealLoss Loss = "real"
	// SimulatedLoss means that only the drill's clients stopped. What the mirror copied later counts as lost.
	SimulatedLoss Loss = "simulated"
)
