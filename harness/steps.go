package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/nemesis"
)

// takeSteps stops at the first step that cannot be taken: the rest would not test what the scenario means.
func (r *run) takeSteps(ctx context.Context) error {
	r.journal.Event(history.Event{Phase: "steps"})
	r.beforeFault = r.snapshot()
	for _, step := range r.scenario.Steps {
		err := context.Cause(ctx)
		if err == nil && r.Warden != nil && step.Fault != nil {
			err = r.Warden.Oversee(ctx, Stage{r}, step)
		} else if err == nil {
			err = r.take(ctx, step)
		}
		if errors.Is(err, ErrHalted) {
			r.halted = true
			return nil
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", step.Line, err)
		}
	}
	if slices.ContainsFunc(r.scenario.Steps, func(step scenario.Step) bool { return step.Background }) {
		r.Progress.Doing("letting the background faults run their time", r.status)
		if err := cmp.Or(r.nemesis.AwaitTimedHeals(), context.Cause(ctx)); err != nil {
			return err
		}
	}
	if r.passedOver > 0 && !r.journal.sawFault() {
		return errors.New("every fault was passed over, so nothing was tested")
	}
	return nil
}

func (r *run) take(ctx context.Context, step scenario.Step) error {
	switch {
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
		r.Progress.Doing("letting "+step.Sleep.String()+" pass", r.status)
		return sleep(ctx, step.Sleep)
	}
}

func (r *run) inject(ctx context.Context, step scenario.Step) error {
	r.beforeFault = r.snapshot()
	if step.Kind.Instant || step.Kind.Name == "stop" {
		r.Progress.Doing("causing "+step.Kind.Name, r.status)
	}
	var err error
	if !step.Optional {
		err = r.nemesis.Inject(ctx, step.Kind.Name, step.Name, step.Fault)
	} else if err = r.nemesis.InjectIfFree(ctx, step.Kind, step.Name, step.Fault); errors.Is(err, nemesis.ErrPassedOver) {
		r.passedOver++
		r.Progress.Note(fmt.Sprintf("%s is %v", step.Kind.Name, err))
		return nil
	}
	if err != nil || step.For == 0 {
		return err
	}
	if step.Background {
		r.nemesis.HealLastAfter(ctx, step.For)
		return nil
	}
	r.Progress.Doing("holding it for "+step.For.String(), r.status)
	return errors.Join(sleep(ctx, step.For), r.nemesis.HealLast(ctx))
}

func sleep(ctx context.Context, d time.Duration) error {
	if !clock.Sleep(ctx, d) {
		return context.Cause(ctx)
	}
	return nil
}

// await returns what it saw when the condition held. If lenient, it leaves out what a topic's settings rule out.
func (r *run) await(ctx context.Context, c *scenario.Condition, lenient bool) (seen string, err error) {
	w, err := r.newWatch(ctx, c)
	if err != nil {
		return "", err
	}
	w.lenient = lenient
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	err = broker.Await(ctx, func() (err error) {
		for _, l := range r.loads {
			if failure := l.workload.Counts().Failure; failure != nil {
				giveUp(failure)
			}
		}
		seen, err = w.look(ctx)
		return err
	})
	return seen, err
}

func (r *run) wait(ctx context.Context, step scenario.Step) error {
	r.Progress.Doing("waiting for "+step.Wait.Text, r.status)
	waiting, cancel := context.WithTimeoutCause(ctx, step.Timeout, fmt.Errorf("waited %s for %s", step.Timeout, step.Wait.Text))
	defer cancel()
	started, timed := time.Now(), step.AtLeast+step.AtMost > 0
	seen, err := r.await(waiting, step.Wait, !timed && r.nemesis.InForce())
	took := time.Since(started)
	timedOut := err != nil && ctx.Err() == nil && waiting.Err() != nil
	switch {
	case err == nil && seen == "":
		r.Progress.Doing("these settings leave no replica to spare, so holding the fault instead", r.status)
		return sleep(ctx, 2*time.Second)
	case timedOut && step.AtMost > 0 && took > step.AtMost && isUnmet(err):
		r.recordAssertion(step.Wait.Text+" within "+step.AtMost.String(), false, err.Error())
	case step.Optional && errors.Is(err, nemesis.ErrPassedOver):
		return nil
	case timedOut && step.Optional:
		r.Progress.Note("it did not happen in " + step.Timeout.String() + "; going on")
		return nil
	case err == nil && timed:
		claim := step.Wait.Text
		if step.AtLeast > 0 {
			claim += ", after at least " + step.AtLeast.String()
		}
		if step.AtMost > 0 {
			claim += ", within " + step.AtMost.String()
		}
		r.recordAssertion(claim, took >= step.AtLeast && (step.AtMost == 0 || took <= step.AtMost), "it took "+took.Round(10*time.Millisecond).String())
	}
	return err
}

func isUnmet(err error) bool {
	_, seenFalse := errors.AsType[unmet](err)
	return seenFalse
}

// assert fails the run only for what it saw. If it could not look, the run is inconclusive.
func (r *run) assert(ctx context.Context, step scenario.Step) error {
	claim := step.Assert.Text
	if step.For > 0 {
		claim += ", for " + step.For.String()
		r.Progress.Doing("watching "+claim, r.status)
	}
	w, err := r.newWatch(ctx, step.Assert)
	for end := time.Now().Add(step.For); err == nil; err = sleep(ctx, broker.ObserveEvery) {
		seen, err := w.look(ctx)
		if isUnmet(err) && ctx.Err() == nil {
			r.recordAssertion(claim, false, err.Error())
			return nil
		}
		if err != nil {
			return fmt.Errorf("%s could not be checked: %w", claim, err)
		}
		if !time.Now().Before(end) {
			r.recordAssertion(claim, true, seen)
			return nil
		}
	}
	return err
}

func (r *run) recordAssertion(claim string, held bool, observed string) {
	if !held && r.journal.starved.Load() { // the doubt that it left already prevents a pass
		r.Progress.Note("not judged on a starved machine: " + claim)
		return
	}
	r.journal.Event(history.Event{Assertion: &history.Assertion{Claim: claim, Held: held, Observed: observed}})
	verdict := map[bool]string{true: "holds", false: "DOES NOT HOLD"}[held]
	r.Progress.Note(fmt.Sprintf("%s: %s (%s)", verdict, claim, observed))
}
