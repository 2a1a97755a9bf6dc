package reports_test

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

func TestACellThatBreaksItsPromiseFailsTheMatrix(t *testing.T) {
	result := merged(t, cell("1", 2, 20), cell("all", 2, 20))
	if result.Verdict != checker.Fail {
		t.Errorf("the verdict is %s", result.Verdict)
	}
	wantText(t, printed(result), "FAIL cell-all-2: lost 20 of 800", "Kafka broke its promise", "not: FAIL cell-1-2",
		"not: allows")
}

func TestAPassNamesTheLineTypesThatItIgnored(t *testing.T) {
	h, err := history.Read("mine.jsonl", strings.NewReader(`{"type":"header","version":1}
{"type":"heartbeat"}
{"type":"send","client":3,"topic":"orders","partition":0,"value":8,"start":1,"end":2,"outcome":"acked","offset":0}
{"type":"final","topic":"orders","partition":0,"records":[[0,8]]}
{"type":"final-end","topic":"orders","partition":0,"count":1}
`))
	must(t, err)
	entry, err := reports.Judge(t.Context(), h)
	must(t, err)
	must(t, h.Close())
	wantText(t, printed(reports.Merge([]reports.Entry{entry})), "PASS mine.jsonl",
		`ignored lines of the unknown types ["heartbeat"]`)
}
