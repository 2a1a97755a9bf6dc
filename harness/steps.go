package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/harness/internal/hook"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/nemesis"
)

// takeSteps stops at the first step that cannot be taken, since the rest would not test what the scenario means.
func (r *run) takeSteps(ctx context.Context) error {
	if r.operator != nil {
		return r.leaveToOperator(ctx)
	}
	r.beforeFault = r.snapshot()
	hooksRunning, endHooks := context.WithCancel(ctx)
	defer endHooks()
	for _, step := range r.scenario.Steps {
		err := context.Cause(ctx)
		if err == nil && r.beforeStep != nil {
			err = r.beforeStep(hooksRunning, r, &step)
		}
		if err == nil {
			err = r.takeStep(ctx, step)
		}
		switch {
		case errors.Is(err, hook.ErrSkip):
		case errors.Is(err, hook.ErrStop):
			r.stopped = true
			return nil
		case err != nil:
			return fmt.Errorf("line %d: %w", step.Line, err)
		}
	}
	if slices.ContainsFunc(r.scenario.Steps, func(step scenario.Step) bool { return step.Background }) {
		r.Doing("letting the background faults run their time")
		if err := cmp.Or(r.nemesis.AwaitTimedHeals(), context.Cause(ctx)); err != nil {
			return err
		}
	}
	if r.hadOptionalFault && !r.journal.sawFault() {
		return errors.New("every fault was passed over, so nothing was tested")
	}
	return nil
}

func (r *run) takeStep(ctx context.Context, step scenario.Step) error {
	followsPassedOver := r.passedOver
	r.passedOver = false
	switch {
	case followsPassedOver && step.Wait != nil && step.Optional && step.AtLeast == 0 && step.AtMost == 0:
		return nil // It claims nothing, and would wait for what that fault was to cause.
	case step.Fault != nil:
		return r.inject(ctx, step)
	case step.Heal == "all":
		return r.nemesis.Heal(ctx, "")
	case step.Heal != "":
		return r.nemesis.Heal(ctx, step.Heal)
	case step.Wait != nil:
		return r.wait(ctx, step)
	case step.Assert != nil:
		return r.assert(ctx, step)
	default:
		r.Doing("letting " + step.Sleep.String() + " pass")
		return sleep(ctx, step.Sleep)
	}
}

func (r *run) inject(ctx context.Context, step scenario.Step) error {
	if step.Kind.Upgrade && r.scenario.To == "" { // Only an optional step gets this far without a version.
		r.progress.Note(step.Kind.Name + " is passed over, since no version to go to was given")
		return nil
	}
	r.beforeFault = r.snapshot()
	if step.Kind.Instant || step.Kind.Traits.SlowToInject {
		r.Doing("causing " + step.Kind.Name)
	}
	var err error
	if step.Optional {
		r.hadOptionalFault = true
		err = r.nemesis.InjectIfFree(ctx, step.Kind, step.Name, step.Fault)
	} else {
		err = r.nemesis.Inject(ctx, step.Kind.Name, step.Name, step.Fault)
	}
	switch {
	case step.Optional && errors.Is(err, nemesis.ErrPassedOver):
		r.progress.Note(fmt.Sprintf("%s is %v", step.Kind.Name, err))
		r.passedOver = true
		return nil
	case err != nil || step.For == 0:
		return err
	case step.Background:
		r.nemesis.HealLastAfter(ctx, step.For)
		return nil
	default:
		r.Doing("holding it for " + step.For.String())
		return errors.Join(sleep(ctx, step.For), r.nemesis.HealLast(ctx))
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	if !clock.Sleep(ctx, d) {
		return context.Cause(ctx)
	}
	return nil
}

// awaitedLogs lists the texts that the steps look for in the nodes' logs.
func awaitedLogs(steps []scenario.Step) []string {
	var texts []string
	for _, step := range steps {
		if condition := cmp.Or(step.Wait, step.Assert); condition != nil && condition.Logged != "" {
			texts = append(texts, condition.Logged)
		}
	}
	return texts
}
