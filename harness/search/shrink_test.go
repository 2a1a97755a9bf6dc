package search

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/reports"
)

func TestARunWithANewDoubtDoesNotReproduceTheFailure(t *testing.T) {
	clean := reports.Entry{Anomalies: map[string]int64{checker.LostWrite: 1}}
	clean.Cause = &checker.Cause{Class: checker.SettingsAllow}
	doubtful := clean
	doubtful.Doubts = 1
	k := shrinker{Shrinking: Shrinking{Failed: clean, Anomaly: checker.LostWrite}}
	if !k.reproducedWithoutNewDoubt(clean) || !k.reproduced(doubtful) || k.reproducedWithoutNewDoubt(doubtful) {
		t.Error("both runs show the anomaly, and only the one without a doubt should count")
	}
	k.Failed = doubtful
	if !k.reproducedWithoutNewDoubt(doubtful) {
		t.Error("a failure that was itself in doubt cannot be shrunk")
	}
}

// losesAfterAKill is a testbed that loses writes in each run that kills a broker.
func losesAfterAKill() *fake.Testbed {
	bed := &fake.Testbed{}
	bed.OnAction = func(action string) {
		switch action {
		case "start-workload":
			bed.LostWrites = 0
		case "final-read":
			actions := bed.Log("kill", "start-workload")
			if strings.HasPrefix(actions[len(actions)-1], "kill") {
				bed.LostWrites = 2
			}
		}
	}
	return bed
}

func TestAShrinkKeepsOnlyTheFaultThatLosesWrites(t *testing.T) {
	const file = "steps: [{fault: pause, for: 100ms}, {fault: kill, for: 100ms}, {fault: delay, for: 100ms}]"
	s, err := scenario.Parse("three.yaml", []byte(file), scenario.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		bed := losesAfterAKill()
		dir := filepath.Join(t.TempDir(), "failed")
		runner := harness.Runner{Progress: noProgress{}, Testbed: bed}
		err := runner.Run(t.Context(), s, []harness.Slot{{Name: "failed", Dir: dir}})
		runner.Close()
		if err != nil {
			t.Fatal(err)
		}
		failed, err := reports.Load(t.Context(), dir)
		if err != nil {
			t.Fatal(err)
		}
		shrinking := Shrinking{
			Scenario: s, Failed: failed[0], Tries: 1, Repeat: 2, Budget: time.Hour, Out: t.TempDir(), Testbed: bed,
		}
		if err := shrinking.Check(); err != nil {
			t.Fatal(err)
		}
		result, err := shrinking.Run(t.Context(), noProgress{})
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Shrunk; !got.Minimal || got.FaultsBefore != 3 || got.Faults != 1 || got.Reproduced != 2 {
			t.Errorf("got %+v", got)
		}
		saved, err := os.ReadFile(filepath.Join(shrinking.Out, ShrunkFile))
		if err != nil || !strings.HasSuffix(string(saved), "steps:\n  - {fault: kill, for: 100ms}\n") {
			t.Errorf("got\n%s(%v)", saved, err)
		}
	})
}
