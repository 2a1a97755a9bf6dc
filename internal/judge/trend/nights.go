package trend

import (
	"cmp"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge"
)

// searchName stands in the trend for all the schedules of a search.
const searchName = "explore"

// runID tells one run from another, whichever file holds it.
type runID struct {
	name, kafka, runtime, clusterID string
	started                         time.Time
	verdict                         checker.Verdict
}

// nightsByScenario counts a run once, though it is in its shard's result and in the merged one. The larger file wins.
func nightsByScenario(files []File) map[string][]Night {
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(len(b.Runs), len(a.Runs)) })
	nights := map[string][]Night{}
	seen := map[runID]bool{}
	for _, file := range files {
		var unseen []Run
		for _, r := range file.Runs {
			id := runID{r.Name, r.Versions, r.Runtime, targetOf(r.Drill).clusterID, r.Started.UTC(), r.Verdict}
			if !r.Started.IsZero() && !seen[id] {
				seen[id] = true
				unseen = append(unseen, r)
			}
		}
		if file.Search == nil {
			addNights(nights, file.Name, unseen)
		} else if len(unseen) > 0 {
			nights[searchName] = append(nights[searchName], searchNight(file))
		}
	}
	return nights
}

// addNights adds a night for each run of one file. The repeats of a scenario share a night if they share a set-up.
func addNights(nights map[string][]Night, file string, runs []Run) {
	type group struct{ scenario, setupKey string }
	nightOf := map[group]int{}
	for _, r := range runs {
		name, setup := cmp.Or(r.RepeatOf, r.Name), setupOf(r)
		g := group{name, keyOf(setup)}
		i, found := nightOf[g]
		if !found || r.RepeatOf == "" {
			i = len(nights[name])
			nightOf[g] = i
			n := Night{File: file, Started: r.Started.UTC(), Tool: r.Tool, setup: setup, setupKey: g.setupKey}
			nights[name] = append(nights[name], n)
		}
		nights[name][i].add(r)
	}
}

// add keeps the worst verdict and the slowest figures.
func (n *Night) add(r Run) {
	n.Runs++
	if n.Runs == 1 || judge.Compare(r.Verdict, n.Verdict) < 0 {
		n.Verdict, n.Summary = r.Verdict, r.Summary
		n.drill, n.checkpoints = r.Drill, r.Checkpoints
	}
	if r.Started.Before(n.Started) {
		n.Started = r.Started
	}
	// A run that proves nothing has no figures to compare, because its fault may never have held.
	if !judge.Conclusive(r.Verdict) {
		return
	}
	if judge.Longer(r.Outage, n.Outage) {
		n.Outage, n.UntilHealed = r.Outage, r.OutageUntilHealed
	}
	for _, f := range r.Faults {
		n.Failover = judge.Longest(n.Failover, f.Failover)
		n.ControllerSwitch = judge.Longest(n.ControllerSwitch, f.ControllerSwitch)
		n.FullISR = judge.Longest(n.FullISR, f.FullISR)
	}
}

// searchNight has no figures, since no two searches have the same faults.
func searchNight(file File) Night {
	n := *file.Search
	n.File, n.Runs, n.Search = file.Name, len(file.Runs), true
	n.setup = searchSetup(file.Runs)
	n.setupKey = keyOf(n.setup)
	return n
}
