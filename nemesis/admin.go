package nemesis

import (
	"context"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

const adminTimeout = time.Minute

// adminChange is what the faults share that an operator causes with an admin request, and that are never undone.
func adminChange(summary string, effects ...history.Effect) injected {
	healed := fixedEvidence("it is an operator's change, and stays", nil)
	return injected{summary: summary, effects: effects, healed: healed}
}

// unneeded is an admin change that was not sent, because the cluster was in that state already.
func (f injected) unneeded(why string) injected {
	return injected{summary: f.summary, effects: f.effects, prove: unproven(why)}
}

// administer sends an admin request, and waits for the brokers to show its result.
func administer(ctx context.Context, request func(context.Context) error, shown func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, adminTimeout, fmt.Errorf("no result after %s", adminTimeout))
	defer cancel()
	if err := request(ctx); err != nil {
		return err
	}
	return broker.Await(ctx, shown)
}

// partitions lists the state of every partition of the workload.
func (e *Env) partitions() []history.PartitionState {
	var states []history.PartitionState
	for _, topic := range e.Topics {
		states = append(states, e.Cluster.Partitions(topic)...)
	}
	return states
}
