package decision

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/reason"
)

// weighBudgets weighs the checkpoints of a scenario's drills. A budget that only the new side misses, and misses
// every time, stands against the change. One that it merely misses more often is a doubt, since a time may lie
// at the edge of its budget.
func (f *findings) weighBudgets(s scenario) {
	type sideCheckpoint struct{ side, checkpoint string }
	var missed []string
	runs := map[string]int{}
	misses := map[sideCheckpoint]int{}
	for _, r := range s.runs {
		if r.Verdict != checker.Pass && r.Verdict != checker.OverBudget {
			continue
		}
		runs[r.Side]++
		for _, c := range r.Checkpoints {
			if c.Verdict != checker.OverBudget {
				continue
			}
			name := c.Title()
			misses[sideCheckpoint{r.Side, name}]++
			if !slices.Contains(missed, name) {
				missed = append(missed, name)
			}
		}
	}
	for _, name := range missed {
		before, after := misses[sideCheckpoint{Before, name}], misses[sideCheckpoint{After, name}]
		sentence := fmt.Sprintf("%s: %s was over its budget in %d of %d runs, and before in %d of %d.",
			s.name, name, after, runs[After], before, runs[Before])
		if before == 0 && after == runs[After] && min(after, runs[Before]) >= MinRuns {
			f.object(reason.OverBudget, sentence)
		} else if after > before {
			f.doubt(reason.OverBudget, sentence)
		}
	}
}
