package harness

import (
	"context"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/internal/hook"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// Warden takes each fault step in the run's place.
//
// Deprecated: The drill, for which this was made, uses Runner.BeforeStep.
type Warden interface {
	Oversee(ctx context.Context, stage Stage, step scenario.Step) error
}

// ErrHalted is how a Warden ends the steps without keeping the run from passing.
//
// Deprecated: It is only for a Warden.
var ErrHalted = hook.ErrStop

// Stage is a run, as a Warden sees it.
//
// Deprecated: It is only for a Warden.
type Stage struct{ run *run }

// wardenHook gives each fault step to the Warden.
func (r *Runner) wardenHook(run *run) hook.BeforeStep {
	return func(ctx context.Context, _ hook.Run, step *scenario.Step) error {
		if step.Fault == nil {
			return nil
		}
		if err := r.Warden.Oversee(ctx, Stage{run}, *step); err != nil {
			return err
		}
		return hook.ErrSkip
	}
}

// Cluster is the cluster under test.
func (s Stage) Cluster() *broker.Cluster { return s.run.cluster }

// Take takes a step as the run would.
func (s Stage) Take(ctx context.Context, step scenario.Step) error { return s.run.takeStep(ctx, step) }

// Aim returns the nodes that the step's fault will hit, if it is taken next.
func (s Stage) Aim(ctx context.Context, step scenario.Step) ([]*broker.Node, error) {
	return s.run.Targets(ctx, step)
}

// Fault is the record of a fault step that has been taken. If it has been undone, this waits for the proof of that.
func (s Stage) Fault(ctx context.Context, name string) history.Fault { return s.run.Fault(ctx, name) }

// Doing shows what is being waited for, with the counts of the writes.
func (s Stage) Doing(what string) { s.run.Doing(what) }

// Doubt keeps the run from passing.
func (s Stage) Doubt(what string, err error) { s.run.Doubt(reason.Other, what, err) }

// Diagnose starts Kafka on the runtime, and tries each kernel facility that faults use.
//
// Deprecated: Use Runner.Diagnose.
func Diagnose(ctx context.Context, where Where, progress Progress) Diagnosis {
	runner := Runner{Runtime: where.Runtime, Progress: progress}
	return runner.Diagnose(ctx, where.Kafka)
}
