package search

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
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
	after := func(skipped history.Run) (*ground, error) {
		g, err := survey(scenario.Overrides{}, false)
		if err != nil {
			t.Fatal(err)
		}
		x := explorer{dealer: newDealer(g, 1, 1, 0)}
		skipped.Kafka, skipped.Skipped = "4.4.0", nemesis.Disks.Fix
		return g, x.doWithout(s, &skipped)
	}
	g, err := after(history.Run{MissingFacility: nemesis.Disks.Name})
	if err != nil || len(g.lacking) != 1 || !slices.Contains(g.loads, workloads.Transaction) {
		t.Errorf("without disks, got %v, %v, %v", g.lacking, g.loads, err)
	}
	g, err = after(history.Run{})
	if err != nil || len(g.lacking) != 0 || slices.Contains(g.loads, workloads.Transaction) {
		t.Errorf("with no facility named, got %v, %v, %v", g.lacking, g.loads, err)
	}
	if _, err := after(history.Run{SkippedCode: reason.NoRuntime}); err == nil {
		t.Error("the search goes on with no runtime")
	}
}

func TestARunThatMetAKnownDefectIsKept(t *testing.T) {
	x := explorer{kept: map[string]int{}}
	if x.worthKeeping(reports.Entry{Verdict: checker.Pass}) {
		t.Error("a clean pass is kept")
	}
	if !x.worthKeeping(reports.Entry{Verdict: checker.Pass, Known: []string{"skipped-marker"}, KnownAllowed: true}) {
		t.Error("the evidence of a known defect is deleted")
	}
}
