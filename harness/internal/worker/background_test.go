package worker

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/reports"
)

// runInBackground runs one fault as the runs a, b and c. It returns their headings, starts, writes and verdicts.
func runInBackground(t *testing.T, fault, out string, bed *fake.Testbed) (order []string, err error) {
	t.Helper()
	s, err := scenario.Parse("test.yaml", []byte("steps: [{fault: "+fault+"}]"), scenario.Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	shown := &notes{}
	judged := func(entries []reports.Entry) {
		for _, entry := range entries {
			shown.Note("verdict " + entry.Name)
		}
	}
	synctest.Test(t, func(t *testing.T) {
		names := []string{"a", "b", "c"}
		err = NewPool(1, harness.Runner{Progress: shown, Testbed: bed}).Run(t.Context(), func(w *Worker) (bool, error) {
			slot := harness.Slot{Name: names[0], Dir: filepath.Join(out, names[0])}
			names = names[1:]
			w.Announce("heading " + slot.Name)
			return len(names) > 0, w.RunAndJudgeInBackground(t.Context(), s, []harness.Slot{slot}, judged)
		})
	})
	for _, line := range shown.lines {
		switch {
		case strings.HasPrefix(line, "starting Kafka"):
			order = append(order, "start")
		case line == "waiting for the first writes":
			order = append(order, "write")
		case strings.HasPrefix(line, "heading"), strings.HasPrefix(line, "verdict"):
			order = append(order, line)
		}
	}
	return order, err
}

func TestTheNextClusterStartsWhileARunIsJudged(t *testing.T) {
	for fault, want := range map[string]string{
		"wipe": "heading a, start, write, start, verdict a, heading b, write, " +
			"start, verdict b, heading c, write, verdict c",
		// The cluster is kept after a kill, unless the run failed.
		"kill": "heading a, start, write, verdict a, heading b, write, verdict b, heading c, write, verdict c",
	} {
		order, err := runInBackground(t, fault, t.TempDir(), &fake.Testbed{})
		if got := strings.Join(order, ", "); err != nil || got != want {
			t.Errorf("%s: got %q and %v, want %q", fault, got, err, want)
		}
	}
}

func TestAnErrorOfABackgroundCheckEndsTheJob(t *testing.T) {
	out := t.TempDir()
	ops := filepath.Join(out, "a", "ops.bin")
	bed := &fake.Testbed{OnClose: func() error { return os.WriteFile(ops, []byte("damaged"), 0o600) }}
	order, err := runInBackground(t, "wipe", out, bed)
	if err == nil || !strings.Contains(err.Error(), ops) {
		t.Errorf("got %v, want it to name %s", err, ops)
	}
	if !slices.Contains(order, "verdict b") || history.IsRunDir(filepath.Join(out, "c")) {
		t.Errorf("got %q, want b to be judged and c not to be run", order)
	}
}
