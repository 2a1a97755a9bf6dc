package drill

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

func TestALabDrillTakesItsFaultsOneAtATime(t *testing.T) {
	inLab(t, func(f *fixture) {
		f.drill.Steps = []string{"hard-kill", "preferred-election", "graceful-stop"}
		f.drill.Holds = []string{"hard-kill=7s"}
		got := f.run(checker.Pass)
		f.wantFaults("elect", "stop broker-2", "up broker-2", "kill broker-3", "up broker-3")
		for _, step := range got.Drill.Steps {
			held := step.Ended.Sub(step.Started).Round(time.Second)
			if step.Name == "hard-kill" && held != 7*time.Second {
				f.Errorf("the kill was held for %s", held)
			}
		}
		replay := []string{strings.Join(got.saved.Replay, " ")}
		wantText(f.T, replay, "ackproof drill --lab scenario.yaml --seed 7", "--steps hard-kill", "--hold hard-kill=7s")
		wantText(f.T, got.saved.Drill.CleanupProof, "The lab was removed")
		if got.Drill.Mode != history.OnLab || got.Drill.ClusterID != "fake-cluster" {
			f.Errorf("the drill was recorded as %+v", got.Drill)
		}
	})
}

func TestASlowFailoverIsOverBudgetAndALostWriteFails(t *testing.T) {
	inLab(t, func(f *fixture) {
		f.useSteps("{fault: kill, target: leader, for: 12s}")
		f.bed.NoFailover = true
		f.run(checker.OverBudget, reason.OverBudget)
	})
	inLab(t, func(f *fixture) {
		f.useSteps(stopThird)
		f.bed.LostWrites = 1
		f.run(checker.Fail, reason.Anomaly)
	})
}

func TestADrillOnAnExistingCluster(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.drill.Steps = []string{"graceful-stop", "controller-stop", "isolation"}
		got := f.run(checker.Pass)
		f.wantFaults("stop broker-1", "up broker-1", "stop controller-7", "up controller-7",
			"apply broker-2", "undo broker-2")
		f.wantCleanedUp(got)
		wantText(f.T, got.saved.Drill.CleanupProof, "Node 1: no rule and no journal of a drill is left; Kafka runs")
		if got.Runtime != "existing" || got.Kafka != "4.3.1" || got.saved.Replay != nil {
			f.Errorf("it was saved with the runtime %q, Kafka %q and %q", got.Runtime, got.Kafka, got.saved.Replay)
		}
		first := f.existing.attachedWith.Hosts[1]
		if first.ClientPort != 9092 || !slices.Equal(first.PeerPorts, []uint16{9091, 9092, 9093}) {
			f.Errorf("the faults were given the ports of %+v", first)
		}
	})
}

func TestTheOperatorMaySkipAStepOrQuit(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.useSteps(stopLeader, stopThird, "{name: third, fault: stop, for: 1s}", "{name: last, fault: stop, for: 1s}")
		answers := []Answer{Skip, Go, Quit}
		var questions []string
		f.drill.Pause = func(_ context.Context, question string) Answer {
			questions = append(questions, question)
			return answers[len(questions)-1]
		}
		got := f.run(checker.Pass)
		f.wantFaults("stop broker-3", "up broker-3")
		f.wantCleanedUp(got)
		wantText(f.T, questions, "Next is second: stop broker-3 gracefully with `echo stop`, for 5s.")
		const quit = "the operator ended the drill before it"
		for i, want := range []string{"the operator skipped it", "", quit, quit} {
			if step := got.Drill.Steps[i]; step.Skipped != want {
				f.Errorf("%s was skipped because %q, want %q", step.Name, step.Skipped, want)
			}
		}
	})
}

func TestAnInterruptedQuestionIsNotTheOperatorsChoice(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.useSteps(stopLeader)
		f.drill.Pause = func(context.Context, string) Answer {
			f.interrupt()
			return Quit
		}
		got := f.run(checker.Inconclusive, reason.Interrupted)
		f.wantFaults()
		if skipped := got.Drill.Steps[0].Skipped; skipped != "" {
			f.Errorf("the step was skipped because %q", skipped)
		}
	})
}

func TestTheClusterIsCheckedAgainBeforeEachFault(t *testing.T) {
	for refusal, worsen := range map[string]func(e *fakeExisting){
		"did not return to a full ISR":  func(e *fakeExisting) { e.editOrders = shrinkISR },
		"second on broker-3 would take": func(e *fakeExisting) { e.minISR = "3" },
		"ACLs hide 1 topic":             func(e *fakeExisting) { e.hiddenTopic = "payroll" },
		"could not be read before second": func(e *fakeExisting) {
			e.failing[kmsg.DescribeConfigs] = errors.New("connection reset")
		},
	} {
		onExisting(t, func(f *fixture) {
			f.useSteps("{name: first, fault: stop, target: leader, for: 1s}", stopThird)
			f.when("== second", func() { worsen(f.existing) })
			got := f.run(checker.Refused, reason.Refused)
			wantText(f.T, got.Reasons, refusal)
			f.wantFaults("stop broker-1", "up broker-1")
			f.wantCleanedUp(got)
		})
	}
}

func TestUnplannedDamageEndsTheFaultAndTheDrill(t *testing.T) {
	// The cluster is already watched when the hold begins, so the fakes are changed beforehand, and wait for holding.
	for damage, prepare := range map[string]func(f *fixture, holding *atomic.Bool){
		"controller-9 has stopped answering too": func(f *fixture, _ *atomic.Bool) {
			f.when("holding it for", func() {
				f.bed.Cluster().SetSilent(9, true)
				time.AfterFunc(5*time.Second, func() { f.bed.Cluster().SetSilent(9, false) })
			})
		},
		"short of another replica": func(f *fixture, holding *atomic.Bool) {
			f.existing.editOrders = func(p *history.PartitionState) {
				if holding.Load() {
					p.ISR = []int32{p.Leader}
				}
			}
		},
		"can no longer be watched": func(f *fixture, holding *atomic.Bool) {
			answer := f.bed.OnRequest
			f.bed.OnRequest = func(node int32, request kmsg.Request) (kmsg.Response, error) {
				if holding.Load() {
					return nil, errors.New("reset")
				}
				return answer(node, request)
			}
		},
	} {
		onExisting(t, func(f *fixture) {
			f.useSteps(stopLeader, stopThird)
			var holding atomic.Bool
			prepare(f, &holding)
			f.when("holding it", func() { holding.Store(true) })
			got := f.run(checker.Refused, reason.Refused)
			wantText(f.T, got.Reasons, "first was ended after 2s", damage)
			f.wantFaults("stop broker-1", "up broker-1")
			f.wantCleanedUp(got)
		})
	}
}

func TestTheClusterIsWatchedWhileAStopOrStartCommandRuns(t *testing.T) {
	for command, held := range map[string]string{"stop broker-3": "0s", "up broker-3": "5s"} {
		onExisting(t, func(f *fixture) {
			f.useSteps(stopThird, stopLeader)
			f.bed.OnAction = func(action string) {
				if action != command {
					return
				}
				f.bed.Cluster().SetSilent(9, true)
				time.Sleep(time.Minute)
				f.bed.Cluster().SetSilent(9, false)
				f.mu.Lock()
				defer f.mu.Unlock()
				wantText(f.T, f.progress, "DAMAGE: controller-9 has stopped answering too")
			}
			got := f.run(checker.Refused, reason.Refused)
			wantText(f.T, got.Reasons, "second was ended after "+held)
			f.wantFaults("stop broker-3", "up broker-3")
		})
	}
}

func TestDamageIsRecordedEvenIfTheStopCommandThenFails(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.useSteps(stopThird)
		f.bed.Errors = map[string]error{"stop broker-3": errors.New("it timed out")}
		f.bed.OnAction = func(action string) {
			if action == "stop broker-3" {
				f.bed.Cluster().SetSilent(9, true)
				time.Sleep(time.Minute)
				f.bed.Cluster().SetSilent(9, false)
			}
		}
		wantText(f.T, f.run(checker.Refused).Drill.Refused, "controller-9 has stopped answering too")
	})
}

func TestDamageThatShowsOnlyOnceIsIgnored(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.useSteps(stopThird)
		var shrunk atomic.Bool
		f.existing.editOrders = func(p *history.PartitionState) {
			if shrunk.Load() {
				p.ISR = []int32{p.Leader}
			}
		}
		f.when("holding it", func() {
			shrunk.Store(true)
			time.AfterFunc(pollInterval*3/2, func() { shrunk.Store(false) })
		})
		f.run(checker.Pass)
	})
}

func TestAnInterruptedDrillHealsAndCleansUp(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.useSteps(dropLeader, stopThird)
		f.drill.Target.AllowBlackout = true
		f.when("holding it", func() { time.AfterFunc(time.Second, f.interrupt) })
		got := f.run(checker.Inconclusive, reason.Interrupted)
		f.wantFaults("apply broker-1", "undo broker-1")
		f.wantCleanedUp(got)
		if got.Drill.Refused != nil {
			f.Errorf("a safety check was blamed: %q", got.Drill.Refused)
		}
	})
}

func TestAFailureDuringAFaultHealsAndCleansUp(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.useSteps(stopLeader, stopThird)
		f.when("holding it", func() {
			f.existing.hosts[2].lose()
			f.bed.Cluster().Fail(errors.New("broker-2's agent is lost"))
		})
		got := f.run(checker.Inconclusive, reason.NodeFailed)
		f.wantFaults("stop broker-1", "up broker-1")
		f.wantCleanedUp(got)
		if kept, lost := f.existing.hosts[1], f.existing.hosts[2]; kept.agentsStarted != 1 || lost.agentsStarted != 2 {
			f.Errorf("the hosts had %d and %d agents, want 1 and 2", kept.agentsStarted, lost.agentsStarted)
		}
	})
}

// actAsOperator makes the test the operator of a manual drill, who makes broker-1 silent for that long.
func (f *fixture) actAsOperator(silence time.Duration) {
	f.drill.Target.Manual, f.drill.Target.Inventory = true, nil
	f.when("waiting for you", func() {
		const reaction = time.Second
		time.AfterFunc(reaction, func() { f.bed.Cluster().SetSilent(1, true) })
		time.AfterFunc(reaction+silence, func() { f.bed.Cluster().SetSilent(1, false) })
	})
}

func TestAManualDrillOnlyInstructsTheOperator(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.useSteps("{fault: stop, target: leader, for: 3s}")
		f.actAsOperator(8 * time.Second)
		got := f.run(checker.Pass)
		wantText(f.T, f.progress, "now stop broker-1 gracefully", "now start broker-1 again")
		f.wantFaults()
		f.wantCleanedUp(got)
		if got.Drill.Mode != history.ByHand || f.existing.hosts[1].agentsStarted > 0 {
			f.Errorf("the mode is %q, or an agent was started", got.Drill.Mode)
		}
	})
}

func TestOnlyABlackoutCanBeUndoneTooSoon(t *testing.T) {
	onExisting(t, func(f *fixture) {
		f.useSteps(dropLeader)
		f.drill.Target.AllowBlackout = true
		f.actAsOperator(4 * time.Second)
		f.run(checker.Inconclusive, reason.FaultUndoneTooSoon)
	})
	onExisting(t, func(f *fixture) {
		f.useSteps(stopLeader)
		f.actAsOperator(4 * time.Second)
		f.run(checker.Pass)
	})
}
