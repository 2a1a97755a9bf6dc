package explain_test

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
)

// without drops the log lines that hold a phrase.
func without(phrase string) func(string) bool {
	return func(line string) bool { return !strings.Contains(line, phrase) }
}

// The runs are from Kafka 4.4.0.
func TestAKnownDefectIsNamedOnlyFromTheLog(t *testing.T) {
	for name, c := range map[string]struct{ logged, defect string }{
		"skipped-marker":      {"Couldn't find leader endpoint", "KAFKA-20734"},
		"skipped-abort":       {"Couldn't find leader endpoint", "KAFKA-20734"},
		"forgotten-partition": {"Truncating to offset", "acts on records that are not yet replicated"},
		"restart-duplicates":  {"Out of order sequence number", "remembers only each producer's last batch"},
	} {
		dir := "testdata/defects/" + name
		wantText(t, textOf(anomalies(t, open(t, dir))[0]), "Kafka broke its promise", c.logged, c.defect,
			"not: No broker logged a truncation")
		silent := edit{log: without(c.logged)}.apply(t, dir)
		wantText(t, textOf(anomalies(t, silent)[0]), "not: known defect")
	}
	follower := edit{log: without("Leader __transaction_state")}.apply(t, "testdata/defects/forgotten-partition")
	wantText(t, textOf(anomalies(t, follower)[0]), "not: known defect")
}

func TestAnOldTransactionVersionDoesNotHideAKnownDefect(t *testing.T) {
	const dir = "testdata/defects/forgotten-partition"
	old := edit{run: func(run *history.Run) { run.Features["transaction.version"] = 0 }}
	wantText(t, textOf(anomalies(t, old.apply(t, dir))[0]), "below transaction version 2", "version 2 does not cure",
		"acts on records that are not yet replicated")
	old.log = without("Truncating to offset")
	wantText(t, textOf(anomalies(t, old.apply(t, dir))[0]), "below transaction version 2", "not: known defect")
}
