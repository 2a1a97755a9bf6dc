package trend

import (
	"fmt"
	"math"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
)

// Drill is the latest drill of one cluster in one mode, against the one before.
type Drill struct {
	Mode        history.DrillMode
	ClusterID   string
	Previous    *Night
	Latest      Night
	Changes     []history.Change
	Checkpoints []Checkpoint
	Months      []Month
}

// Checkpoint is one checkpoint in two drills.
type Checkpoint struct {
	Name, Step       string
	Previous, Latest *checkpoint.Checkpoint
	Change           *float64
	Unlike           string
}

// target is what two drills must share to be compared at all. It is zero for a run that is no drill.
type target struct {
	mode      history.DrillMode
	clusterID string
}

func targetOf(d *checkpoint.Record) target {
	switch {
	case d == nil:
		return target{}
	case d.Mode == history.OnLab:
		return target{mode: d.Mode}
	}
	return target{d.Mode, d.ClusterID}
}

// drillsOf needs the nights in order of time. It ignores a drill that touched nothing.
func drillsOf(nights []Night) []Drill {
	var drills []Drill
	indexOf := map[target]int{}
	for _, n := range nights {
		if n.drill == nil || n.drill.Untouched {
			continue
		}
		t := targetOf(n.drill)
		i, found := indexOf[t]
		// Two clusters whose IDs are not known need not be the same cluster.
		unidentified := t.clusterID == "" && t.mode != history.OnLab
		if !found || unidentified {
			indexOf[t] = len(drills)
			drills = append(drills, Drill{Mode: t.mode, ClusterID: t.clusterID, Latest: n})
			drills[len(drills)-1].addToMonths(n)
			continue
		}
		drills[i].Previous = new(drills[i].Latest)
		drills[i].Latest = n
		drills[i].addToMonths(n)
	}
	for i := range drills {
		drills[i].compare()
	}
	return drills
}

func (d *Drill) compare() {
	for _, c := range d.Latest.checkpoints {
		d.Checkpoints = append(d.Checkpoints, Checkpoint{Name: c.Name, Step: c.Step, Latest: &c})
	}
	if d.Previous == nil {
		return
	}
	d.Changes = history.Changes(d.Previous.setup, d.Latest.setup)
	d.Changes = slices.DeleteFunc(d.Changes, func(c history.Change) bool { return c.Key == KeySteps })
	for _, before := range d.Previous.checkpoints {
		i := slices.IndexFunc(d.Checkpoints, func(c Checkpoint) bool {
			return c.Name == before.Name && c.Step == before.Step
		})
		if i < 0 {
			d.Checkpoints = append(d.Checkpoints, Checkpoint{Name: before.Name, Step: before.Step, Previous: &before})
			continue
		}
		d.Checkpoints[i].Previous = &before
		d.Checkpoints[i].compare(stepNamed(d.Previous.drill, before.Step), stepNamed(d.Latest.drill, before.Step))
	}
}

// compare is given the checkpoint's step as it was in the previous drill and as it is in the latest.
func (c *Checkpoint) compare(was, is checkpoint.Step) {
	switch {
	case was.Kind != is.Kind:
		c.Unlike = fmt.Sprintf("fault %s, then %s", was.Kind, is.Kind)
	case was.Hold != is.Hold:
		c.Unlike = fmt.Sprintf("hold %g s, then %g s", was.Hold, is.Hold)
	case c.Previous.UntilHealed != c.Latest.UntilHealed:
		c.Unlike = "one of the two " + checkpoint.NotUntilHealed
	case c.Previous.Seconds != nil && c.Latest.Seconds != nil:
		c.Change = new(math.Round((*c.Latest.Seconds-*c.Previous.Seconds)*1000) / 1000)
	case c.Previous.Count != nil && c.Latest.Count != nil:
		c.Change = new(float64(*c.Latest.Count - *c.Previous.Count))
	}
}

func stepNamed(d *checkpoint.Record, name string) checkpoint.Step {
	for _, step := range d.Steps {
		if step.Name == name {
			return step
		}
	}
	return checkpoint.Step{}
}
