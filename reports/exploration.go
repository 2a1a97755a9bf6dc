package reports

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/internal/judge"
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

// Explored is the result of a search, which may pass although one schedule in twenty was inconclusive.
func (r Result) Explored(e Exploration) Result {
	verdict, reasons := judge.Search(r.counts(), e.CutShort)
	r.Exploration, r.Verdict = &e, verdict
	for _, why := range reasons {
		r.addReason(why.Code, why.Text)
	}
	return r
}

func (e Exploration) sentences() []string {
	reach := fmt.Sprintf("%s reached %s in %s.", text.Counted(e.Schedules, "schedule"),
		text.Counted(e.States, "distinct cluster state"), text.Seconds(e.Seconds))
	seed := fmt.Sprintf("The seed was %d. A seed fixes the schedules and not Kafka's timing, "+
		"so the same schedule may end differently.", e.Seed)
	return slices.Concat([]string{reach}, e.Limits, []string{seed})
}
