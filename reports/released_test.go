package reports

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// testdata/result-v1.json is from real Kafka. Every later release must go on reading it.
func TestResultVersion1Opens(t *testing.T) {
	trend, err := ReadTrend("testdata")
	if err != nil || len(trend.Scenarios) != 3 || len(trend.Notes) != 0 {
		t.Fatalf("got %+v, %v", trend, err)
	}
	for _, scenario := range trend.Scenarios {
		if night := scenario.Series[0].Nights[0]; night.Verdict != checker.Pass || night.Failover == nil {
			t.Errorf("%s reads as %+v", scenario.Name, night)
		}
	}
}

func TestAnOldScheduleWithAnIncompleteFinalReadShowsNoLossFigure(t *testing.T) {
	const old = `{"version": 1, "verdict": "inconclusive", "exploration": {"schedules": 1}, "scenarios": [{
		"name": "schedule-1", "verdict": "inconclusive", "started": "2030-01-01T00:00:00Z", "writes": {"acked": 800},
		"reasons": ["The final read of orders-0 did not reach its end, so loss cannot be judged there."]}]}`
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, resultFile), []byte(old), 0o600); err != nil {
		t.Fatal(err)
	}
	result, err := Rebuild(t.Context(), dir)
	if err != nil || result.Verdict != checker.Inconclusive {
		t.Fatalf("got %s, %v", result.Verdict, err)
	}
	if lost := result.Scenarios[0].view().LostCell(); lost != view.NotMeasured {
		t.Errorf("the loss is shown as %q", lost.Text)
	}
}
