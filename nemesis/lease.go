package nemesis

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/wire"
)

// lastLeaseID numbers faults for the agents. It never restarts, since a cluster may serve one run after another.
var lastLeaseID atomic.Int64

// nodeFaults says what the kernel of each node is to do for one fault.
type nodeFaults map[*broker.Node]wire.Fault

func sameOn(nodes []*broker.Node, fault wire.Fault) nodeFaults {
	faults := nodeFaults{}
	for _, n := range nodes {
		faults[n] = fault
	}
	return faults
}

// lease is one fault as the agents of some nodes hold it. An agent undoes its part if the harness dies.
type lease struct {
	id     int
	faults nodeFaults
}

func newLease(faults nodeFaults) lease { return lease{id: int(lastLeaseID.Add(1)), faults: faults} }

func (l lease) nodes() []*broker.Node {
	return slices.SortedFunc(maps.Keys(l.faults), func(a, b *broker.Node) int { return cmp.Compare(a.ID, b.ID) })
}

// apply is never cut short by ctx, or the undo could overtake it.
func (l lease) apply(ctx context.Context) error {
	return doEach(l.nodes(), func(n *broker.Node) error {
		fault := l.faults[n]
		fault.ID = l.id
		return n.ApplyFault(context.WithoutCancel(ctx), fault)
	})
}

func (l lease) undo(ctx context.Context) error {
	return doEach(l.nodes(), func(n *broker.Node) error { return n.UndoFault(ctx, l.id) })
}

// eachShows is evidence that what every agent has measured passes the check.
func (l lease) eachShows(check func(context.Context, *broker.Node, wire.Evidence) (string, error)) evidence {
	return func(ctx context.Context) (string, error) {
		return onEach(l.nodes(), func(n *broker.Node) (string, error) {
			measured, err := n.MeasureFault(ctx, l.id)
			if err != nil {
				return "", err
			}
			return check(ctx, n, measured)
		})
	}
}
