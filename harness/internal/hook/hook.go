// Package hook is how a drill or a job supervises a run: it is called before the steps, and adds to the run's record.
package hook

import (
	"context"
	"errors"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// AfterStart is called once a run has its lab's cluster or has failed to get it, before any client writes. It may wait.
type AfterStart func()

// BeforeStep is called before each step of a run. It may wait, and it may change the step.
// Its ctx lasts until the steps end, so work that it starts may go on beside later steps.
// Any error but ErrSkip and ErrStop ends the steps, and keeps the run from passing.
type BeforeStep func(ctx context.Context, run Run, step *scenario.Step) error

var (
	// ErrSkip makes the run go on to the next step.
	ErrSkip = errors.New("the step was skipped")
	// ErrStop makes the run heal every fault and go on to its final read. It does not keep the run from passing.
	ErrStop = errors.New("the steps were halted")
)

// Run is what a hook can see of a run.
type Run interface {
	Cluster() *broker.Cluster
	// Targets returns the nodes that the step's fault will hit if it is taken next, whatever their roles by then.
	Targets(ctx context.Context, step scenario.Step) ([]*broker.Node, error)
	// Fault is the record of a fault that has been injected. If the fault has been undone, this first waits for the
	// proof that it healed, or for ctx to end.
	Fault(ctx context.Context, name string) history.Fault
	// Doing shows what is being waited for, with the counts of the writes.
	Doing(what string)
	// Doubt keeps the run from passing. It does nothing with a nil error.
	Doubt(code reason.Code, what string, err error)
}

// Drill is what a drill adds to its run.
type Drill struct {
	// Record is written again with every save of run.json, so the drill may go on filling it in.
	Record *history.Drill
	// Kafka is the version of an existing cluster.
	Kafka string
	// ReplayFlags are those that repeat the drill's choices in a lab.
	ReplayFlags []string
	// MaxRate is the most writes that the workload may send in any second. Zero is no limit.
	MaxRate int
}
