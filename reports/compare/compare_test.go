package compare

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/judge/decision"
	"github.com/ackproof/ackproof/reports"
)

func runsOf(side string, failovers ...float64) (runs []decision.Run) {
	for _, seconds := range failovers {
		runs = append(runs, decision.Run{
			Name: side + "-kill", Side: side, Scenario: "kill", Verdict: checker.Pass, Failover: &seconds,
			Throughput: new(1000 / seconds), Config: map[string]string{"same": "1", "differs": side},
		})
	}
	return runs
}

func withLast(runs []decision.Run, verdict checker.Verdict) []decision.Run {
	runs[len(runs)-1].Verdict, runs[len(runs)-1].Reasons = verdict, []string{"<b>it_went|wrong</b>"}
	return runs
}

func each(runs []decision.Run, change func(*decision.Run)) []decision.Run {
	for i := range runs {
		change(&runs[i])
	}
	return runs
}

func set(runs []decision.Run, key, value string) []decision.Run {
	return each(runs, func(r *decision.Run) { r.Config[key] = value })
}

func noFailover(r *decision.Run) { r.Failover = nil }

func overBudget(r *decision.Run) {
	r.Verdict, r.Checkpoints = checker.OverBudget, []checkpoint.Checkpoint{
		{Name: "partition-unavailable", Step: "kill", Verdict: checker.OverBudget},
	}
}

func TestDecisions(t *testing.T) {
	steady := func(side string) []decision.Run { return runsOf(side, 8, 9, 10) }
	for name, c := range map[string]struct {
		before, after []decision.Run
		decision, why string
	}{
		"the same":       {steady("before"), steady("after"), decision.Go, ""},
		"better":         {steady("before"), runsOf("after", 2, 3, 3), decision.Go, ""},
		"a little worse": {steady("before"), runsOf("after", 11, 12, 13), decision.Go, ""},
		"overlapping":    {steady("before"), runsOf("after", 9, 27, 28), decision.Go, ""},
		"tripled": {
			steady("before"), runsOf("after", 26, 27, 28), decision.NoGo,
			"failover went from 9.0 s (8.0 to 10.0) to 27.0 s",
		},
		"slower": {
			runsOf("before", .1, .1, .1), runsOf("after", .2, .2, .2), decision.NoGo, "throughput went from",
		},
		"one loss":        {steady("before"), withLast(steady("after"), checker.Fail), decision.NoGo, "wrong"},
		"a loss is fixed": {withLast(steady("before"), checker.Fail), steady("after"), decision.Go, ""},
		"no failover": {
			steady("before"), each(steady("after"), noFailover), decision.Inconclusive, "only one side",
		},
		"a lower min ISR": {
			set(steady("before"), "topic min.insync.replicas", "2"), set(steady("after"), "topic min.insync.replicas",
				"1"), decision.NoGo, "protects writes less",
		},
		"a failover is missing": {
			steady("before"), append(runsOf("after", 27, 28),
				each(runsOf("after", 9), noFailover)...), decision.Inconclusive, "only one side",
		},
		"acks=1, by luck without a loss": {
			set(steady("before"), "producer acks", "all"), set(steady("after"), "producer acks", "1"), decision.NoGo,
			"protects writes less",
		},
		"no idempotence": {
			set(steady("before"), "producer idempotence", "true"), set(steady("after"), "producer idempotence",
				"false"), decision.NoGo, "protects writes less",
		},
		"acks=all": {
			set(steady("before"), "producer acks", "1"), set(steady("after"), "producer acks", "all"), decision.Go, "",
		},
		"a shard with one side of each scenario": {
			set(steady("before"), "topic min.insync.replicas", "2"),
			each(set(steady("after"), "topic min.insync.replicas", "1"),
				func(r *decision.Run) { r.Scenario = "other" }),
			decision.Inconclusive, "fewer than 3",
		},
		"one run in doubt": {
			withLast(steady("before"), checker.Inconclusive), steady("after"), decision.Inconclusive, "wrong",
		},
		"a budget is missed": {
			steady("before"), each(steady("after"), overBudget), decision.NoGo, "over its budget in 3 of 3 runs",
		},
		"a budget is missed once": {
			steady("before"), append(steady("after"), each(runsOf("after", 9), overBudget)...), decision.Inconclusive,
			"in 1 of 4 runs",
		},
		"a budget was always missed": {
			each(steady("before"), overBudget), each(steady("after"), overBudget), decision.Go, "",
		},
		"a refusal": {
			steady("before"), withLast(steady("after"), checker.Refused), decision.Inconclusive, "wrong",
		},
		"too few runs":       {runsOf("before", 9), runsOf("after", 27), decision.Inconclusive, "fewer than 3"},
		"one side never ran": {steady("before"), nil, decision.Inconclusive, "fewer than 3"},
	} {
		got := decide(slices.Concat(c.before, c.after), nil)
		if got.Decision != c.decision || !strings.Contains(strings.Join(got.Why, " "), c.why) {
			t.Errorf("%s: got %s because of %q", name, got.Decision, got.Why)
		}
	}
}

func TestADecisionDoesNotSpeakForOtherRuns(t *testing.T) {
	saved := func(plan *history.Plan) reports.Entry {
		dir := t.TempDir()
		if err := history.SaveRun(dir, history.Run{Name: "run", Plan: plan}); err != nil {
			t.Fatal(err)
		}
		return reports.Entry{Dir: dir}
	}
	before, after := saved(&history.Plan{Side: "before", Setup: "a"}), saved(&history.Plan{Side: "after", Setup: "a"})
	after.Faults = []reports.Fault{{Recovery: reports.Recovery{Failover: new(9.0)}}}
	c, err := Of(reports.Result{Scenarios: []reports.Entry{before, after}})
	if err != nil || c == nil || len(c.Figures) != 1 || c.Figures[0].After.Median != 9 {
		t.Fatalf("got %v, %v", c, err)
	}
	for _, other := range []*history.Plan{nil, {Side: "after", Setup: "b"}} {
		if _, err := Of(reports.Result{
			Scenarios: []reports.Entry{before, after, saved(other)},
		}); err == nil || !strings.Contains(err.Error(), "by itself") {
			t.Errorf("with a run of the plan %v, got %v", other, err)
		}
	}
}

func TestNoiseIsNotARegression(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	noisy := func() float64 { return 9 * (0.82 + 0.36*random.Float64()) }
	for range 1000 {
		if got := decide(slices.Concat(runsOf("before", noisy(), noisy(), noisy()), runsOf("after", noisy(), noisy(),
			noisy())), nil); got.Decision != decision.Go {
			t.Fatalf("got %+v", got)
		}
	}
}

func TestPagesKeepTextAsText(t *testing.T) {
	dir := t.TempDir()
	if err := decide(slices.Concat(runsOf("before", 1, 1, 1), withLast(runsOf("after", 1, 1, 1), checker.Fail)),
		nil).Save(dir); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"compare.html", "compare.md"} {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		page := string(content)
		if strings.Contains(page, "<b>") || strings.Contains(page, "same") || !strings.Contains(page, "differs") ||
			!strings.Contains(page, "NO-GO") {
			t.Errorf("%s:\n%s", name, page)
		}
	}
}
