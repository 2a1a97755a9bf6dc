package reports

import (
	"testing"

	"github.com/ackproof/ackproof/checker"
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
