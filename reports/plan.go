package reports

import (
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// inPlannedOrder returns each plan's runs in its order, with an entry for each that is absent, and then the runs
// of no plan. A run of another job does not stand in for a missing one of the same name.
func inPlannedOrder(entries []Entry, alsoPlanned ...string) []Entry {
	ordered := []Entry{}
	placed := make([]bool, len(entries))
	for _, plan := range distinctPlans(entries) {
		byName := map[string][]int{}
		for i, e := range entries {
			if samePlan(e.plan, plan) {
				byName[e.Name] = append(byName[e.Name], i)
			}
		}
		for _, name := range plan.Entries {
			if byName[name] == nil {
				ordered = append(ordered, missingEntry(name))
			}
			for _, i := range byName[name] {
				if !placed[i] {
					ordered = append(ordered, entries[i])
					placed[i] = true
				}
			}
		}
	}
	for i, e := range entries {
		if !placed[i] {
			ordered = append(ordered, e)
		}
	}
	for _, name := range alsoPlanned {
		if !slices.ContainsFunc(ordered, func(e Entry) bool { return e.Name == name }) {
			ordered = append(ordered, missingEntry(name))
		}
	}
	return ordered
}

func distinctPlans(entries []Entry) []*history.Plan {
	var plans []*history.Plan
	for _, e := range entries {
		if e.plan != nil && !slices.ContainsFunc(plans, func(p *history.Plan) bool { return samePlan(e.plan, p) }) {
			plans = append(plans, e.plan)
		}
	}
	return plans
}

func samePlan(a, b *history.Plan) bool {
	return a != nil && a.Suite == b.Suite && a.Setup == b.Setup && slices.Equal(a.Entries, b.Entries)
}

func missingEntry(name string) Entry {
	why := []reason.Reason{{Code: reason.RunMissing, Text: "The run was planned, but its directory was not found."}}
	return Entry{
		Name: name, Verdict: checker.Inconclusive, Missing: true,
		Reasons: reason.Texts(why), Why: why,
		Effective: map[string]string{}, Anomalies: map[string]int64{}, Faults: []Fault{},
		Linearizability: checker.Linearizability{Verdict: checker.Undecided},
	}
}
