package reports

import (
	"fmt"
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
			i, rates = len(rates), append(rates, Rate{Name: name, Anomalies: map[string]int{}})
		}
		rates[i].add(e)
	}
	return rates
}

// repeatedScenario also places a missing run, by its number, so that losing a shard cannot improve a rate.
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

func (r Result) rateTable() table {
	t := table{Head: []string{"scenario", "passed", "failed", "inconclusive", "skipped", "anomalies"}, numeric: []int{1, 2, 3, 4}}
	drills := len(drillsOf(r.Scenarios)) > 0
	if drills {
		t.Head, t.numeric = slices.Insert(t.Head, 5, "over budget", "refused"), append(t.numeric, 5, 6)
	}
	for _, rate := range r.Rates {
		var seen []string
		for _, kind := range checker.Kinds() {
			if runs := rate.Anomalies[kind]; runs > 0 {
				seen = append(seen, fmt.Sprintf("%s in %d", kind, runs))
			}
		}
		row := []cell{
			plain(rate.Name), plain(fmt.Sprintf("%d of %d", rate.Passed, rate.Runs)), alarming(int64(rate.Failed), bad),
			alarming(int64(rate.Inconclusive), doubtful), alarming(int64(rate.Skipped), faint),
		}
		if drills {
			row = append(row, alarming(int64(rate.OverBudget), doubtful), alarming(int64(rate.Refused), doubtful))
		}
		t.add(append(row, plain(strings.Join(seen, ", ")))...)
	}
	return t
}
