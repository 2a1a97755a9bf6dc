package checker

import (
	"os"
	"testing"

	"github.com/ackproof/ackproof/history"
)

// The files are a run of the late-end-txn control on Kafka 4.4.0, without its logs, and its export.
// Both were written by a release that knew only version 1.
func TestVersion1OfAnEarlierReleaseKeepsItsVerdict(t *testing.T) {
	run, err := history.Open("testdata/late-end-txn-v1")
	if err != nil {
		t.Fatal(err)
	}
	export, err := os.ReadFile("testdata/late-end-txn-v1.jsonl.gz")
	if err != nil {
		t.Fatal(err)
	}
	// The run expects its anomalies, and a file allows none.
	for want, r := range map[Verdict]Result{Pass: checkAndClose(t, run), Fail: checkText(t, string(export))} {
		wantCounts(t, r, counts{AbortedRead: 1, TornTransaction: 1})
		if r.Verdict != want || r.Writes.Acked != 124 || r.Linearizability.Checked != 64 {
			t.Errorf("want %s, got %+v", want, r)
		}
	}
}
