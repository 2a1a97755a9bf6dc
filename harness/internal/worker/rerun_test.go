package worker

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
)

func TestAFailureOnAReusedClusterIsRunAgainAndStillFails(t *testing.T) {
	for _, c := range []struct {
		losingRuns []int
		want       history.Rerun
	}{
		{[]int{2, 3}, history.Reproduced},
		{[]int{2}, history.NotReproduced},
	} {
		bed := &fake.Testbed{}
		bed.OnAction = func(action string) {
			if action == "create-topic run-1" || action == "create-topic rerun-run-1" {
				bed.LostWrites = 0
				if slices.Contains(c.losingRuns, len(bed.Log("create-topic"))) {
					bed.LostWrites = 2
				}
			}
		}
		entries, _ := runTimes(t, bed, 1, 2)
		// The saved run must say the same as the job did.
		saved, err := reports.Load(t.Context(), entries[1].Dir)
		if err != nil {
			t.Fatal(err)
		}
		for _, got := range []reports.Entry{entries[1], saved[0]} {
			doubted := reason.Has(got.Why, reason.NotReproduced)
			if got.Verdict != checker.Fail || got.Rerun != c.want || doubted != (c.want == history.NotReproduced) {
				t.Errorf("got %s with the rerun %q and %+v, want %q", got.Verdict, got.Rerun, got.Why, c.want)
			}
		}
		if started, removed := len(bed.Log("create-topic")), len(bed.Log("close")); started != 3 || removed != 2 {
			t.Errorf("there were %d runs on %d clusters", started, removed)
		}
	}
}

func TestAFailureOnANewClusterIsNotRunAgainAndEndsItsCluster(t *testing.T) {
	bed := &fake.Testbed{LostWrites: 2}
	entries, _ := runTimes(t, bed, 1, 2)
	if entries[1].ReusedCluster || len(bed.Log("create-topic")) != 2 || len(bed.Log("close")) != 2 {
		t.Errorf("got %q", bed.Log())
	}
}

func TestWhatARerunLeavesBehindIsReported(t *testing.T) {
	bed := &fake.Testbed{}
	bed.OnAction = func(action string) {
		if action == "create-topic run-1" {
			bed.LostWrites = 2
		}
	}
	bed.OnClose = func() error {
		if len(bed.Log("create-topic rerun")) > 0 {
			return broker.ErrLeftovers
		}
		return nil
	}
	if entries, _ := runTimes(t, bed, 1, 2); entries[1].Cleanup != history.CleanupUnverified {
		t.Errorf("the clean-up is %q", entries[1].Cleanup)
	}
}
