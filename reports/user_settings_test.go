package reports

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports/internal/junit"
)

func TestEveryUserSettingIsListedBesideTheVerdict(t *testing.T) {
	entry := Entry{Name: "a", Verdict: checker.Pass, Given: []history.Setting{
		{Key: "min.insync.replicas", Value: "2", Status: history.Applied, AtStart: "2", AtEnd: "1"},
		{Key: "log.dirs", Value: "/data", Status: history.Replaced},
		{Key: "log.cleaner.enabel", Status: history.UnknownKey},
	}}
	var screen strings.Builder
	Merge([]Entry{entry, entry}).Print(&screen, false)
	for _, want := range []string{
		"applied  min.insync.replicas=2 (by the end: 1)\n", "replaced  log.dirs\n", "unknown  log.cleaner.enabel\n",
	} {
		if strings.Count(screen.String(), want) != 1 {
			t.Errorf("want %q once in:\n%s", want, &screen)
		}
	}
}

func TestAKeyThatSomeRunsOverrideSaysWhere(t *testing.T) {
	run := func(name string, status history.SettingStatus) Entry {
		return Entry{
			Name: name, Verdict: checker.Pass, Given: []history.Setting{{Key: "acks", Value: "all", Status: status}},
		}
	}
	for want, entries := range map[string][]Entry{
		"overridden  acks\n":        {run("a", history.Overridden), run("b", history.Overridden)},
		"overridden  acks (in b)\n": {run("a", history.Applied), run("b", history.Overridden)},
		"overridden  acks (in 2 runs)\n": {
			run("a", history.Applied), run("b", history.Overridden), run("c", history.Overridden),
		},
	} {
		var screen strings.Builder
		Merge(entries).Print(&screen, false)
		if !strings.Contains(screen.String(), want) {
			t.Errorf("want %q in:\n%s", want, &screen)
		}
	}
}

func TestANoGoIsNeverGreen(t *testing.T) {
	result := Merge([]Entry{
		{Name: "a", Verdict: checker.Pass},
	}).Decided("no-go", checker.Fail, []string{"Failover tripled."})
	var report, saved strings.Builder
	if err := junit.Write(&report, result.view()); err != nil || result.WriteJSON(&saved) != nil {
		t.Fatal(err)
	}
	if result.ExitCode() != 1 || !strings.Contains(report.String(), `failures="1"`) ||
		!strings.Contains(saved.String(), `"decision": "no-go"`) {
		t.Errorf("got %s\n%s", &report, &saved)
	}
}
