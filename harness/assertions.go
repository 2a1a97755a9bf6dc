package harness

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/nemesis"
)

const (
	// pauseThatExcuses is how long the harness must have been paused, since the last fault began, for an assertion
	// that did not hold to be a doubt and not a failure.
	pauseThatExcuses = 500 * time.Millisecond
	// holdInsteadOfWait is how long a fault is kept when the wait that follows it asks for nothing that can happen.
	holdInsteadOfWait = 2 * time.Second
)

// await waits for a condition, and returns what it saw when the condition held.
func (r *run) await(ctx context.Context, condition *scenario.Condition, scope conditionScope) (string, error) {
	check, err := r.newConditionCheck(ctx, condition, scope)
	if err != nil {
		return "", err
	}
	ctx, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	var seen string
	err = broker.Await(ctx, func() (err error) {
		for _, c := range r.cases {
			if failure := c.workload.Counts().Failure; failure != nil {
				giveUp(failure)
			}
		}
		seen, err = check.evaluate(ctx)
		return err
	})
	return seen, err
}

// wait takes a wait step. With at-least or at-most, it also asserts how long the wait took.
func (r *run) wait(ctx context.Context, step scenario.Step) error {
	r.Doing("waiting for " + step.Wait.Text)
	timeout := fmt.Errorf("waited %s for %s", step.Timeout, step.Wait.Text)
	waiting, cancel := context.WithTimeoutCause(ctx, step.Timeout, timeout)
	defer cancel()
	timed := step.AtLeast > 0 || step.AtMost > 0
	scope := wholeCondition
	if !timed && r.nemesis.InForce() {
		scope = possibleParts
	}
	started := time.Now()
	seen, err := r.await(waiting, step.Wait, scope)
	took := time.Since(started)
	timedOut := err != nil && ctx.Err() == nil && waiting.Err() != nil
	switch {
	case err == nil && seen == "":
		r.Doing("these settings leave no replica to spare, so holding the fault instead")
		return sleep(ctx, holdInsteadOfWait)
	case err == nil && timed:
		r.assertDuration(step, took)
		return nil
	case timedOut && step.AtMost > 0 && took > step.AtMost && isUnmet(err):
		assertion := history.Assertion{Claim: step.Wait.Text + " within " + step.AtMost.String(), Observed: err.Error()}
		r.recordAssertion(assertion, min(pauseThatExcuses, took-step.AtMost))
		return nil
	case step.Optional && errors.Is(err, nemesis.ErrPassedOver):
		return nil
	case step.Optional && timedOut:
		r.progress.Note("it did not happen in " + step.Timeout.String() + "; going on")
		return nil
	case timedOut && !timed && r.onlyApplicationIsBehind(ctx, step.Wait):
		r.progress.Note("the application did not get that far in " + step.Timeout.String() + "; going on")
		return nil
	default:
		return err
	}
}

// assertDuration judges how long a timed wait took.
func (r *run) assertDuration(step scenario.Step, took time.Duration) {
	observed := "it took " + took.Round(10*time.Millisecond).String()
	assertion := history.Assertion{Claim: step.Wait.Text, Observed: observed}
	if step.AtLeast > 0 {
		assertion.Claim += ", after at least " + step.AtLeast.String()
	}
	if step.AtMost > 0 {
		assertion.Claim += ", within " + step.AtMost.String()
	}
	// A pause before the wait makes it look shorter than it was, and a pause during it makes it look longer.
	switch {
	case took < step.AtLeast:
		r.recordAssertion(assertion, min(pauseThatExcuses, step.AtLeast-took))
	case step.AtMost > 0 && took > step.AtMost:
		r.recordAssertion(assertion, min(pauseThatExcuses, took-step.AtMost))
	case step.AtLeast > 0:
		assertion.Held = true
		r.recordAssertion(assertion, took-step.AtLeast)
	default:
		assertion.Held = true
		r.recordAssertion(assertion, noPauseMatters)
	}
}

// assert takes an assert step. It fails the run only for what it saw; if it could not look, the run is inconclusive.
func (r *run) assert(ctx context.Context, step scenario.Step) error {
	claim := step.Assert.Text
	if step.For > 0 {
		claim += ", for " + step.For.String()
		r.Doing("watching " + claim)
	}
	check, err := r.newConditionCheck(ctx, step.Assert, wholeCondition)
	if err != nil {
		return err
	}
	end := time.Now().Add(step.For)
	for {
		seen, err := check.evaluate(ctx)
		switch {
		case isUnmet(err) && ctx.Err() == nil:
			r.recordAssertion(history.Assertion{Claim: claim, Observed: err.Error()}, pauseThatExcuses)
			return nil
		case err != nil:
			return fmt.Errorf("%s could not be checked: %w", claim, err)
		case !time.Now().Before(end):
			r.recordAssertion(history.Assertion{Claim: claim, Held: true, Observed: seen}, noPauseMatters)
			return nil
		}
		if err := sleep(ctx, broker.ObserveEvery); err != nil {
			return err
		}
	}
}

// noPauseMatters is the margin of an assertion that a pause cannot have made hold.
const noPauseMatters = time.Duration(math.MaxInt64)

// recordAssertion records a doubt in the assertion's place if the harness has been paused for more than the margin
// since the last fault began, because the outcome may then be the pause's doing and not Kafka's.
func (r *run) recordAssertion(assertion history.Assertion, margin time.Duration) {
	paused := r.journal.timePaused()
	if !r.journal.pauses.starved.Load() { // A pause that long may have changed the cluster for the rest of the run.
		paused -= r.beforeFault.timePaused
	}
	if paused > margin {
		r.Doubt(reason.Starved, fmt.Sprintf("the claim %q was not judged", assertion.Claim), pausedError(paused))
		return
	}
	r.journal.Event(history.Event{Assertion: &assertion})
	verdict := "holds"
	if !assertion.Held {
		verdict = "DOES NOT HOLD"
	}
	r.progress.Note(fmt.Sprintf("%s: %s (%s)", verdict, assertion.Claim, assertion.Observed))
}
