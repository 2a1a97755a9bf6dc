package search

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/internal/known"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/reports"
	"github.com/ackproof/ackproof/workloads"
)

func TestASkipIsUnderstoodWhateverItsWords(t *testing.T) {
	const file = "workload: {kind: transaction}\nsteps: [{fault: power-loss, target: leader}, {heal: all}]"
	s, err := scenario.Parse("x.yaml", []byte(file), scenario.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	after := func(skipped history.Run) (*space, error) {
		x, err := Exploration{Shard: 1}.newExplorer(noProgress{})
		if err != nil {
			t.Fatal(err)
		}
		skipped.Kafka, skipped.Skipped = "4.4.0", nemesis.Disks.Fix
		return x.space, x.doWithout(s, &skipped)
	}
	g, err := after(history.Run{MissingFacility: nemesis.Disks.Name})
	if err != nil || len(g.missingFacilities) != 1 || !slices.Contains(g.workloads, workloads.Transaction) {
		t.Errorf("without disks, got %v, %v, %v", g.missingFacilities, g.workloads, err)
	}
	g, err = after(history.Run{})
	if err != nil || len(g.missingFacilities) != 0 || slices.Contains(g.workloads, workloads.Transaction) {
		t.Errorf("with no facility named, got %v, %v, %v", g.missingFacilities, g.workloads, err)
	}
	if _, err := after(history.Run{SkippedCode: reason.NoRuntime}); err == nil {
		t.Error("the search goes on with no runtime")
	}
}

func TestARunThatMetAKnownDefectIsKept(t *testing.T) {
	x := explorer{timesSeen: map[string]int{}}
	if x.worthKeeping(reports.Entry{Verdict: checker.Pass}) {
		t.Error("a clean pass is kept")
	}
	if !x.worthKeeping(reports.Entry{Verdict: checker.Pass, Known: []string{"skipped-marker"}, KnownAllowed: true}) {
		t.Error("the evidence of a known defect is deleted")
	}
}

func TestAClusterIsKeptAfterNoAnomalyButRestartDuplicates(t *testing.T) {
	met := func(allowed bool, defects ...string) reports.Entry {
		duplicates := map[string]int64{checker.Duplicate: 1}
		return reports.Entry{Verdict: checker.Pass, Anomalies: duplicates, Known: defects, KnownAllowed: allowed}
	}
	inconclusive := met(true, known.RestartDuplicates)
	inconclusive.Verdict = checker.Inconclusive
	for _, entry := range []reports.Entry{{Verdict: checker.Pass}, met(true, known.RestartDuplicates)} {
		if mayLeaveSomething(entry) {
			t.Errorf("the cluster is removed after %v", entry.Known)
		}
	}
	for _, entry := range []reports.Entry{
		met(false), met(false, known.RestartDuplicates), met(true, known.RestartDuplicates, known.SkippedMarker),
		inconclusive,
	} {
		if !mayLeaveSomething(entry) {
			t.Errorf("the cluster is kept after %v (allowed: %t)", entry.Known, entry.KnownAllowed)
		}
	}
}

// onFake is a search on a fake testbed, with one fault in each schedule.
func onFake(t *testing.T, bed *fake.Testbed, budget time.Duration) Exploration {
	return Exploration{Seed: 1, Shard: 1, Shards: 1, Faults: 1, Budget: budget, Out: t.TempDir(), Testbed: bed}
}

func mustExplore(t *testing.T, e Exploration) (result reports.Result) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		var err error
		result, err = e.Run(t.Context(), noProgress{})
		if err != nil {
			t.Fatal(err)
		}
	})
	return result
}

func TestASearchSavesEachScheduleAndDropsTheRunsThatPassed(t *testing.T) {
	bed := &fake.Testbed{}
	e := onFake(t, bed, 20*time.Second)
	e.Shard, e.Shards = 2, 3
	result := mustExplore(t, e)
	if len(result.Scenarios) < 2 || result.Scenarios[1].Name != "schedule-5" {
		t.Fatalf("got %+v", result.Scenarios)
	}
	for _, entry := range result.Scenarios {
		if entry.Verdict != checker.Pass || len(entry.Faults) != 1 || entry.Cleanup != history.CleanupVerified {
			t.Errorf("got %s, with %d faults and cleanup %q", entry.Headline(), len(entry.Faults), entry.Cleanup)
		}
		if _, err := os.Stat(filepath.Join(e.Out, entry.Name)); err == nil {
			t.Errorf("%s was kept", entry.Name)
		}
		saved, err := os.ReadFile(entry.Schedule)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := scenario.Parse(entry.Schedule, saved, scenario.Overrides{}); err != nil {
			t.Error(err)
		}
	}
	if summary := result.Exploration; summary.States == 0 || summary.CutShort != "" || summary.Seconds < 20 {
		t.Errorf("got %+v", summary)
	}
	if len(bed.Log("close")) != len(bed.Log("start"))-len(bed.Log("start-workload")) {
		t.Errorf("a cluster was left behind: %q", bed.Log())
	}
}

func TestFailFastKeepsTheFirstFailureAndStops(t *testing.T) {
	e := onFake(t, &fake.Testbed{LostWrites: 2}, time.Hour)
	e.FailFast = true
	e.AllowKnown = true
	result := mustExplore(t, e)
	if len(result.Scenarios) != 1 || result.Scenarios[0].Verdict != checker.Fail {
		t.Fatalf("got %+v", result.Scenarios)
	}
	run, err := history.ReadRun(result.Scenarios[0].Dir)
	if err != nil || !run.AllowKnown {
		t.Errorf("the saved run is %+v (%v)", run, err)
	}
}

func TestASearchGivesUpOnAClusterThatNeverStarts(t *testing.T) {
	bed := &fake.Testbed{Errors: map[string]error{"start": errors.New("out of memory")}}
	result := mustExplore(t, onFake(t, bed, time.Hour))
	gaveUp := strings.Contains(result.Exploration.CutShort, "first fault")
	if !gaveUp || len(result.Scenarios) != maxWithoutFaults || result.Verdict == checker.Pass {
		t.Errorf("got %s after %+v", result.Verdict, result.Exploration)
	}
}

func TestAnInterruptedSearchDoesNotPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), time.Second, errors.New("interrupted"))
		defer cancel()
		result, err := onFake(t, &fake.Testbed{}, time.Hour).Run(ctx, noProgress{})
		if err != nil || result.Exploration.CutShort != "interrupted" || result.Verdict == checker.Pass {
			t.Errorf("got %s after %+v (%v)", result.Verdict, result.Exploration, err)
		}
	})
}
