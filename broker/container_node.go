package broker

import (
	"context"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/wire"
)

// containerNode is the backend of an attached node that runs in a container, whose platform stops and starts it.
type containerNode struct {
	*attachedNode
	container backend.Container
	stopProof string
}

// Down is never cut short, or the Up could overtake it.
func (n *containerNode) Down(ctx context.Context, how backend.Ending) (_ int, err error) {
	n.stopped.Store(true)
	ctx = context.WithoutCancel(ctx)
	if how == backend.Kill {
		details := backend.KillDetails{Isolation: n.Ports().Isolation(), Rest: n.host.Rest}
		n.stopProof, err = n.container.Kill(ctx, details)
	} else {
		n.stopProof, err = n.container.Stop(ctx)
	}
	if err != nil {
		return history.None, err
	}
	n.record(history.Exited)
	return ExitUnseen, nil
}

func (n *containerNode) Up(ctx context.Context) error {
	if err := n.container.Start(ctx); err != nil {
		return err
	}
	n.stopped.Store(false)
	n.record(history.Started)
	return nil
}

func (n *containerNode) ApplyFault(ctx context.Context, fault wire.Fault) error {
	return n.container.ApplyFault(ctx, fault)
}

func (n *containerNode) MeasureFault(ctx context.Context, id int) (wire.Evidence, error) {
	return n.container.MeasureFault(ctx, id)
}

func (n *containerNode) UndoFault(ctx context.Context, id int) error {
	return n.container.UndoFault(ctx, id)
}

// StopProof says what showed that Kafka had ended, after a Down that returned ExitUnseen.
func (n *Node) StopProof() string {
	if node, inContainer := n.nodeBackend.(*containerNode); inContainer {
		return node.stopProof
	}
	return "had no process left"
}
