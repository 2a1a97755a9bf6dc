package reports_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
	"github.com/joshdk/go-junit"
)

func planned(names ...string) func(*script) {
	return func(s *script) { s.Plan = &history.Plan{Suite: "nightly", Entries: names, Shards: 2} }
}

func ingest(t *testing.T, result reports.Result) junit.Suite {
	t.Helper()
	suites, err := junit.IngestFile(saved(t, result, "junit.xml"))
	if err != nil || len(suites) != 1 {
		t.Fatalf("%d suites, %v", len(suites), err)
	}
	return suites[0]
}

func TestVerdictExitCodeAndJUnitAgree(t *testing.T) {
	pass, fail, doubt, skip := named("a"), named("b").with(losing), named("c").with(unproven), named("d").with(skipped)
	unclean := func(s *script) { s.Cleanup = history.CleanupUnverified }
	strict := func(s *script) { s.Plan = &history.Plan{Entries: []string{"d"}, Strict: true} }
	for name, c := range map[string]struct {
		runs    []script
		verdict checker.Verdict
		cleanup history.Cleanup
		exit    int
	}{
		"a pass":               {[]script{pass}, checker.Pass, "verified", 0},
		"a caught control":     {[]script{pass.with(control)}, checker.Pass, "verified", 0},
		"a skip beside a pass": {[]script{pass, skip}, checker.Pass, "verified", 0},
		"a doubt":              {[]script{pass, doubt}, checker.Inconclusive, "verified", 4},
		"a failure and doubt":  {[]script{doubt, fail, pass}, checker.Fail, "verified", 1},
		"only skips":           {[]script{skip}, checker.Inconclusive, "", 4},
		"a strict skip":        {[]script{pass, skip.with(strict)}, checker.Inconclusive, "verified", 4},
		"a missing run":        {[]script{pass.with(planned("a", "z"))}, checker.Inconclusive, "", 4},
		"missing and failed":   {[]script{fail.with(planned("b", "z"))}, checker.Fail, "", 1},
		"a dirty pass":         {[]script{pass.with(unclean)}, checker.Pass, "unverified", 6},
		"a dirty failure":      {[]script{fail, pass.with(unclean)}, checker.Fail, "unverified", 6},
		"a run that died": {
			[]script{pass, doubt.with(func(s *script) { s.Cleanup = "" })}, checker.Inconclusive, "", 4,
		},
	} {
		t.Run(name, func(t *testing.T) {
			result := merged(t, c.runs...)
			if result.Verdict != c.verdict || result.Cleanup != c.cleanup || result.ExitCode() != c.exit {
				t.Errorf("verdict %s, clean-up %q, exit %d", result.Verdict, result.Cleanup, result.ExitCode())
			}
			if totals := ingest(t, result).Totals; (totals.Failed > 0) != (c.verdict == checker.Fail) ||
				(totals.Failed+totals.Error > 0) != (c.exit != 0) {
				t.Errorf("JUnit has %+v", totals)
			}
		})
	}
}

func TestJUnitIsGreenWhenFailedRunsAreWhatAJobWants(t *testing.T) {
	failed := merged(t, named("a").with(losing), named("b"))
	for _, result := range []reports.Result{
		failed.Shrank(reports.Shrunk{Reproduced: 1, Runs: 2}), failed.Decided("go", checker.Pass, nil),
	} {
		if totals := ingest(t, result).Totals; result.ExitCode() != 0 || totals.Failed+totals.Error > 0 ||
			totals.Skipped != 1 {
			t.Errorf("exit %d, and JUnit has %+v", result.ExitCode(), totals)
		}
	}
}

func TestNothingIsNoPass(t *testing.T) {
	result := reports.Merge(nil)
	if result.ExitCode() != 4 {
		t.Errorf("exit %d", result.ExitCode())
	}
	wantText(t, read(t, saved(t, result, "result.json")), `"scenarios": []`, "Nothing ran")
}

func TestCleanupCanBeSetAfterJudging(t *testing.T) {
	entries := load(t, saveAll(t, named("a")))
	entries[0].SetCleanup(history.CleanupUnverified)
	if result := reports.Merge(entries); result.ExitCode() != 6 ||
		!strings.Contains(printed(result), "ackproof clean") {
		t.Errorf("exit %d:\n%s", result.ExitCode(), printed(result))
	}
}

func TestMergedShardsEqualTheWholeSuite(t *testing.T) {
	plan := planned("z", "fails", "m", "doubts", "skips")
	z, fails, m := named("z").with(plan), named("fails").with(plan).with(losing), named("m").with(plan).with(control)
	doubts, skips := named("doubts").with(plan).with(unproven), named("skips").with(plan).with(skipped)
	outcomes := func(result reports.Result) (lines []string) {
		for i, test := range ingest(t, result).Tests {
			lines = append(lines,
				test.Classname+" "+test.Name+" "+string(test.Status)+" "+string(result.Scenarios[i].Verdict))
		}
		return lines
	}
	want := []string{
		"ackproof z passed pass", "ackproof fails failed fail", "ackproof m passed pass",
		"ackproof doubts error inconclusive", "ackproof skips skipped skipped",
	}
	first, second := saveAll(t, z, m, skips), saveAll(t, fails, doubts)
	for name, result := range map[string]reports.Result{
		"whole": merged(t, z, fails, m, doubts, skips), "merged": reports.Merge(load(t, second, first)),
	} {
		if got := outcomes(result); !slices.Equal(got, want) || result.Verdict != checker.Fail {
			t.Errorf("%s is %s: %q", name, result.Verdict, got)
		}
	}

	alone := reports.Merge(load(t, first))
	if got := outcomes(alone); alone.ExitCode() != 4 || got[1] != "ackproof fails error inconclusive" {
		t.Errorf("without a shard: exit %d, %q", alone.ExitCode(), got)
	}
	wantText(t, printed(alone), "Planned but not found", "fails and doubts")
	own := reports.MergeShard(load(t, first), []string{"z", "m", "skips"})
	if own.ExitCode() != 0 || len(own.Scenarios) != 3 {
		t.Errorf("a shard by itself:\n%s", printed(own))
	}
	if cut := reports.MergeShard(load(t, first), []string{"z", "m", "skips", "doubts"}); cut.ExitCode() != 4 {
		t.Errorf("a shard that was cut short:\n%s", printed(cut))
	}
}

func TestAnotherJobsRunDoesNotFillAGap(t *testing.T) {
	result := merged(t, named("a").with(planned("a", "b")), named("b"))
	var names []string
	for _, test := range ingest(t, result).Tests {
		names = append(names, test.Name)
	}
	if result.Verdict != checker.Inconclusive || !slices.Equal(names, []string{"a", "b", "b (2)"}) {
		t.Errorf("%s, %q", result.Verdict, names)
	}
	onAnotherKafka := func(s *script) { s.Plan.Setup = "other" }
	if result := merged(t, named("a").with(planned("a", "b")),
		named("b").with(planned("a", "b")).with(onAnotherKafka)); result.Verdict != checker.Inconclusive {
		t.Errorf("half of each of two jobs is a %s", result.Verdict)
	}
}

func TestARateCountsMissingRuns(t *testing.T) {
	repeat := func(s *script) { s.Plan = &history.Plan{Entries: []string{"x-1", "x-2", "x-3"}, RepeatOf: "x"} }
	result := merged(t, named("x-1").with(repeat), named("x-3").with(repeat).with(losing))
	want := []reports.Rate{
		{Name: "x", Runs: 3, Passed: 1, Failed: 1, Inconclusive: 1, Anomalies: map[string]int{"lost-write": 1}},
	}
	if !reflect.DeepEqual(result.Rates, want) {
		t.Errorf("rates %+v", result.Rates)
	}
	wantText(t, printed(result), "x 1 of 3 1 1 0 lost-write in 1")
}

func TestLoadFindsEachRunOnce(t *testing.T) {
	out := saveAll(t, named("a"), named("b"))
	named("old").save(t, filepath.Join(out, "earlier"))
	must(t, os.WriteFile(filepath.Join(out, "result.json"), nil, 0o600))
	if entries := load(t, out, filepath.Join(out, "run-0")); len(entries) != 2 {
		t.Errorf("%d entries", len(entries))
	}
	for _, path := range []string{t.TempDir(), filepath.Join(out, "absent"), filepath.Join(out, "result.json")} {
		_, err := reports.Load(t.Context(), out, path)
		if bad, ok := errors.AsType[*history.InputError](err); !ok || bad.File != path {
			t.Errorf("%s: %v", path, err)
		}
	}
}

func TestResultFileHasThePromisedFields(t *testing.T) {
	out := saveAll(t, named("leader-isolate").with(losing))
	must(t, reports.Save(out, reports.Merge(load(t, out))))
	type promised struct {
		Version   int
		Verdict   string
		Scenarios []struct {
			Name, Verdict, Dir, Kafka, Runtime string
			Seed                               *int
			Effective                          map[string]string
			Writes                             struct{ Acked, Refused, Unknown *int }
			Anomalies                          map[string]int
			Linearizability                    struct {
				Verdict string
				Checked int
			}
			Faults []struct {
				Kind           string
				Nodes          []string
				Proven, Healed bool
			}
		}
	}
	var got, want promised
	must(t, json.Unmarshal([]byte(read(t, filepath.Join(out, "result.json"))), &got))
	must(t, json.Unmarshal([]byte(`{"version": 1, "verdict": "fail", "scenarios": [{
		"name": "leader-isolate", "verdict": "fail", "dir": "run-0", "kafka": "4.4.0", "runtime": "docker", "seed": 0,
		"effective": {"acks": "1", "min.insync.replicas": "2", "replication.factor": "3", "enable.idempotence": "true",
			"security.protocol": "PLAINTEXT"},
		"writes": {"acked": 800, "refused": 0, "unknown": 0}, "anomalies": {"lost-write": 20},
		"linearizability": {"verdict": "violated", "checked": 800},
		"faults": [{"kind": "kill", "nodes": ["broker-1"], "proven": true, "healed": true}]}]}`), &want))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	if files, _ := filepath.Glob(filepath.Join(out, "*")); len(files) != 5 {
		t.Errorf("the directory holds %q", files)
	}
}

func TestAFileIsReportedWhateverItsClock(t *testing.T) {
	for name, times := range map[string][2]string{
		"since 1970": {"1800000000000000000", "1800000000500000000"}, "negative": {"-900", "-5"}, "still": {"7", "7"},
		"centuries": {"0", "9000000000000000000"}, "wider than a duration": {
			"-9000000000000000000", "9000000000000000000",
		},
	} {
		t.Run(name, func(t *testing.T) {
			h, err := history.Read("ops.jsonl", strings.NewReader(`{"type":"header","version":1}
{"type":"send","client":1,"topic":"t","partition":0,"value":7,"outcome":"acked","offset":0,`+
				`"start":`+times[0]+`,"end":`+times[1]+`}
{"type":"final-end","topic":"t","partition":0,"count":0}
`))
			must(t, err)
			defer func() { must(t, h.Close()) }()
			entry, err := reports.Judge(t.Context(), h)
			must(t, err)
			wantText(t, read(t, saved(t, reports.Merge([]reports.Entry{entry}), "report.html")),
				"ops.jsonl: lost 1 of 1 acknowledged write", "not: Run it again")
		})
	}
}

func TestExcusedWritesAreNotCalledFound(t *testing.T) {
	e := load(t, saveAll(t, named("a")))[0]
	wantText(t, e.Headline(), "lost none")
	e.Writes.Excused = 7
	wantText(t, e.Headline(), "let it drop 7")
}

func TestAFailedRunStillCountsItsDoubts(t *testing.T) {
	doubted := named("b").with(losing).with(func(s *script) {
		s.more = func(r *history.Recorder) { r.Event(history.Event{Doubt: "a wait timed out"}) }
	})
	entries := load(t, saveAll(t, named("a").with(losing), doubted))
	if entries[0].Doubts != 0 || entries[1].Doubts != 1 || entries[1].Verdict != checker.Fail {
		t.Errorf("got %d doubts in %q, and %d in %q", entries[0].Doubts, entries[0].Reasons, entries[1].Doubts,
			entries[1].Reasons)
	}
}
