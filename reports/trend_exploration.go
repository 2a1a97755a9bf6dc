package reports

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/text"
)

// explorationName stands in the trend for all the schedules of a search.
const explorationName = "explore"

// explorationNight has no figures, since no two searches have the same faults.
func explorationNight(file resultFile) Night {
	n := Night{
		File: file.name, Verdict: file.Verdict, Runs: len(file.Scenarios), setup: explorationSetup(file.Result), explored: true,
		Started: file.started().UTC(), Summary: fmt.Sprintf("%s, %s", file.tally(), text.Counted(file.Exploration.States, "state")),
	}
	n.Tool = strings.Join(file.distinct(func(e Entry) string { return e.Tool }), ", ")
	return n
}

// explorationSetup joins the set-ups of the schedules, without what each draws at random.
func explorationSetup(r Result) map[string]string {
	values := map[string][]string{}
	for _, e := range r.Scenarios {
		for key, value := range setupOf(e) {
			if e.ran() && !slices.Contains(values[key], value) {
				values[key] = append(values[key], value)
			}
		}
	}
	setup := map[string]string{}
	for key, seen := range values {
		if !slices.Contains([]string{"scenario file", "enable.auto.commit", "enable.idempotence"}, key) {
			setup[key] = strings.Join(slices.Sorted(slices.Values(seen)), ",")
		}
	}
	return setup
}
