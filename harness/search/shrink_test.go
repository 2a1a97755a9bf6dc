package search

import (
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/reports"
)

func TestARunWithANewDoubtDoesNotStandInForTheFailure(t *testing.T) {
	clean := reports.Entry{Anomalies: map[string]int64{checker.LostWrite: 1}, Cause: &checker.Cause{Class: checker.SettingsAllow}}
	doubtful := clean
	doubtful.Doubts = 1
	k := shrinker{Shrinking: Shrinking{Failed: clean, Anomaly: checker.LostWrite}}
	if !k.standsIn(clean) || !k.reproduced(doubtful) || k.standsIn(doubtful) {
		t.Error("both runs show the anomaly, and only the one without a doubt should stand in")
	}
	if k.Failed = doubtful; !k.standsIn(doubtful) {
		t.Error("a failure that was itself in doubt cannot be shrunk")
	}
}
