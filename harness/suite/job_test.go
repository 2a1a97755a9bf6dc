package suite

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/reports"
)

type noProgress struct{}

func (noProgress) Doing(string, func() string) {}
func (noProgress) Note(string)                 {}

// newJob has a scenario of each name. Each kills the leader for a second, on a fake testbed.
func newJob(t *testing.T, names ...string) Job {
	t.Helper()
	job := Job{Shard: 1, Shards: 1, Repeat: 1, Seed: 40, Out: t.TempDir(), Testbed: &fake.Testbed{}}
	for _, name := range names {
		text := fmt.Appendf(nil, "name: %q\nsteps: [{fault: kill, for: 1s}]", name)
		s, err := scenario.Parse("test.yaml", text, scenario.Overrides{})
		if err != nil {
			t.Fatal(err)
		}
		job.Scenarios = append(job.Scenarios, s)
	}
	return job
}

func testbedOf(job Job) *fake.Testbed { return job.Testbed.(*fake.Testbed) }

func mustRun(t *testing.T, job Job) reports.Result {
	t.Helper()
	var result reports.Result
	synctest.Test(t, func(t *testing.T) {
		var err error
		result, err = job.Run(t.Context(), noProgress{})
		if err != nil {
			t.Fatal(err)
		}
	})
	return result
}

// wantEntries takes each entry as its name, and then its verdict or "missing".
func wantEntries(t *testing.T, result reports.Result, want ...string) {
	t.Helper()
	var got []string
	for _, entry := range result.Scenarios {
		if entry.Missing {
			got = append(got, entry.Name+" missing")
		} else {
			got = append(got, fmt.Sprintf("%s %s", entry.Name, entry.Verdict))
		}
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func wantClusters(t *testing.T, job Job, want int) {
	t.Helper()
	if removed := len(testbedOf(job).Log("close")); removed != want {
		t.Errorf("%d clusters were removed, want %d: %q", removed, want, testbedOf(job).Log())
	}
}

func savedDescription(t *testing.T, job Job, name string) *history.Run {
	t.Helper()
	h, err := history.Open(filepath.Join(job.Out, name))
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close() //nolint:errcheck // It is only read.
	return h.Run
}

func TestRepeatsShareAClusterAndTakeTheNextSeed(t *testing.T) {
	job := newJob(t, "a", "b")
	job.Repeat = 2
	result := mustRun(t, job)
	wantEntries(t, result, "a-1 pass", "a-2 pass", "b-1 pass", "b-2 pass")
	wantClusters(t, job, 1)
	if result.ExitCode() != 0 || result.Cleanup != history.CleanupVerified {
		t.Errorf("the exit code is %d, and the clean-up is %q", result.ExitCode(), result.Cleanup)
	}
	for name, want := range map[string]int64{"a-1": 40, "a-2": 41, "b-1": 40, "b-2": 41} {
		if run := savedDescription(t, job, name); run.Seed != want || run.Plan.RepeatOf != name[:1] {
			t.Errorf("%s has the seed %d, and repeats %q", name, run.Seed, run.Plan.RepeatOf)
		}
	}
}

func TestAShardRunsItsShareAndSavesTheWholePlan(t *testing.T) {
	job := newJob(t, "a", "b", "c")
	job.Shards = 2
	result := mustRun(t, job)
	wantEntries(t, result, "a pass", "c pass")
	if planned := savedDescription(t, job, "c").Plan.Entries; !slices.Equal(planned, []string{"a", "b", "c"}) {
		t.Errorf("the saved plan is %q", planned)
	}
}

func TestTheSidesOfAComparisonTakeTurnsOnNewClusters(t *testing.T) {
	job := newJob(t, "a")
	job.After = newJob(t, "a").Scenarios
	job.Repeat = 2
	wantEntries(t, mustRun(t, job), "before-a-1 pass", "after-a-1 pass", "after-a-2 pass", "before-a-2 pass")
	wantClusters(t, job, 4)
	before := savedDescription(t, job, "before-a-2")
	after := savedDescription(t, job, "after-a-2")
	if before.Seed != after.Seed || after.Plan.Side != "after" || after.Plan.Compared != "a" {
		t.Errorf("the seeds are %d and %d, and the plan is %+v", before.Seed, after.Seed, after.Plan)
	}
}

func TestAFailureDoesNotStopTheJob(t *testing.T) {
	job := newJob(t, "a", "b")
	testbedOf(job).LostWrites = 1
	wantEntries(t, mustRun(t, job), "a fail", "b fail")
}

func TestAnUnfitScenarioIsSkippedWithoutACluster(t *testing.T) {
	job := newJob(t, "a")
	job.Unfit = map[*scenario.Scenario]string{job.Scenarios[0]: "it needs more brokers"}
	wantEntries(t, mustRun(t, job), "a skipped")
	wantClusters(t, job, 0)
}

func TestLeftoversCountAgainstEveryRunOnTheCluster(t *testing.T) {
	job := newJob(t, "a", "b")
	testbedOf(job).Errors = map[string]error{"close": errors.New("a container is left")}
	result := mustRun(t, job)
	if result.ExitCode() == 0 || result.Cleanup != history.CleanupUnverified {
		t.Errorf("the exit code is %d, and the clean-up is %q", result.ExitCode(), result.Cleanup)
	}
	for _, name := range []string{"a", "b"} {
		if cleanup := savedDescription(t, job, name).Cleanup; cleanup != history.CleanupUnverified {
			t.Errorf("the clean-up of %s is saved as %q", name, cleanup)
		}
	}
}

func TestLeftoversAreReportedWhenNoRunCouldBeSaved(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		job := newJob(t, "a")
		testbedOf(job).Errors = map[string]error{"close": errors.New("a container is left")}
		testbedOf(job).OnAction = func(action string) {
			if !strings.HasPrefix(action, "kill") {
				return
			}
			if err := os.RemoveAll(job.Out); err != nil {
				t.Error(err)
			}
		}
		if _, err := job.Run(t.Context(), noProgress{}); !errors.Is(err, broker.ErrLeftovers) {
			t.Errorf("got %v, want it to say that the clean-up is not verified", err)
		}
	})
}

func TestAnInterruptedJobJudgesWhatItHasAndCannotPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		job := newJob(t, "a", "b", "c")
		bed := testbedOf(job)
		bed.OnAction = func(string) {
			if len(bed.Log("kill")) == 2 {
				interrupt()
			}
		}
		result, err := job.Run(ctx, noProgress{})
		if err != nil || result.ExitCode() == 0 {
			t.Fatalf("the exit code is %d, and the error is %v", result.ExitCode(), err)
		}
		wantEntries(t, result, "a pass", "b inconclusive", "c missing")
		wantClusters(t, job, 1)
	})
}

func TestWhatWasFoundIsKeptWhenAJobCannotGoOn(t *testing.T) {
	job := newJob(t, "a", "b", "c")
	testbedOf(job).OnAction = func(string) {
		// A file takes the place of the second run's directory.
		if err := os.WriteFile(filepath.Join(job.Out, "b"), nil, 0o600); err != nil {
			t.Error(err)
		}
	}
	wantEntries(t, mustRun(t, job), "a pass", "b missing", "c missing")
}

func TestAllowKnownIsSavedWithEachRun(t *testing.T) {
	job := newJob(t, "a")
	job.AllowKnown = true
	mustRun(t, job)
	run := savedDescription(t, job, "a")
	if !run.AllowKnown || !strings.HasSuffix(strings.Join(run.Replay, " "), " --allow-known") {
		t.Errorf("got %+v", run)
	}
}
