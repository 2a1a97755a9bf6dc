package worker

import (
	"errors"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/history"
)

// savedRun saves a run with one acknowledged write, and a complete final read of the given records.
func savedRun(t *testing.T, run history.Run, read ...history.Record) harness.Slot {
	t.Helper()
	dir := t.TempDir()
	p := history.Partition{Topic: "orders"}
	r, err := history.Create(dir, run)
	if err != nil {
		t.Fatal(err)
	}
	r.Send(history.Send{Partition: p, Value: 7, End: 1, Outcome: history.Acked, Txn: history.None})
	r.Final(history.Final{Partition: p, Records: read})
	r.FinalEnd(history.FinalEnd{Partition: p, Count: int64(len(read))})
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	return harness.Slot{Dir: dir}
}

func TestARunThatWasNotSavedWholeShowsItsLossAndCannotPass(t *testing.T) {
	w := &Worker{Runner: harness.Runner{Progress: &notes{}}}
	whole := savedRun(t, history.Run{}, history.Record{Value: 7})
	entries, err := w.Judge(t.Context(), []harness.Slot{whole}, nil)
	if err != nil || entries[0].Verdict != checker.Pass {
		t.Fatalf("with space on the disk, got %+v, %v", entries, err)
	}
	absent := harness.Slot{Dir: filepath.Join(t.TempDir(), "absent")}
	slots := []harness.Slot{absent, savedRun(t, history.Run{Skipped: "no Java"}), savedRun(t, history.Run{}), whole}
	entries, err = w.Judge(t.Context(), slots, syscall.ENOSPC)
	if !errors.Is(err, syscall.ENOSPC) || len(entries) != 2 {
		t.Fatalf("got %d entries, %v", len(entries), err)
	}
	if lost := entries[0]; lost.Verdict != checker.Fail || lost.Anomalies[checker.LostWrite] != 1 {
		t.Errorf("the loss is gone: %s", lost.Headline())
	}
	if e := entries[1]; e.Verdict != checker.Inconclusive || !strings.Contains(e.Reasons[0], "no space left") {
		t.Errorf("got %s", e.Headline())
	}
}
