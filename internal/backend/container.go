package backend

import (
	"context"
	"time"

	"github.com/ackproof/ackproof/internal/wire"
)

// Container is a node of an existing cluster that runs in a container. It takes the place of an agent on a host.
type Container interface {
	// Stop ends Kafka gracefully, and Kill does so at once. Each says what showed that Kafka had ended.
	Stop(ctx context.Context) (proof string, err error)
	Kill(ctx context.Context, details KillDetails) (proof string, err error)
	// Start returns once the container runs again.
	Start(ctx context.Context) error

	// These are as in Machine.
	ApplyFault(ctx context.Context, fault wire.Fault) error
	MeasureFault(ctx context.Context, id int) (wire.Evidence, error)
	UndoFault(ctx context.Context, id int) error

	// Election is the leader in a KRaft controller's quorum-state file.
	Election(ctx context.Context) (wire.Election, error)
}

// KillDetails is what a platform may need to know in order to kill a node.
type KillDetails struct {
	// Isolation has the rules that would cut the node off.
	Isolation []wire.Rule
	// Rest is how long the node must stay down, since a broker exits if its old ZooKeeper session is still there.
	Rest time.Duration
}
