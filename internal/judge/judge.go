// Package judge combines the checker's verdicts on single runs into the verdict of a job. Its sub-packages judge
// a drill's checkpoints, decide a comparison and follow a trend. None of them reads a file or renders a report.
package judge

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// WorstFirst lists every verdict of a run, from the worst to the most harmless.
var WorstFirst = []checker.Verdict{
	checker.Fail, checker.Refused, checker.Inconclusive, checker.OverBudget, checker.Pass, checker.Skipped,
}

// Compare is negative if a is the worse verdict, and positive if b is.
func Compare(a, b checker.Verdict) int {
	return cmp.Compare(slices.Index(WorstFirst, a), slices.Index(WorstFirst, b))
}

// Conclusive is false for a run that may have ended before it read its settings back or made a fault.
func Conclusive(verdict checker.Verdict) bool {
	return verdict != checker.Inconclusive && verdict != checker.Refused
}

// LossJudged reports whether finding no lost write in a run means that none was lost.
func LossJudged(writes checker.Writes, acks string, why []reason.Reason) bool {
	atStake := writes.Acked
	if acks == "0" {
		atStake = writes.Unknown
	}
	return atStake > 0 && writes.Excused == 0 && !reason.Has(why, reason.FinalReadIncomplete)
}

// Counts is how many runs of a job had each verdict.
type Counts map[checker.Verdict]int

// Total is the number of runs.
func (c Counts) Total() int {
	total := 0
	for _, runs := range c {
		total += runs
	}
	return total
}

// Job returns the verdict of a job. inDoubt says that the job as a whole cannot pass, as when a run is missing.
func Job(runs Counts, inDoubt bool) checker.Verdict {
	decided := runs[checker.Pass] + runs[checker.Skipped] + runs[checker.OverBudget]
	switch {
	case runs[checker.Fail] > 0:
		return checker.Fail
	case runs[checker.Refused] > 0:
		return checker.Refused
	case inDoubt || decided < runs.Total():
		return checker.Inconclusive
	case runs[checker.OverBudget] > 0:
		return checker.OverBudget
	}
	return checker.Pass
}

// Search returns the verdict of a search with random schedules. One schedule in twenty may be inconclusive,
// because a random fault sometimes finds nothing to act on. cutShort says why the search ended early, if it did.
func Search(schedules Counts, cutShort string) (checker.Verdict, []reason.Reason) {
	const schedulesPerDoubt = 20
	passed, failed := schedules[checker.Pass], schedules[checker.Fail]
	tried := schedules.Total() - schedules[checker.Skipped]
	undecided := tried - passed - failed
	tolerable := undecided*schedulesPerDoubt <= tried

	var why []reason.Reason
	if cutShort != "" {
		sentence := "The search was cut short: " + cutShort + "."
		why = append(why, reason.Reason{Code: reason.SearchCutShort, Text: sentence})
	}
	if undecided > 0 {
		share := "more than"
		if tolerable {
			share = "within"
		}
		sentence := fmt.Sprintf("Inconclusive: %d of %s, which is %s the one in twenty that a search allows.",
			undecided, text.Counted(tried, "schedule"), share)
		why = append(why, reason.Reason{Code: reason.RunInconclusive, Text: sentence})
	}

	switch {
	case failed > 0:
		return checker.Fail, why
	case passed > 0 && tolerable && cutShort == "":
		return checker.Pass, why
	}
	return checker.Inconclusive, why
}

// Longer reports whether the time a was measured and exceeds b. A time that was not measured is nil.
func Longer(a, b *float64) bool {
	return a != nil && (b == nil || *a > *b)
}

// Longest returns the longer of two times, either of which may be nil.
func Longest(a, b *float64) *float64 {
	if Longer(b, a) {
		return b
	}
	return a
}
