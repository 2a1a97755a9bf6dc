package reports_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

func wantFits(t *testing.T, screen string, lines int) {
	t.Helper()
	if n := strings.Count(screen, "\n"); n > lines {
		t.Errorf("%d lines:\n%s", n, screen)
	}
	for line := range strings.Lines(screen) {
		if utf8.RuneCountInString(line) > 101 && !strings.Contains(line, "replay  cd ") {
			t.Errorf("too wide: %s", line)
		}
	}
}

func TestTheDemoFitsOneScreen(t *testing.T) {
	screen := printed(reports.Merge(load(t, realRuns+"/acks1-isolated-leader", saveAll(t, named("acks-all")))))
	wantFits(t, screen, 35)
	wantText(t, screen, "lost 2,161 of 2,537 acknowledged writes, as expected of this control",
		"the log is not linearizable", "fix acks=all",
		"acks-all: lost none of 800 acknowledged writes", "the log is linearizable",
		"proven (the kernel dropped 32 packets), healed", "PASS 2 runs passed", "not: \x1b")
}

func TestASuiteDetailsOnlyWhatDidNotPass(t *testing.T) {
	t.Parallel()
	runs := []script{named("breaks").with(losing), named("doubts").with(unproven), named("skips").with(skipped)}
	for i := range 37 {
		runs = append(runs, named(fmt.Sprint("control-", i)).with(control))
	}
	screen := printed(merged(t, runs...))
	wantFits(t, screen, 90)
	if n := strings.Count(screen, "acknowledged writes were lost"); n != 1 {
		t.Errorf("%d stories of loss:\n%s", n, screen)
	}
	wantText(t, screen, "FAIL breaks: lost 20 of 800", "&& ackproof run scenario.yaml", "NOT PROVEN",
		"skips skipped - - - it needs loop devices",
		"control-36 pass 800 20 2.0 s as expected: lost-write", "FAIL 1 failed, 1 inconclusive, 37 passed, 1 skipped")
}

func cell(acks string, minISR, lose int) script {
	return named(fmt.Sprint("cell-", acks, "-", minISR)).with(func(s *script) {
		s.Cell, s.Workload.Acks, s.lose, s.Allow = &history.Cell{
			Fault: "leader-kill", Acks: acks, MinISR: minISR,
		}, acks, lose, []string{"lost-write"}
	})
}

func TestTheMatrixShowsOnlyWhatWasMeasured(t *testing.T) {
	result := merged(t, cell("0", 1, 30), cell("1", 1, 20), cell("all", 2, 0),
		cell("all", 1, 20).with(func(s *script) { s.unread = true }))
	wantFits(t, printed(result), 30)
	wantText(t, printed(result), "leader-kill 0 1 800 30 missing 0 - - - measured",
		"leader-kill 1 1 800 20 0 2.0 s 5.1 ms 1.9 s measured",
		"leader-kill all 2 800 0 0 2.0 s", "leader-kill all 1 800 - - 2.0 s 5.1 ms 1.9 s inconclusive")
	wantText(t, read(t, saved(t, result, "report.html")), "<b>30 missing</b>", "<b>20 lost</b>", "<b>none lost</b>",
		"<b>inconclusive</b>")
}

func TestAMatrixIsMeasuredAndNotPassed(t *testing.T) {
	wantText(t, printed(merged(t, cell("1", 1, 20), cell("all", 2, 0))), "PASS 2 cells measured", "not: passed")
}

func TestLossThatWasNotJudgedIsNeverShownAsNone(t *testing.T) {
	result := merged(t, named("a").with(losing).with(func(s *script) { s.unread = true }))
	wantText(t, printed(result), "INCONCLUSIVE a: The final read", "not: lost none")
	wantText(t, read(t, saved(t, result, "report.html")), "not judged", "not: 0% of acknowledged")
}

func TestAFailedClaimIsGivenAsTheReason(t *testing.T) {
	result := merged(t, named("a").with(func(s *script) {
		s.more = func(r *history.Recorder) {
			r.Event(history.Event{Assertion: &history.Assertion{Claim: "leader: broker-3", Observed: "broker-2 leads"}})
		}
	}))
	wantText(t, result.Scenarios[0].Headline(), `FAIL a: The claim "leader: broker-3" did not hold: broker-2 leads`)
}
