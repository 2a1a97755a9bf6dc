package reports

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/reports/internal/junit"
)

func TestShardsOfASearchMergeWithoutTheirRunDirectories(t *testing.T) {
	var dirs []string
	for shard := 1; shard <= 2; shard++ {
		dir, name := t.TempDir(), fmt.Sprint("schedule-", shard)
		entry := Entry{
			Name: name, Verdict: checker.Pass, Started: time.Unix(1, 0), Schedule: filepath.Join(dir, name+".yaml"),
		}
		entry.Stories = []explain.Story{{Kind: checker.Duplicate, Title: "told once, and kept"}}
		entry.Forget()
		if err := Save(dir, Merge([]Entry{entry}).Explored(Exploration{
			States: 10 * shard, Schedules: 1, Covers: []int{shard}, Shards: 2,
		})); err != nil {
			t.Fatal(err)
		}
		dirs = append(dirs, dir)
	}
	whole, err := Rebuild(t.Context(), dirs[0], dirs[1], dirs[0])
	if err != nil || whole.Verdict != checker.Pass || whole.Exploration.Schedules != 2 ||
		whole.Exploration.States != 20 || len(whole.Scenarios[0].Stories) != 1 ||
		whole.Scenarios[1].Schedule != filepath.Join(dirs[1], "schedule-2.yaml") {
		t.Errorf("got %+v, %v", whole, err)
	}
	if part, err := Rebuild(t.Context(), dirs[0]); err != nil || part.Verdict != checker.Inconclusive {
		t.Errorf("with a shard missing, got %+v, %v", part, err)
	} else if report := new(strings.Builder); junit.Write(report, part.view()) != nil ||
		!strings.Contains(report.String(), "<error") {
		t.Errorf("with a shard missing, JUnit is green:\n%s", report)
	}
	unsharded := t.TempDir()
	if err := Save(unsharded, Merge(whole.Scenarios).Explored(Exploration{Covers: []int{1}, Shards: 1})); err != nil {
		t.Fatal(err)
	}
	if _, err := Rebuild(t.Context(), unsharded, dirs[0]); err == nil {
		t.Error("another search stood in for a missing shard")
	}
	cut := Merge(whole.Scenarios).Explored(Exploration{CutShort: "the disk is full"})
	if cut.Verdict != checker.Inconclusive {
		t.Errorf("a search that was cut short is %s", cut.Verdict)
	}
}
