package search

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/fake"
)

func TestCoverageGrowsFromSearchToSearch(t *testing.T) {
	file := filepath.Join(t.TempDir(), "nights", "coverage.json")
	search := func() Exploration {
		e := onFake(t, &fake.Testbed{}, time.Minute)
		e.Faults, e.Coverage = 3, file
		return e
	}
	first, second := mustExplore(t, search()).Exploration, mustExplore(t, search()).Exploration
	if first.FaultPairs == 0 || first.Coverage.FaultPairs != first.FaultPairs ||
		first.Coverage.NewStates != first.States {
		t.Errorf("the first search got %+v and %+v", first, first.Coverage)
	}
	// The seed is the same, so only the file can have led the second search elsewhere.
	if second.Coverage.FaultPairs <= first.FaultPairs || second.Coverage.NewStates >= second.States {
		t.Errorf("the second search got %+v and %+v", second, second.Coverage)
	}
}

func TestAFileThatIsNoCoverageIsRefusedAndKept(t *testing.T) {
	for _, content := range []string{"", "broker.id=1", "{}", `{"version": 2}`, `{"version": 1, "pairs": null}`} {
		file := filepath.Join(t.TempDir(), "coverage.json")
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Exploration{Coverage: file}.Run(t.Context(), noProgress{})
		if kept, _ := os.ReadFile(file); err == nil || !strings.Contains(err.Error(), file) || string(kept) != content {
			t.Errorf("%q: got %v, and the file has %q", content, err, kept)
		}
	}
}

func TestVersion1OfTheCoverageFileOpens(t *testing.T) {
	c, err := readCoverage("testdata/coverage-v1.json")
	if err != nil || len(c.States) != 1 || !c.Pairs["kill after pause"] || c.Tried["wipe after an election"] != 2 {
		t.Errorf("got %+v, %v", c, err)
	}
}

func TestACombinationCountsOnlyIfItHappened(t *testing.T) {
	led := func(at time.Duration, leader int32) history.Event {
		return history.Event{Time: at, State: &history.PartitionState{Leader: leader}}
	}
	fault := func(id int, name string, start time.Duration, proven bool) history.Event {
		return history.Event{Fault: &history.Fault{ID: id, Step: name, Start: start, Proven: proven}}
	}
	h := &history.History{Events: []history.Event{
		led(0, 1), fault(1, "f1", time.Second, true), led(4*time.Second, 2), fault(2, "f2", 5*time.Second, true),
		fault(3, "f3", 6*time.Second, false), fault(4, "f4", 20*time.Second, true),
	}}
	for _, test := range []struct {
		earlier, moment, fault string
		want                   bool
	}{
		{"f1", "", "f2", true},
		{"f1", "", "f3", false},
		{"f3", "", "f4", false},
		{"", afterElection, "f2", true},
		{"", afterElection, "f1", false},
		{"", afterElection, "f4", false},
		{"", afterRestart, "f2", false},
	} {
		c := combination{addedFault{name: test.earlier}, addedFault{name: test.fault}, test.moment}
		if c.happened(h) != test.want {
			t.Errorf("%+v is wrong", test)
		}
	}
}
