package reports

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
)

func TestShardsOfASearchMergeWithoutTheirRunDirectories(t *testing.T) {
	var dirs []string
	for shard := 1; shard <= 2; shard++ {
		dir, name := t.TempDir(), fmt.Sprint("schedule-", shard)
		entry := Entry{Name: name, Verdict: checker.Pass, Started: time.Unix(1, 0), Schedule: filepath.Join(dir, name+".yaml")}
		entry.Forget()
		if err := Save(dir, Merge([]Entry{entry}).Explored(Exploration{States: 10 * shard, Schedules: 1, Covers: []int{shard}, Shards: 2})); err != nil {
			t.Fatal(err)
		}
		dirs = append(dirs, dir)
	}
	whole, err := Rebuild(t.Context(), dirs[0], dirs[1], dirs[0])
	if err != nil || whole.Verdict != checker.Pass || whole.Exploration.Schedules != 2 || whole.Exploration.States != 20 ||
		whole.Scenarios[1].Schedule != filepath.Join(dirs[1], "schedule-2.yaml") {
		t.Errorf("got %+v, %v", whole, err)
	}
	if part, err := Rebuild(t.Context(), dirs[0]); err != nil || part.Verdict != checker.Inconclusive {
		t.Errorf("with a shard missing, got %+v, %v", part, err)
	} else if junit := new(strings.Builder); part.writeJUnit(junit) != nil || !strings.Contains(junit.String(), "<error") {
		t.Errorf("with a shard missing, JUnit is green:\n%s", junit)
	}
	if cut := Merge(whole.Scenarios).Explored(Exploration{CutShort: "the disk is full"}); cut.Verdict != checker.Inconclusive {
		t.Errorf("a search that was cut short is %s", cut.Verdict)
	}
}
