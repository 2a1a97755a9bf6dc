package judge_test

import (
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/reason"
)

func TestAJobTakesItsWorstVerdict(t *testing.T) {
	for _, c := range []struct {
		runs    judge.Counts
		inDoubt bool
		want    checker.Verdict
	}{
		{judge.Counts{checker.Pass: 2, checker.Skipped: 1}, false, checker.Pass},
		{judge.Counts{checker.Pass: 2}, true, checker.Inconclusive},
		{judge.Counts{checker.Pass: 2, "from-a-later-release": 1}, false, checker.Inconclusive},
		{judge.Counts{checker.Pass: 2, checker.OverBudget: 1}, false, checker.OverBudget},
		{judge.Counts{checker.OverBudget: 1, checker.Inconclusive: 1}, false, checker.Inconclusive},
		{judge.Counts{checker.Inconclusive: 1, checker.Refused: 1}, true, checker.Refused},
		{judge.Counts{checker.Refused: 1, checker.Fail: 1}, true, checker.Fail},
	} {
		if got := judge.Job(c.runs, c.inDoubt); got != c.want {
			t.Errorf("%v, in doubt %t: got %s, want %s", c.runs, c.inDoubt, got, c.want)
		}
	}
}

func TestWhetherLossWasJudgedDependsOnCodesAndNotOnWords(t *testing.T) {
	writes := checker.Writes{Acked: 10}
	if judge.LossJudged(writes, "all", []reason.Reason{{Code: reason.FinalReadIncomplete, Text: "Any words."}}) {
		t.Error("loss was judged without a complete final read")
	}
	if !judge.LossJudged(writes, "all", []reason.Reason{{Code: reason.FaultNotProven, Text: "The final read"}}) {
		t.Error("the words of another reason kept loss from being judged")
	}
}
