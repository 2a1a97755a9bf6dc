package reports_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

func writeResults(t *testing.T, results ...reports.Result) string {
	t.Helper()
	dir := t.TempDir()
	for i, result := range results {
		// The names run against time, which must not matter.
		must(t, os.Rename(saved(t, result, "result.json"), filepath.Join(dir, fmt.Sprintf("night-%d.json", 9-i))))
	}
	return dir
}

func trendOf(t *testing.T, results ...reports.Result) reports.Trend {
	t.Helper()
	trend, err := reports.ReadTrend(writeResults(t, results...))
	must(t, err)
	return trend
}

func on(day int) script {
	return named("leader-kill").with(func(s *script) { s.Started = midnight.AddDate(0, 0, day-1) })
}

func newKafka(s *script) { s.Kafka, s.Tool, s.lose = "4.5.0", "1.1.0", 5 }

func TestTrendFindsTheFirstBadNightAndWhatChanged(t *testing.T) {
	trend := trendOf(t, merged(t, on(1)), merged(t, on(2)), merged(t, on(3).with(skipped)),
		merged(t, on(4).with(newKafka)), merged(t, on(5).with(newKafka)))
	setbacks := trend.Scenarios[0].Setbacks
	if len(setbacks) != 1 || setbacks[0].FirstBad.Started.Day() != 4 || setbacks[0].LastGood.Started.Day() != 2 {
		t.Fatalf("setbacks %+v", setbacks)
	}
	want := []reports.Change{
		{What: "Kafka", From: "4.4.0", To: "4.5.0"}, {What: "ackproof", From: "1.0.0", To: "1.1.0"},
	}
	if !reflect.DeepEqual(setbacks[0].Changes, want) {
		t.Errorf("changes %+v", setbacks[0].Changes)
	}
	var screen, document strings.Builder
	trend.Print(&screen)
	must(t, trend.WriteJSON(&document))
	wantText(t, screen.String(), "2030-01-02 00:00 pass 2.0 s 1.5 s 2.0 s",
		"first bad night 2030-01-04 00:00, fail: lost 5 of 800", "Kafka from 4.4.0 to 4.5.0", "has not passed")
	wantText(t, document.String(), `"first_bad": { "file": "night-6.json"`, `"failover_seconds": 2`)
}

func TestTrendNeverMixesUnlikeRuns(t *testing.T) {
	for name, change := range map[string]func(*script){
		"Kafka":         func(s *script) { s.Kafka = "3.9.2" },
		"runtime":       func(s *script) { s.Runtime = "namespace" },
		"scenario file": func(s *script) { s.Description = "edited" },
		"lab timers":    func(s *script) { s.LabSettings = []string{"broker.session.timeout.ms=3000"} },
		"own timers": func(s *script) {
			s.Nodes[0].Config = map[string]string{"broker.session.timeout.ms": "20000"}
		},
		"upgrade": func(s *script) { s.UpgradedTo = "4.5.0" },
		"config file": func(s *script) {
			s.Given = []history.Setting{{Key: "num.io.threads", Value: "1", Status: history.Applied}}
		},
		"acks": func(s *script) { s.Workload.Acks = "1" },
	} {
		series := trendOf(t, merged(t, on(1)), merged(t, on(2).with(change)), merged(t, on(3))).Scenarios[0].Series
		if len(series) != 2 || len(series[0].Nights) != 2 || len(series[1].Nights) != 1 {
			t.Errorf("another %s: %+v", name, series)
		}
	}
}

func TestTwoSetupsSideBySideHaveOneSetback(t *testing.T) {
	var results []reports.Result
	for day := 1; day <= 3; day++ {
		results = append(results, merged(t, on(day)), merged(t, on(day).with(newKafka)))
	}
	setbacks := trendOf(t, results...).Scenarios[0].Setbacks
	if len(setbacks) != 1 || !setbacks[0].PassedAgain.IsZero() {
		t.Errorf("setbacks %+v", setbacks)
	}
}

func TestAnInconclusiveNightHasNoFiguresAndNoFalseChanges(t *testing.T) {
	unread := func(s *script) { s.Topics[0].Config = nil }
	scenario := trendOf(t, merged(t, on(1)), merged(t, on(2).with(unproven).with(unread)),
		merged(t, on(3))).Scenarios[0]
	if s := scenario.Setbacks; len(s) != 1 || s[0].FirstBad.Recovery != (reports.Recovery{}) || len(s[0].Changes) > 0 ||
		s[0].PassedAgain.Day() != 3 {
		t.Errorf("setbacks %+v", s)
	}
}

func TestARunCountsOnceAndRepeatsMakeOneNight(t *testing.T) {
	repeat := func(name string) func(*script) {
		return func(s *script) { s.Name, s.Plan = name, &history.Plan{Entries: []string{"x-1", "x-2"}, RepeatOf: "x"} }
	}
	first, second := load(t, saveAll(t, on(1).with(repeat("x-1")))),
		load(t, saveAll(t, on(1).with(repeat("x-2")).with(unproven)))
	trend := trendOf(t, reports.MergeShard(first, []string{"x-1"}), reports.Merge(append(first, second...)),
		reports.MergeShard(second, []string{"x-2"}))
	if nights := trend.Scenarios[0].Series[0].Nights; len(nights) != 1 || nights[0].Runs != 2 ||
		nights[0].Verdict != "inconclusive" {
		t.Errorf("nights %+v", nights)
	}
}

func TestTrendPassesOverWhatIsNoResult(t *testing.T) {
	dir := writeResults(t, merged(t, on(1)))
	out := filepath.Join(dir, "deep", "down")
	must(t, reports.Save(out, reports.Merge(load(t, on(2).save(t, filepath.Join(out, "run"))))))
	for name, content := range map[string]string{
		"cut.json": `{"version": 1, "verd`, "list.json": "[]", "other.json": `{"version": 1}`,
		"newer.json": `{"version": 2, "verdict": "pass"}`,
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	must(t, os.Symlink(saved(t, merged(t, on(3)), "result.json"), filepath.Join(dir, "link.json")))
	trend, err := reports.ReadTrend(dir)
	must(t, err)
	if nights := trend.Scenarios[0].Series[0].Nights; len(nights) != 2 {
		t.Errorf("nights %+v", nights)
	}
	wantText(t, strings.Join(trend.Notes, "\n"), "cut.json: it is not valid JSON", "list.json: it is not a result",
		"other.json: it is not a result",
		"newer.json: it is a result of version 2", "link.json: it is not a plain file", "not: run.json")
	for _, dir := range []string{t.TempDir(), filepath.Join(dir, "absent"), filepath.Join(dir, "cut.json")} {
		if _, err := reports.ReadTrend(dir); !errors.As(err, new(*history.InputError)) {
			t.Errorf("%s: %v", dir, err)
		}
	}
}
