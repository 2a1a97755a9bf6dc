package harness

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/internal/hook"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

const killLeader = `
steps:
  - {fault: kill, target: leader}
  - wait: {new-leader: true, acked: 100}
  - heal: kill
`

var errScripted = errors.New("scripted failure")

func TestARunGoesThroughItsPhasesInOrder(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run(killLeader)
		f.wantVerdict(got, checker.Pass)
		f.wantActions("open-lab", "start", "create-topic orders", "start-workload", "kill broker-1", "up broker-1",
			"drain", "final-read", "read-replicas", "close")
		var phases []string
		for _, event := range got.events {
			if event.Phase != "" {
				phases = append(phases, event.Phase)
			}
		}
		want := []string{"start-up", "warm-up", "steps", "recovery", "drain", "final read", "done"}
		if !slices.Equal(phases, want) {
			f.Errorf("the phases were %q", phases)
		}
		replay := strings.Join(got.run.Replay, " ")
		if got.run.Cleanup != history.CleanupVerified ||
			!strings.HasPrefix(replay, "ackproof run scenario.yaml --seed 7") {
			f.Errorf("clean-up is %q, and the replay command %q", got.run.Cleanup, replay)
		}
	})
}

func TestALostWriteFailsTheRun(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.LostWrites = 3
		got := f.run(killLeader)
		f.wantVerdict(got, checker.Fail, reason.Anomaly)
		if lost := got.Count("lost-write"); lost != 3 {
			f.Errorf("%d writes were found lost", lost)
		}
	})
}

func TestNoFailureOfTheLabPasses(t *testing.T) {
	for action, code := range map[string]reason.Code{
		"open-lab":       reason.RunDidNotFinish,
		"start":          reason.RunDidNotFinish,
		"create-topic":   reason.RunDidNotFinish,
		"start-workload": reason.RunDidNotFinish,
		"up":             reason.ClusterDidNotRecover,
		"drain":          reason.WorkloadDidNotFinish,
		"final-read":     reason.FinalReadDidNotFinish,
		"read-replicas":  reason.ReplicasNotCompared,
	} {
		t.Run(action, func(t *testing.T) {
			onFake(t, func(f *fixture) {
				f.bed.Errors = map[string]error{action: errScripted}
				f.wantVerdict(f.run(killLeader), checker.Inconclusive, code)
				if action != "open-lab" {
					f.wantActions("close")
				}
			})
		})
	}
}

func TestAFailedStepEndsTheStepsAndHealsEveryFault(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run(`
steps:
  - {fault: pause, target: broker-2}
  - {fault: isolate, target: broker-3}
  - {wait: {offline: true}, timeout: 5s}
  - {fault: kill}
`)
		f.wantVerdict(got, checker.Inconclusive, reason.StepDidNotFinish)
		// The first rule only tests the firewall. The faults are healed in reverse order.
		f.wantActions("undo broker-1", "undo broker-3", "resume broker-2", "final-read", "close")
		f.wantNoAction("kill")
	})
}

func TestThereIsNoFinalReadOfAnUnhealthyCluster(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.LostWrites = 3
		f.when("drain", func() { f.bed.Cluster().SetSilent(2, true) })
		f.wantVerdict(f.run(killLeader), checker.Inconclusive, reason.ClusterDidNotRecover)
		f.wantNoAction("final-read")
	})
}

func TestAnInterruptionHealsSavesAndRemovesTheCluster(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.when("kill", func() { time.AfterFunc(time.Second, f.interrupt) })
		started := time.Now()
		got := f.run("steps: [{fault: kill, for: 1h}, {fault: pause}]")
		f.wantVerdict(got, checker.Inconclusive, reason.Interrupted)
		f.wantActions("kill broker-1", "up broker-1", "close")
		f.wantNoAction("pause")
		if took := time.Since(started); took > 10*time.Second || got.run.Cleanup != history.CleanupVerified {
			f.Errorf("it took %s, and clean-up is %q", took, got.run.Cleanup)
		}
	})
}

func TestABrokerThatExitsByItselfEndsTheRun(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.when("pause", func() { f.bed.Cluster().Fail(errors.New("broker-3 exited by itself")) })
		got := f.run("steps: [{fault: pause, for: 1h}]")
		f.wantVerdict(got, checker.Inconclusive, reason.NodeFailed)
		f.wantActions("resume broker-1", "close")
	})
}

func TestAFaultWithoutProofDoesNotPass(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.FaultsShowNothing = true
		f.wantVerdict(f.run("steps: [{fault: isolate, for: 1s}]"), checker.Inconclusive, reason.FaultNotProven)
	})
}

func TestLeftoversAreRecorded(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.Errors = map[string]error{"close": broker.ErrLeftovers}
		var told history.Cleanup
		f.runner.Cleaned = func(_ string, cleanup history.Cleanup) { told = cleanup }
		got := f.run(killLeader)
		if got.run.Cleanup != history.CleanupUnverified || told != history.CleanupUnverified {
			f.Errorf("run.json has %q, and the caller was told %q", got.run.Cleanup, told)
		}
	})
}

func TestWhatCannotRunIsSkippedWithItsReason(t *testing.T) {
	for name, test := range map[string]struct {
		scenario string
		errors   map[string]error
		facility string
		says     string
	}{
		"no firewall": {"steps: [{fault: isolate}]", map[string]error{"apply": errScripted}, "nftables", "nf_tables"},
		"no disks": {
			"steps: [{fault: disk-stall}]", map[string]error{"start": broker.ErrNoDisks}, "loop devices", "rootless",
		},
		"too old": {"needs-kafka: '9.0'\nsteps: [{fault: kill}]", nil, "", "9.0 or later"},
	} {
		t.Run(name, func(t *testing.T) {
			onFake(t, func(f *fixture) {
				f.bed.Errors = test.errors
				got := f.run(test.scenario)
				f.wantVerdict(got, checker.Skipped, reason.CannotRunHere)
				if got.run.MissingFacility != test.facility || !strings.Contains(got.run.Skipped, test.says) {
					f.Errorf("it lacks %q: %s", got.run.MissingFacility, got.run.Skipped)
				}
				f.wantNoAction("start-workload")
			})
		})
	}
}

func TestSkipSavesTheReasonAndStartsNothing(t *testing.T) {
	onFake(t, func(f *fixture) {
		dir := filepath.Join(f.TempDir(), "skipped")
		slots := []Slot{{Name: "skipped", Dir: dir}}
		if err := f.runner.Skip(f.parse(killLeader), slots, "it does not fit"); err != nil {
			f.Fatal(err)
		}
		if got := f.judge(dir); got.Verdict != checker.Skipped || got.run.Skipped != "it does not fit" {
			f.Errorf("got %s: %s", got.Verdict, got.run.Skipped)
		}
		f.wantNoAction("")
	})
}

func TestOnlyAHealthyClusterOfTheSameShapeIsUsedAgain(t *testing.T) {
	for name, test := range map[string]struct {
		first  string
		starts int
	}{
		"the same shape": {killLeader, 1},
		"another shape":  {"cluster: {brokers: 4}" + killLeader, 2},
		"data destroyed": {"steps: [{fault: wipe, for: 1s}]", 2},
		"a doubt":        {"steps: [{wait: {offline: true}, timeout: 1s}]", 2},
	} {
		t.Run(name, func(t *testing.T) {
			onFake(t, func(f *fixture) {
				first := f.start(test.first)
				f.wantVerdict(f.run(killLeader), checker.Pass)
				if closes := f.bed.Log("close"); len(closes) != test.starts || len(f.bed.Log("open-lab")) != 1 {
					f.Errorf("the actions were %q", f.bed.Log())
				}
				if cleanup := f.judge(first).run.Cleanup; cleanup != history.CleanupVerified {
					f.Errorf("the first run's clean-up is %q", cleanup)
				}
			})
		})
	}
}

func TestTheHookCanSkipChangeAndStopSteps(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.runner.BeforeStep = func(_ context.Context, _ hook.Run, step *scenario.Step) error {
			switch step.Name {
			case "skipped":
				return hook.ErrSkip
			case "stopped":
				return hook.ErrStop
			}
			step.For = 0
			return nil
		}
		got := f.run(`
steps:
  - {fault: kill, name: skipped, target: broker-1, for: 1s}
  - {fault: kill, name: changed, target: broker-2, for: 1h}
  - sleep: 1s
  - {fault: kill, name: stopped, target: broker-3}
`)
		f.wantVerdict(got, checker.Pass)
		f.wantActions("kill broker-2", "up broker-2", "final-read")
		if end := got.events[len(got.events)-1].Time; end > time.Minute {
			f.Errorf("the run took %s", end)
		}
	})
}

// holdForASecond is a Warden, as a program written against the first release may have.
type holdForASecond struct{ targets []string }

func (w *holdForASecond) Oversee(ctx context.Context, stage Stage, step scenario.Step) error {
	nodes, err := stage.Aim(ctx, step)
	if err != nil {
		return err
	}
	w.targets = append(w.targets, stage.Cluster().Node(nodes[0].ID).Name)
	step.For = time.Second
	stage.Doing("taking it")
	stage.Doubt("nothing", nil)
	if err := stage.Take(ctx, step); err != nil || !stage.Fault(ctx, step.Name).Healed {
		return errors.Join(err, errors.New("it did not heal"))
	}
	return ErrHalted
}

func TestAWardenAndAmendStillWork(t *testing.T) {
	onFake(t, func(f *fixture) {
		warden := &holdForASecond{}
		f.runner.Warden = warden
		slot := Slot{Name: "old", Dir: filepath.Join(f.TempDir(), "old"), Amend: func(run *history.Run) {
			run.Description = "amended"
		}}
		steps := f.parse("steps: [{sleep: 1s}, {fault: kill}, {fault: pause}]")
		if err := f.runner.Run(f.ctx, steps, []Slot{slot}); err != nil {
			f.Fatal(err)
		}
		f.runner.Close()
		got := f.judge(slot.Dir)
		f.wantVerdict(got, checker.Pass)
		f.wantNoAction("pause")
		if !slices.Equal(warden.targets, []string{"broker-1"}) || got.run.Description != "amended" {
			f.Errorf("the warden saw %q, and the description is %q", warden.targets, got.run.Description)
		}
	})
}

func TestAnUpgradeIsRecorded(t *testing.T) {
	onFake(t, func(f *fixture) {
		got := f.run("kafka: 4.3.1\nupgrade-to: 4.4.0\nsteps: [{fault: upgrade}, {sleep: 1s}, {fault: finalize}]")
		f.wantVerdict(got, checker.Pass)
		if got.run.Kafka != "4.3.1" || got.run.UpgradedTo != "4.4.0" {
			f.Errorf("it went from %q to %q", got.run.Kafka, got.run.UpgradedTo)
		}
	})
}

func TestAMisspeltSettingIsNamed(t *testing.T) {
	spec := broker.Spec{
		Config:   map[string]string{"log.retention.hour": "1"},
		Features: map[string]int{"group.version": 1},
	}
	err := unappliedSettings(spec, map[string]string{"log.retention.hours": "168"}, nil)
	wanted := []string{"no setting log.retention.hour;", "log.retention.hours", "group.version is at level 0"}
	for _, want := range wanted {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v lacks %q", err, want)
		}
	}
}

func TestARunWaitsForTheGroupOfALaterCase(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.GroupsProcessNothing = true
		s := f.parse("cases: [{name: plain}, {name: grouped, workload: {kind: group}}]\n" +
			"steps: [{fault: kill, for: 1s}]")
		slots := []Slot{{Name: "plain", Dir: f.TempDir()}, {Name: "grouped", Dir: f.TempDir()}}
		if err := f.runner.Run(f.ctx, s, slots); err != nil {
			f.Fatal(err)
		}
		f.runner.Close()
		f.wantVerdict(f.judge(slots[0].Dir), checker.Inconclusive, reason.RunDidNotFinish)
		f.wantNoAction("kill")
	})
}

func TestOnlyAnOptionalWaitIsSkippedWithTheFaultBeforeIt(t *testing.T) {
	const steps = `
steps:
  - {fault: kill, target: broker-3}
  - {fault: pause, target: broker-3, optional: true}
  - {wait: {offline: true}, timeout: 50s, optional: %t}
`
	onFake(t, func(f *fixture) {
		started := time.Now()
		f.wantVerdict(f.run(fmt.Sprintf(steps, true)), checker.Pass)
		if took := time.Since(started); took > 40*time.Second {
			f.Errorf("it took %s", took)
		}
		f.wantVerdict(f.run(fmt.Sprintf(steps, false)), checker.Inconclusive, reason.StepDidNotFinish)
	})
}
