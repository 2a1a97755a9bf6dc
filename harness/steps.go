package harness

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
)

// takeSteps stops at the first step that cannot be taken: the rest would not test what the scenario means.
func (r *run) takeSteps(ctx context.Context) error {
	r.journal.Event(history.Event{Phase: "steps"})
	r.beforeFault = r.snapshot()
	for _, step := range r.scenario.Steps {
		err := context.Cause(ctx)
		if err == nil {
			err = r.take(ctx, step)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", step.Line, err)
		}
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
	if err := r.nemesis.Inject(ctx, step.Kind.Name, step.Name, step.Fault); err != nil || step.For == 0 {
		return err
	}
	r.Progress.Doing("holding it for "+step.For.String(), r.status)
	return errors.Join(sleep(ctx, step.For), r.nemesis.HealLast(ctx))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}

func (r *run) await(ctx context.Context, c *scenario.Condition) error {
	w, err := r.newWatch(ctx, c)
	if err != nil {
		return err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	return broker.Await(ctx, func() error {
		for _, l := range r.loads {
			if failure := l.workload.Counts().Failure; failure != nil {
				giveUp(failure)
			}
		}
		_, err := w.look(ctx)
		return err
	})
}

func (r *run) wait(ctx context.Context, step scenario.Step) error {
	if step.Wait = r.withinReach(*step.Wait); step.Wait.IsEmpty() {
		r.Progress.Doing("these settings leave no replica to spare, so holding the fault in place of waiting for "+step.Wait.Text, r.status)
		return sleep(ctx, 2*time.Second)
	}
	r.Progress.Doing("waiting for "+step.Wait.Text, r.status)
	waiting, cancel := context.WithTimeoutCause(ctx, step.Timeout, fmt.Errorf("waited %s for %s", step.Timeout, step.Wait.Text))
	defer cancel()
	started := time.Now()
	err := r.await(waiting, step.Wait)
	took := time.Since(started)
	timedOut := err != nil && ctx.Err() == nil && waiting.Err() != nil
	switch {
	case timedOut && step.AtMost > 0 && took > step.AtMost:
		r.recordAssertion(step.Wait.Text+" within "+step.AtMost.String(), false, err.Error())
	case timedOut && step.Optional:
		r.Progress.Note("it did not happen in " + step.Timeout.String() + "; going on")
		return nil
	case err == nil && step.AtLeast+step.AtMost > 0:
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

// withinReach drops what the topic's settings rule out while a fault is in force: a lone replica
// has no successor, and with min ISR equal to the replica count nothing is acknowledged.
func (r *run) withinReach(c scenario.Condition) *scenario.Condition {
	for _, l := range r.loads {
		topic := l.described.Topics[0]
		minISR, _ := strconv.Atoi(topic.Config["min.insync.replicas"]) // every Kafka has it
		if !r.nemesis.InForce() || minISR < len(topic.Replicas[0]) {
			continue
		}
		if c.Acked, c.Processed = 0, 0; len(topic.Replicas[0]) == 1 && c.NewLeader != nil && *c.NewLeader {
			c.NewLeader = nil
		}
	}
	return &c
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
		if _, untrue := errors.AsType[unmet](err); untrue {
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
	r.journal.Event(history.Event{Assertion: &history.Assertion{Claim: claim, Held: held, Observed: observed}})
	verdict := map[bool]string{true: "holds", false: "DOES NOT HOLD"}[held]
	r.Progress.Note(fmt.Sprintf("%s: %s (%s)", verdict, claim, observed))
}
