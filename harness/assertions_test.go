package harness

import (
	"context"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/internal/hook"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/reason"
)

// afterKill kills broker-1, which leads, and then takes one more step.
func afterKill(step string) string {
	return "steps:\n  - {fault: kill, target: leader}\n  - sleep: 1s\n  - " + step
}

func TestAssertionsFailOnlyWhenFalse(t *testing.T) {
	for condition, holds := range map[string]bool{
		"leader: broker-2":                 true,
		"leader: broker-3":                 false,
		"new-leader: true":                 true,
		"new-leader: false":                false,
		"offline: false":                   true,
		"offline: true":                    false,
		"isr: 2":                           true,
		"isr: 3":                           false,
		"in-isr: broker-3":                 true,
		"in-isr: kill":                     false,
		"out-of-isr: kill":                 true,
		"out-of-isr: broker-3":             false,
		"in-elr: kill":                     false,
		"up: broker-2":                     true,
		"up: kill":                         false,
		"healthy: false":                   true,
		"healthy: true":                    false,
		"new-controller: false":            true,
		"new-controller: true":             false,
		"can-create-topic: true":           true,
		"can-create-topic: false":          false,
		"read-above-high-watermark: false": true,
		"read-above-high-watermark: true":  false,
		"above-high-watermark: 1":          false,
		"log-longer-than: broker-3":        false,
		"logged: never printed":            false,
	} {
		t.Run(condition, func(t *testing.T) {
			onFake(t, func(f *fixture) {
				got := f.run(afterKill("assert: {" + condition + "}"))
				if holds {
					f.wantVerdict(got, checker.Pass)
				} else {
					f.wantVerdict(got, checker.Fail, reason.AssertionFailed)
				}
			})
		})
	}
}

func TestAnAssertionThatCannotBeCheckedIsNoFailure(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run(afterKill("assert: {on: kill, above-high-watermark: 1}"))
		f.wantVerdict(got, checker.Inconclusive, reason.StepDidNotFinish)
	})
}

func TestAWaitSeesALineThatANodeLogs(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.when("kill", func() {
			time.AfterFunc(3*time.Second, func() { f.bed.Cluster().Print("broker-2", "INFO Truncating to offset 5") })
		})
		f.wantVerdict(f.run(afterKill("{wait: {logged: Truncating}, at-least: 1s, at-most: 3s}")), checker.Pass)
	})
}

// The fake acknowledges 100 writes a second.
var timedSteps = map[string]checker.Verdict{
	"{wait: {acked: 200}, at-most: 3s}":              checker.Pass,
	"{wait: {acked: 200}, at-least: 1800ms}":         checker.Pass,
	"{wait: {acked: 200}, at-most: 1800ms}":          checker.Fail,
	"{wait: {acked: 200}, at-least: 2200ms}":         checker.Fail,
	"{wait: {acked: 900}, at-most: 3s, timeout: 4s}": checker.Fail,
	"{assert: {high-watermark: frozen}, for: 1s}":    checker.Fail,
}

func TestTimedSteps(t *testing.T) {
	for step, verdict := range timedSteps {
		t.Run(step, func(t *testing.T) {
			onFake(t, func(f *fixture) { f.wantVerdict(f.run(afterKill(step)), verdict) })
		})
	}
}

// pauseBeforeLastStep makes the run's meter find that the process did not run for that long.
func (f *fixture) pauseBeforeLastStep(length time.Duration) {
	f.runner.BeforeStep = func(_ context.Context, hooked hook.Run, step *scenario.Step) error {
		if step.Wait != nil || step.Assert != nil {
			meter := &hooked.(*run).journal.pauses
			meter.mu.Lock()
			defer meter.mu.Unlock()
			meter.lastCheck = time.Now().Add(-length)
		}
		return nil
	}
}

func TestAPausedHarnessFailsNoTimedStep(t *testing.T) {
	for step, verdict := range timedSteps {
		for _, pause := range []time.Duration{time.Second, 10 * time.Second} {
			t.Run(step+pause.String(), func(t *testing.T) {
				onFake(t, func(f *fixture) {
					f.pauseBeforeLastStep(pause)
					got := f.run(afterKill(step))
					// A short pause cannot have made a wait end sooner, so that at-most still holds.
					if verdict == checker.Pass && pause == time.Second && step == "{wait: {acked: 200}, at-most: 3s}" {
						f.wantVerdict(got, checker.Pass)
					} else {
						f.wantVerdict(got, checker.Inconclusive, reason.Starved)
					}
				})
			})
		}
	}
}

func TestAPauseThatIsTooShortToMatterExcusesNothing(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.pauseBeforeLastStep(400 * time.Millisecond)
		f.wantVerdict(f.run(afterKill("{wait: {acked: 200}, at-most: 1s}")), checker.Fail, reason.AssertionFailed)
	})
}

func TestOptionalSteps(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run(afterKill("{fault: pause, target: kill, optional: true}\n" +
			"  - {wait: {offline: true}, timeout: 1s, optional: true}"))
		f.wantVerdict(got, checker.Pass)
		f.wantNoAction("pause")
	})
}

// On the fake, leader-append always fires and isr-shrink never does.
func TestAFailpointCountsOnlyIfItFires(t *testing.T) {
	for steps, want := range map[string]checker.Verdict{
		"{fault: failpoint, at: leader-append}, {wait: {fired: failpoint}}, {sleep: 1s}":       checker.Pass,
		"{fault: failpoint, at: isr-shrink, for: 1s}":                                          checker.Inconclusive,
		"{fault: failpoint, at: isr-shrink, for: 1s, optional: true}":                          checker.Inconclusive,
		"{fault: failpoint, at: isr-shrink, for: 1s, optional: true}, {fault: pause, for: 1s}": checker.Pass,
	} {
		onFake(t, func(f *fixture) { f.wantVerdict(f.run("steps: ["+steps+"]"), want) })
	}
}

func TestBackgroundFaultsOverlap(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run(`
steps:
  - {fault: kill, target: broker-1, for: 4s, background: true}
  - {fault: pause, target: controller, for: 1s}
`)
		f.wantVerdict(got, checker.Pass)
		f.wantActions("kill broker-1", "pause controller-1", "resume controller-1", "up broker-1")
	})
}

func TestAWaitAsksForNothingThatTheSettingsRuleOut(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run("topic: {min-isr: 3}\nsteps: [{fault: kill, target: follower}, {wait: {acked: 100}}]")
		f.wantVerdict(got, checker.Pass)
	})
}
