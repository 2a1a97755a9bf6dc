package main

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/outdir"
	"github.com/ackproof/ackproof/reports"
)

// savedRun returns a run directory with two acknowledged writes. The final read has both, or only the second.
func savedRun(t *testing.T, losing bool) string {
	t.Helper()
	dir := t.TempDir()
	orders := history.Partition{Topic: "orders"}
	workload := history.Workload{Kind: "append", Acks: "all"}
	recorder, err := history.Create(dir, history.Run{Name: "two-writes", Workload: workload})
	if err != nil {
		t.Fatal(err)
	}
	var kept []history.Record
	for i := range int64(2) {
		start := time.Duration(i+1) * time.Second
		recorder.Send(history.Send{
			Partition: orders, Value: i, Offset: i, Txn: history.None, Outcome: history.Acked,
			Start: start, End: start + 1,
		})
		if i > 0 || !losing {
			kept = append(kept, history.Record{Offset: i, Value: i})
		}
	}
	recorder.Final(history.Final{Partition: orders, Records: kept})
	recorder.FinalEnd(history.FinalEnd{Partition: orders, Count: int64(len(kept))})
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAVerdictThatCannotBeSavedIsShownAndIsNoPass(t *testing.T) {
	for _, c := range []struct {
		losing bool
		shown  string
		code   int
	}{{true, "lost 1 of 2", exitFail}, {false, "lost none of 2", exitInconclusive}} {
		f := newFixture(t)
		run := savedRun(t, c.losing)
		blocked := t.TempDir()
		must(t, os.Mkdir(filepath.Join(blocked, "result.json"), 0o755))
		f.run("report", run, "--out", blocked, "--json").want(c.code, c.shown, "could not all be written")

		result, err := reports.Rebuild(t.Context(), run)
		must(t, err)
		onFullDisk := func(c *cli) int { return c.finish(c.concludeWithoutFolder(result, false, syscall.ENOSPC)) }
		f.capture(onFullDisk).want(c.code, c.shown, "could not all be written")
	}
}

func TestReportAndCheckLeaveALockedFolderAlone(t *testing.T) {
	f := newFixture(t)
	run := savedRun(t, false)
	unlock, err := outdir.Lock(run)
	must(t, err)
	f.run("check", run, "--out", run).want(exitUsage, "another ackproof")
	f.run("report", run).want(exitUsage, "another ackproof")
	if _, err := os.Stat(filepath.Join(run, "result.json")); err == nil {
		t.Error("result.json was written")
	}
	unlock()
	f.run("check", run, "--out", run).want(0)
	f.run("report", run).want(0)
}

func TestAnExportedHistoryGetsTheVerdictOfItsRun(t *testing.T) {
	f := newFixture(t)
	run := savedRun(t, true)
	f.run("check", run).want(exitFail, "lost 1 of 2")
	f.stdin = f.run("export", run).want(0).stdout
	f.run("check", "-").want(exitFail, "lost 1 of 2")
	f.run("check", writeFile(t, "history.jsonl", f.stdin)).want(exitFail, "lost 1 of 2")
}

func TestReportMergesShardsAndTrendReadsTheResult(t *testing.T) {
	onFakeClock(t, func(f *fixture) {
		f.runSeeded("run", "leader-kill", "--repeat", "2", "--shard", "1/2", "--out", "one").want(0)
		f.runSeeded("run", "leader-kill", "--repeat", "2", "--shard", "2/2", "--out", "two").want(0)
		merged := f.run("report", "one", "two", "--out", "nights/first", "--json").want(0).result()
		if len(merged.Scenarios) != 2 {
			f.Errorf("%d runs were merged, want 2", len(merged.Scenarios))
		}
		f.run("check", "one").want(exitUsage, "name one run in it")
		f.run("trend", "nights").want(0, "leader-kill")
		f.run("trend", "nights", "--json").want(0, `"version"`)
	})
}
