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
	// FaultPairs counts the distinct pairs of faults that one episode had. Moments counts the kinds of fault that came
	// just after an election, a restart or an ISR of one, for each of the three.
	FaultPairs int `json:"fault_pairs,omitempty"`
	Moments    int `json:"moments,omitempty"`
	// Coverage is set if the search added to a file of what earlier ones covered.
	Coverage *Coverage `json:"coverage,omitempty"`
	// Covers lists which of the Shards this is, counting from 1.
	Covers []int `json:"covers,omitempty"`
	Shards int   `json:"shards,omitempty"`
	// Limits are sentences on what the faults stayed within.
	Limits []string `json:"limits,omitempty"`
	// CutShort is why the search ended before its budget did, other than on a failure.
	CutShort string `json:"cut_short,omitempty"`
}

// Coverage is what a search and the earlier ones have covered together.
type Coverage struct {
	States     int `json:"states"`
	FaultPairs int `json:"fault_pairs"`
	Moments    int `json:"moments"`
	// NewStates counts those that only this search reached.
	NewStates int `json:"new_states"`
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
	if e.FaultPairs > 0 {
		reach += fmt.Sprintf(" They tried %s, and %s just after an election, a restart or an ISR of one.",
			text.Counted(e.FaultPairs, "distinct fault pair"), text.Counted(e.Moments, "distinct fault"))
	}
	if c := e.Coverage; c != nil {
		reach += fmt.Sprintf(" With the earlier searches that makes %s, %d of them new, %s and %s at such a moment.",
			text.Counted(c.States, "state"), c.NewStates,
			text.Counted(c.FaultPairs, "pair"), text.Counted(c.Moments, "fault"))
	}
	seed := fmt.Sprintf("The seed was %d. A seed fixes the schedules and not Kafka's timing, "+
		"so the same schedule may end differently.", e.Seed)
	return slices.Concat([]string{reach}, e.Limits, []string{seed})
}
