package compare

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/reason"
)

// weighBudgets weighs the checkpoints of one scenario's drills. A budget that only the new side misses, and every time,
// stands against the change. One that it merely misses more often is a doubt, since a time may lie at the edge of its budget.
func (f *findings) weighBudgets(scenario string, samples []sample) {
	var checkpoints []string
	runs, misses := map[string]int{}, map[[2]string]int{}
	for _, s := range samples {
		if s.scenario != scenario || s.Verdict != checker.Pass && s.Verdict != checker.OverBudget {
			continue
		}
		runs[s.side]++
		for _, c := range s.Checkpoints {
			if name := c.Name + " in step " + c.Step; c.Verdict == checker.OverBudget {
				if misses[[2]string{s.side, name}]++; !slices.Contains(checkpoints, name) {
					checkpoints = append(checkpoints, name)
				}
			}
		}
	}
	for _, name := range checkpoints {
		before, after := misses[[2]string{"before", name}], misses[[2]string{"after", name}]
		sentence := fmt.Sprintf("%s: %s was over its budget in %d of %d runs, and before in %d of %d.", scenario, name, after, runs["after"], before, runs["before"])
		if before == 0 && after == runs["after"] && min(after, runs["before"]) >= MinRuns {
			f.object(reason.OverBudget, "%s", sentence)
		} else if after > before {
			f.doubt(reason.OverBudget, "%s", sentence)
		}
	}
}
