package harness

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/reason"
)

// soak leaves its fault in force, so only the end of a round can heal it.
func (f *fixture) soak(duration time.Duration) judged {
	f.Helper()
	const file = "steps: [{fault: kill, target: broker-2}, {sleep: 2s}]"
	s, err := scenario.Parse("test.yaml", []byte(file), scenario.Overrides{Soak: duration})
	if err != nil {
		f.Fatal(err)
	}
	dir := filepath.Join(f.TempDir(), "orders")
	if err := f.runner.Run(f.ctx, s, []Slot{{Name: "orders", Dir: dir}}); err != nil {
		f.Fatal(err)
	}
	f.runner.Close()
	return f.judge(dir)
}

func TestASoakRepeatsItsStepsOnOneClusterUntilItsTimeIsUp(t *testing.T) {
	onFake(t, func(f *fixture) {
		started := time.Now()
		got := f.soak(30 * time.Second)
		f.wantVerdict(got, checker.Pass)
		rounds := len(f.bed.Log("kill"))
		if took := time.Since(started); rounds < 8 || took < 30*time.Second || took > 36*time.Second {
			f.Errorf("%d rounds took %s", rounds, took)
		}
		f.wantActions(append(slices.Repeat([]string{"kill broker-2", "up broker-2"}, rounds), "close")...)
		if replay := strings.Join(got.run.Replay, " "); !strings.Contains(replay, "--soak 30s") {
			f.Errorf("the replay command is %q", replay)
		}
	})
}

func TestASoakThatEndsEarlyCannotPass(t *testing.T) {
	onFake(t, func(f *fixture) {
		f.bed.Errors = map[string]error{"kill": errScripted}
		f.wantVerdict(f.soak(time.Minute), checker.Inconclusive, reason.FaultNotProven)
		if rounds := len(f.bed.Log("kill")); rounds != 1 {
			f.Errorf("it went on for %d rounds", rounds)
		}
	})
}
