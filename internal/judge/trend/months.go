package trend

import (
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
)

// Month is the worst that one cluster's site drills measured in a calendar month, in UTC.
type Month struct {
	// Month is written as in 2027-01.
	Month   string          `json:"month"`
	Drills  int             `json:"drills"`
	Verdict checker.Verdict `json:"verdict"`
	// RecoveryPoint and RecoveryTime are the checkpoints with the longest time. Each is nil if none was measured.
	RecoveryPoint *checkpoint.Checkpoint `json:"recovery_point,omitempty"`
	RecoveryTime  *checkpoint.Checkpoint `json:"recovery_time,omitempty"`
}

// addToMonths needs the nights in order of time. It passes over a drill that has one cluster.
func (d *Drill) addToMonths(n Night) {
	if n.drill.Standby == nil {
		return
	}
	name := n.Started.UTC().Format("2006-01")
	if len(d.Months) == 0 || d.Months[len(d.Months)-1].Month != name {
		d.Months = append(d.Months, Month{Month: name, Verdict: n.Verdict})
	}

	month := &d.Months[len(d.Months)-1]
	month.Drills++
	if judge.Compare(n.Verdict, month.Verdict) < 0 {
		month.Verdict = n.Verdict
	}
	month.RecoveryPoint = longer(month.RecoveryPoint, checkpoint.Worst(n.checkpoints, checkpoint.RecoveryPoint))
	month.RecoveryTime = longer(month.RecoveryTime, checkpoint.Worst(n.checkpoints, checkpoint.RecoveryTime))
}

func longer(a, b *checkpoint.Checkpoint) *checkpoint.Checkpoint {
	if a == nil || (b != nil && judge.Longer(b.Seconds, a.Seconds)) {
		return b
	}
	return a
}
