package reports

import (
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
)

// Rate is how one scenario fared under --repeat.
type Rate struct {
	Name         string `json:"name"`
	Runs         int    `json:"runs"`
	Passed       int    `json:"passed"`
	Failed       int    `json:"failed"`
	Inconclusive int    `json:"inconclusive"`
	Skipped      int    `json:"skipped"`
	OverBudget   int    `json:"over_budget,omitempty"`
	Refused      int    `json:"refused,omitempty"`
	// Anomalies counts, for each kind, the runs that showed it.
	Anomalies map[string]int `json:"anomalies"`
}

func ratesOf(entries []Entry) []Rate {
	var rates []Rate
	for _, e := range entries {
		name := repeatedScenario(e, entries)
		if name == "" {
			continue
		}
		i := slices.IndexFunc(rates, func(r Rate) bool { return r.Name == name })
		if i < 0 {
			i = len(rates)
			rates = append(rates, Rate{Name: name, Anomalies: map[string]int{}})
		}
		rates[i].add(e)
	}
	return rates
}

// repeatedScenario names the scenario that a run repeats, if any. A missing run is matched by its name without
// the number, so that losing a shard cannot improve a rate.
func repeatedScenario(e Entry, entries []Entry) string {
	if !e.Missing {
		return e.RepeatOf
	}
	stem := func(name string) string { return strings.TrimRight(name, "0123456789") }
	for _, other := range entries {
		if other.RepeatOf != "" && stem(other.Name) == stem(e.Name) {
			return other.RepeatOf
		}
	}
	return ""
}

func (r *Rate) add(e Entry) {
	r.Runs++
	switch e.Verdict {
	case checker.Pass:
		r.Passed++
	case checker.Fail:
		r.Failed++
	case checker.Skipped:
		r.Skipped++
	case checker.OverBudget:
		r.OverBudget++
	case checker.Refused:
		r.Refused++
	default:
		r.Inconclusive++
	}
	for kind := range e.Anomalies {
		r.Anomalies[kind]++
	}
}
