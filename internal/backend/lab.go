package backend

import (
	"context"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/failpoint"
)

// Lab is what only a lab's cluster can do. A method that returns a sentence says what it saw.
// Each needs a cluster whose spec has the feature that it is about.
type Lab interface {
	// ProveSecurity shows that the brokers turn away what they should. It says nothing of a lab without security.
	ProveSecurity(ctx context.Context) (string, error)
	// RotateCertificates has a running broker load new certificates.
	RotateCertificates(ctx context.Context, broker int32) (string, error)
	// ExpireCertificate has a running broker load a certificate for replication, and returns when that has expired.
	ExpireCertificate(ctx context.Context, broker int32) (string, error)
	// RenewCertificates writes the certificates that a node starts with next.
	RenewCertificates(ctx context.Context, node int32) error
	// RotatePassword changes the workload's SCRAM password, on the brokers and then in the clients.
	RotatePassword(ctx context.Context) (string, error)

	// LogDirs describes a broker's log directories, in the order of its settings.
	LogDirs(ctx context.Context, broker int32) ([]LogDir, error)
	// MoveReplica asks a broker to move its replica to a log directory, counted from 1. It does not wait for the move.
	MoveReplica(ctx context.Context, broker int32, p history.Partition, logDir int) error

	// Offloaded returns the offsets of a partition that its leader has only in the remote store: from start, below end.
	Offloaded(ctx context.Context, p history.Partition) (start, end int64, err error)

	// Arm puts a rule in force on a node, running or not, and gives it its ID. Disarm it even if there is an error.
	Arm(ctx context.Context, node int32, rule failpoint.Rule) (Failpoint, error)

	// Phase is how far a node has come in a migration from ZooKeeper.
	Phase(node int32) Phase
	// SetPhase chooses what a node starts as next, or that it does not run. Kafka must be down.
	SetPhase(ctx context.Context, node int32, phase Phase) error
	// MetadataMigrated says whether a KRaft controller has copied ZooKeeper's metadata.
	MetadataMigrated() bool
	// ReturnControlToZooKeeper removes what the KRaft controllers, which must be down, left in ZooKeeper.
	ReturnControlToZooKeeper(ctx context.Context) error
	// AddMetadata creates a topic with a setting, a quota and, with ACLs, an ACL, each with that name.
	AddMetadata(ctx context.Context, name string) error
	// Metadata lists the dynamic settings, quotas, SCRAM users and ACLs that a broker knows, one on each line.
	Metadata(ctx context.Context, broker int32) ([]string, error)
}

// Failpoint is a rule that is armed on one node.
type Failpoint interface {
	Fired() bool
	// Disarm also starts Kafka again, if the rule has ended it.
	Disarm(ctx context.Context) error
}

// LogDir is one log directory of a broker.
type LogDir struct {
	Offline bool
	// Replicas leaves out one that is still being moved here.
	Replicas []history.Partition
}

// Phase is a state of the migration from ZooKeeper to KRaft. Each node goes through them in its own time.
type Phase int

const (
	// OnZooKeeper has no KRaft controller running.
	OnZooKeeper Phase = iota
	// DualWrite has the KRaft controllers in charge. They also write to ZooKeeper, which the brokers still use.
	DualWrite
	// KRaftBrokers is DualWrite with brokers that no longer use ZooKeeper.
	KRaftBrokers
	// OnKRaft has no ZooKeeper running. A cluster that never had one is in this phase too.
	OnKRaft
)
