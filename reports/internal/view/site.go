package view

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
)

// AcrossSites reports whether the run is a drill across two clusters.
func (r Run) AcrossSites() bool { return r.Drill != nil && r.Drill.Standby != nil }

// siteGist is the gist of a site drill that passed. Such a drill may well have lost a tail of its writes.
func (r Run) siteGist() string {
	point := checkpoint.Worst(r.Checkpoints, checkpoint.RecoveryPoint)
	took := checkpoint.Worst(r.Checkpoints, checkpoint.RecoveryTime)
	if point == nil || took == nil {
		return "no step was measured"
	}
	gist := fmt.Sprintf("RPO %s and RTO %s at worst", point.Figure(), took.Figure())
	if doubled := r.Anomalies[checker.Duplicate]; doubled > 0 {
		gist += "; the mirror copied " + text.Counted(doubled, "record") + " twice"
	}
	if slices.Contains(r.Expect, checker.Duplicate) {
		gist += ", as expected of this control"
	}
	return gist
}

// StrandedTable lists the records that a lost primary still had when it came back, and that the standby lacked.
func (r Run) StrandedTable() Table {
	t := Table{Head: []string{"step", "stranded in", "offsets", "acknowledged"}, Numeric: []int{3}}
	if r.Drill == nil {
		return t
	}
	for _, s := range r.Drill.Stranded {
		offsets := fmt.Sprintf("%d to %d", s.FirstOffset, s.LastOffset)
		t.Add(Text(s.Step), Text(fmt.Sprintf("%s-%d", s.Topic, s.Index)), Text(offsets), Number(s.Acked))
	}
	return t
}
