package reports

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// Exploration is what a search with random schedules adds to its Result.
type Exploration struct {
	// States counts the distinct cluster states that were reached.
	States    int     `json:"states"`
	Schedules int     `json:"schedules"`
	Seconds   float64 `json:"seconds"`
	Seed      int64   `json:"seed"`
	// Covers lists which of the Shards this is, counting from 1.
	Covers []int `json:"covers,omitempty"`
	Shards int   `json:"shards,omitempty"`
	// Limits are sentences on what the faults stayed within.
	Limits []string `json:"limits,omitempty"`
	// CutShort is why the search ended before its budget did, other than on a failure.
	CutShort string `json:"cut_short,omitempty"`
}

// schedulesPerDoubt is how many schedules make up for one that is inconclusive: a random fault sometimes finds nothing to act on.
const schedulesPerDoubt = 20

// Explored is the result of a search, which may pass although one schedule in twenty was inconclusive.
func (r Result) Explored(e Exploration) Result {
	r.Exploration = &e
	passed, failed := r.count(checker.Pass), r.count(checker.Fail)
	tried := len(r.Scenarios) - r.count(checker.Skipped)
	undecided := tried - passed - failed
	tolerable := undecided*schedulesPerDoubt <= tried
	switch {
	case failed > 0:
		r.Verdict = checker.Fail
	case passed > 0 && tolerable && e.CutShort == "":
		r.Verdict = checker.Pass
	default:
		r.Verdict = checker.Inconclusive
	}
	if e.CutShort != "" {
		r.addReason(reason.SearchCutShort, "The search was cut short: "+e.CutShort+".")
	}
	if undecided > 0 {
		share := "more than the one in twenty that a search allows"
		if tolerable {
			share = "within the one in twenty that a search allows"
		}
		r.addReason(reason.RunInconclusive,
			fmt.Sprintf("Inconclusive: %d of %s, which is %s.", undecided, text.Counted(tried, "schedule"), share))
	}
	return r
}

// Forget is for a run whose directory is deleted. report.html then gives it only a row of a table.
func (e *Entry) Forget() {
	e.Dir, e.Replay, e.timeline, e.config, e.drawing, e.forgotten = "", nil, nil, nil, "", true
	e.Stories = slices.DeleteFunc(slices.Clone(e.Stories), func(s explain.Story) bool { return s.Kind == explain.OutageKind })
}

// sentences returns none for a job that is not a search.
func (e *Exploration) sentences() []string {
	if e == nil {
		return nil
	}
	reach := fmt.Sprintf("%s reached %s in %s.", text.Counted(e.Schedules, "schedule"), text.Counted(e.States, "distinct cluster state"), text.Seconds(e.Seconds))
	seed := fmt.Sprintf("The seed was %d. A seed fixes the schedules and not Kafka's timing, so the same schedule may end differently.", e.Seed)
	return slices.Concat([]string{reach}, e.Limits, []string{seed})
}
