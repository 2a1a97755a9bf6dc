package reports_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/reports"
)

func explored(t *testing.T, day, passed, undecided, failed int) reports.Result {
	t.Helper()
	kinds := load(t, saveAll(t, on(day), on(day).with(unproven), on(day).with(losing)))
	kinds[0].Forget()
	var entries []reports.Entry
	for kind, count := range []int{passed, undecided, failed} {
		for range count {
			e := kinds[kind]
			e.Name, e.Started = fmt.Sprintf("s%03d", len(entries)),
				e.Started.Add(time.Duration(len(entries))*time.Second)
			e.Schedule = "schedules/" + e.Name + ".yaml"
			entries = append(entries, e)
		}
	}
	return reports.Merge(entries).Explored(reports.Exploration{
		States: 77, Schedules: len(entries), Seconds: 60, Seed: 5, Limits: []string{"One disk at most was wiped."},
	})
}

func TestASearchAllowsOneInconclusiveScheduleInTwenty(t *testing.T) {
	for _, c := range []struct{ passed, undecided, failed, code int }{
		{3, 0, 0, 0}, {19, 1, 0, 0}, {18, 1, 0, 4}, {0, 0, 0, 4}, {40, 1, 1, 1},
	} {
		result := explored(t, 1, c.passed, c.undecided, c.failed)
		totals := ingest(t, result).Totals
		if result.ExitCode() != c.code || (totals.Failed+totals.Error > 0) != (c.code != 0) ||
			totals.Passed != c.passed {
			t.Errorf("%+v exits %d, with %+v", c, result.ExitCode(), totals)
		}
	}
}

func TestASearchIsReportedInBrief(t *testing.T) {
	t.Parallel()
	result := explored(t, 1, 400, 1, 5)
	page := read(t, saved(t, result, "report.html"))
	for _, report := range []string{printed(result), read(t, saved(t, result, "summary.md")), page} {
		wantText(t, report, "406 schedules reached 77 distinct cluster states", "One disk at most",
			"A seed fixes the schedules", "Inconclusive: 1 of 406", "s400", "s405")
	}
	wantText(t, printed(result), "not: s399", "FAIL s403", "schedules/s403.yaml", "not: FAIL s404")
	wantText(t, page, "s399")
	if len(page) > 700<<10 || strings.Count(page, `<details class="run"`) != 6 {
		t.Errorf("report.html has %d bytes and tells %d runs", len(page), strings.Count(page, `<details class="run"`))
	}
	if e := result.Scenarios[0]; e.Dir != "" || e.Replay != nil || len(e.Stories) > 0 {
		t.Errorf("a forgotten run is %+v", e)
	}
}

func TestTrendGivesASearchOneLine(t *testing.T) {
	trend := trendOf(t, explored(t, 1, 30, 1, 0), explored(t, 2, 30, 0, 1))
	var screen strings.Builder
	trend.Print(&screen)
	if len(trend.Scenarios) != 1 {
		t.Errorf("%d scenarios", len(trend.Scenarios))
	}
	wantText(t, screen.String(), "2030-01-01 00:00 pass - - - 1 inconclusive, 30 passed",
		"explore: first bad night 2030-01-02", "not: s001")
}

func TestAShrinkIsReportedAgainAsItWas(t *testing.T) {
	dir := saveAll(t, named("shrunk-1").with(losing), named("shrunk-2"))
	runs, file := load(t, dir), filepath.Join(dir, "shrunk.yaml")
	runs[0].RepeatOf, runs[1].RepeatOf = "shrunk", "shrunk"
	must(t, reports.Save(dir, reports.Merge(runs).Shrank(reports.Shrunk{File: file, Reproduced: 1, Runs: 2})))
	wantText(t, read(t, filepath.Join(dir, "result.json")), `"file": "shrunk.yaml"`)
	again, err := reports.Rebuild(t.Context(), dir)
	must(t, err)
	if again.ExitCode() != 0 || len(again.Rates) != 1 || again.Shrunk.File != file {
		t.Errorf("got %+v", again)
	}
}
