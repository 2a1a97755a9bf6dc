package backend

import (
	"context"

	"github.com/ackproof/ackproof/internal/wire"
)

// Container is a node of an existing cluster that runs in a container. It takes the place of an agent on a host.
type Container interface {
	// Stop ends Kafka, and says what showed that. The isolation has the rules that would cut the node off.
	Stop(ctx context.Context, how Ending, isolation []wire.Rule) (proof string, err error)
	// Start returns once the container runs again.
	Start(ctx context.Context) error

	// These are as in Machine.
	ApplyFault(ctx context.Context, fault wire.Fault) error
	MeasureFault(ctx context.Context, id int) (wire.Evidence, error)
	UndoFault(ctx context.Context, id int) error

	// Election is the leader in a KRaft controller's quorum-state file.
	Election(ctx context.Context) (wire.Election, error)
}
