package harness

import (
	"context"
	"errors"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
)

// Warden takes each fault step in the run's place, so that it can look before, during and after it.
type Warden interface {
	Oversee(ctx context.Context, stage Stage, step scenario.Step) error
}

// ErrHalted is how a Warden ends the steps with no doubt cast. The run goes on to its final read.
var ErrHalted = errors.New("the steps were halted")

// Stage is a run, as a Warden sees it.
type Stage struct{ run *run }

// Cluster is the run's.
func (s Stage) Cluster() *broker.Cluster { return s.run.cluster }

// Take takes a step as the run would.
func (s Stage) Take(ctx context.Context, step scenario.Step) error { return s.run.take(ctx, step) }

// Aim returns the nodes that the step's fault will hit, if it is taken next.
func (s Stage) Aim(ctx context.Context, step scenario.Step) ([]*broker.Node, error) {
	return s.run.nemesis.Aim(ctx, step.Fault)
}

// Fault is the record of a fault step that has been taken. If it has been undone, this first waits for the proof of that.
func (s Stage) Fault(ctx context.Context, name string) history.Fault {
	return s.run.nemesis.Follow(name)(ctx)
}

// Doing shows what is being waited for, with the counts of the writes.
func (s Stage) Doing(what string) { s.run.Progress.Doing(what, s.run.status) }

// Doubt keeps the run from passing.
func (s Stage) Doubt(what string, err error) { s.run.journal.doubt(what, err) }
