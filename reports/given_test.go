package reports

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

func TestEveryGivenKeyIsBesideTheVerdict(t *testing.T) {
	entry := Entry{Name: "a", Verdict: checker.Pass, Given: []history.Given{
		{Key: "min.insync.replicas", Value: "2", Status: history.Applied, AtStart: "2", AtEnd: "1"},
		{Key: "log.dirs", Value: "/data", Status: history.Replaced},
		{Key: "log.cleaner.enabel", Status: history.UnknownKey},
	}}
	var screen strings.Builder
	Merge([]Entry{entry, entry}).Print(&screen, false)
	for _, want := range []string{"applied  min.insync.replicas=2 (by the end: 1)\n", "replaced  log.dirs\n", "unknown  log.cleaner.enabel\n"} {
		if strings.Count(screen.String(), want) != 1 {
			t.Errorf("want %q once in:\n%s", want, &screen)
		}
	}
}

func TestANoGoIsNeverGreen(t *testing.T) {
	result := Merge([]Entry{{Name: "a", Verdict: checker.Pass}}).Decided("no-go", checker.Fail, []string{"Failover tripled."})
	var junit, saved strings.Builder
	if err := result.writeJUnit(&junit); err != nil || result.WriteJSON(&saved) != nil {
		t.Fatal(err)
	}
	if result.ExitCode() != 1 || !strings.Contains(junit.String(), `failures="1"`) || !strings.Contains(saved.String(), `"decision": "no-go"`) {
		t.Errorf("got %s\n%s", &junit, &saved)
	}
}
