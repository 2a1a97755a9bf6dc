package main

import (
	"os"
	"path/filepath"
	"strings"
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
	dir, orders := t.TempDir(), history.Partition{Topic: "orders"}
	recorder, err := history.Create(dir, history.Run{Name: "two-writes", Workload: history.Workload{Kind: "append", Acks: "all"}})
	if err != nil {
		t.Fatal(err)
	}
	var kept []history.Record
	for i := range int64(2) {
		start := time.Duration(i+1) * time.Second
		recorder.Send(history.Send{
			Partition: orders, Value: i, Offset: i, Txn: history.None, Outcome: history.Acked, Start: start, End: start + 1,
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

// screenOf returns what a command printed, and its exit code.
func screenOf(t *testing.T, command func() error) (string, int) {
	t.Helper()
	t.Setenv("GITHUB_STEP_SUMMARY", "")
	screen, err := os.Create(filepath.Join(t.TempDir(), "screen"))
	if err != nil {
		t.Fatal(err)
	}
	stdout, stderr := os.Stdout, os.Stderr
	os.Stdout, os.Stderr = screen, screen
	code := exitCodeOf(command())
	os.Stdout, os.Stderr = stdout, stderr
	if err := screen.Close(); err != nil {
		t.Fatal(err)
	}
	shown, err := os.ReadFile(screen.Name())
	if err != nil {
		t.Fatal(err)
	}
	return string(shown), code
}

func TestAVerdictThatCannotBeSavedIsShownAndIsNoPass(t *testing.T) {
	for _, c := range []struct {
		losing bool
		shown  string
		code   int
	}{{true, "lost 1 of 2", 1}, {false, "lost none of 2", exitInconclusive}} {
		result, err := reports.Rebuild(t.Context(), savedRun(t, c.losing))
		if err != nil {
			t.Fatal(err)
		}
		blocked := t.TempDir()
		if err := os.Mkdir(filepath.Join(blocked, "result.json"), 0o755); err != nil {
			t.Fatal(err)
		}
		for name, command := range map[string]func() error{
			"a report cannot be written": func() error { return conclude(result, blocked, true) },
			"no room for the folder":     func() error { return concludeWithoutFolder(result, false, syscall.ENOSPC) },
		} {
			shown, code := screenOf(t, command)
			if code != c.code || !strings.Contains(shown, c.shown) || !strings.Contains(shown, "could not all be written") {
				t.Errorf("%s: exit code %d after:\n%s", name, code, shown)
			}
		}
	}
}

func TestReportAndCheckLeaveALockedFolderAlone(t *testing.T) {
	run := savedRun(t, false)
	unlock, err := outdir.Lock(run)
	if err != nil {
		t.Fatal(err)
	}
	check := checkCommand()
	check.SetArgs([]string{run, "--out", run})
	commands := []func() error{check.Execute, func() error { return report(t.Context(), []string{run}, run, false) }}
	for _, command := range commands {
		if shown, code := screenOf(t, command); code != 2 || !strings.Contains(shown, "another ackproof") {
			t.Errorf("exit code %d after:\n%s", code, shown)
		}
	}
	if _, err := os.Stat(filepath.Join(run, "result.json")); err == nil {
		t.Error("result.json was written")
	}
	unlock()
	for _, command := range commands {
		if shown, code := screenOf(t, command); code != 0 {
			t.Errorf("once unlocked, exit code %d after:\n%s", code, shown)
		}
	}
}
