package reports

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// DrillTrend is the latest drill of one cluster in one mode, against the one before. Labs count as one cluster.
type DrillTrend struct {
	Mode      history.DrillMode `json:"mode"`
	ClusterID string            `json:"cluster_id,omitempty"`
	// Previous is nil for a first drill.
	Previous    *Night            `json:"previous,omitempty"`
	Latest      Night             `json:"latest"`
	Changes     []Change          `json:"changes,omitempty"`
	Checkpoints []CheckpointTrend `json:"checkpoints"`
}

// CheckpointTrend is one checkpoint in two drills. A side that did not have it is nil.
type CheckpointTrend struct {
	Name     string      `json:"name"`
	Step     string      `json:"step"`
	Previous *Checkpoint `json:"previous,omitempty"`
	Latest   *Checkpoint `json:"latest,omitempty"`
	// Change is the latest figure less the previous one. It is nil if either is missing, or if Unlike says why they do not compare.
	Change *float64 `json:"change,omitempty"`
	Unlike string   `json:"unlike,omitempty"`
}

// drillTarget is what two drills must share to be compared at all. It is zero for any other run.
type drillTarget struct {
	mode      history.DrillMode
	clusterID string
}

func (e Entry) drillTarget() drillTarget {
	switch {
	case e.Drill == nil:
		return drillTarget{}
	case e.onUsersCluster():
		return drillTarget{e.Drill.Mode, e.Drill.ClusterID}
	}
	return drillTarget{mode: e.Drill.Mode}
}

// addDrillSetup puts the steps in place of the scenario's fingerprint, which would differ with every ticket.
func (e Entry) addDrillSetup(setup map[string]string) {
	var steps []string
	for _, s := range e.Drill.Steps {
		if s.Skipped == "" && s.Hold > 0 {
			steps = append(steps, fmt.Sprintf("%s (%g s)", s.Name, s.Hold))
		} else if s.Skipped == "" {
			steps = append(steps, s.Name)
		}
	}
	target := e.drillTarget()
	setup["scenario file"], setup["steps"], setup["mode"], setup["cluster ID"] = "", strings.Join(steps, ", "), string(target.mode), target.clusterID
}

// drillTrends is given the nights in order of time. It passes over a drill that touched nothing.
func drillTrends(nights []Night) []DrillTrend {
	var trends []DrillTrend
	trendOf := map[drillTarget]int{}
	for _, n := range nights {
		if n.run.Drill == nil || n.run.untouched() {
			continue
		}
		target := n.run.drillTarget()
		i, found := trendOf[target]
		// Two clusters whose IDs are not known may be any two.
		if !found || target.clusterID == "" && target.mode != history.OnLab {
			trendOf[target] = len(trends)
			trends = append(trends, DrillTrend{Mode: target.mode, ClusterID: target.clusterID, Latest: n})
		} else {
			trends[i].Previous, trends[i].Latest = new(trends[i].Latest), n
		}
	}
	for i := range trends {
		trends[i].compare()
	}
	return trends
}

func (t *DrillTrend) compare() {
	for _, c := range t.Latest.run.Checkpoints {
		t.Checkpoints = append(t.Checkpoints, CheckpointTrend{Name: c.Name, Step: c.Step, Latest: &c})
	}
	if t.Previous == nil {
		return
	}
	t.Changes = slices.DeleteFunc(changes(t.Previous.setup, t.Latest.setup), func(c Change) bool { return c.What == "steps" })
	for _, before := range t.Previous.run.Checkpoints {
		i := slices.IndexFunc(t.Checkpoints, func(c CheckpointTrend) bool { return c.Name == before.Name && c.Step == before.Step })
		if i < 0 {
			t.Checkpoints = append(t.Checkpoints, CheckpointTrend{Name: before.Name, Step: before.Step, Previous: &before})
			continue
		}
		c := &t.Checkpoints[i]
		c.Previous = &before
		switch was, is := t.Previous.run.Drill.step(c.Step), t.Latest.run.Drill.step(c.Step); {
		case was.Kind != is.Kind:
			c.Unlike = fmt.Sprintf("fault %s, then %s", was.Kind, is.Kind)
		case was.Hold != is.Hold:
			c.Unlike = fmt.Sprintf("hold %g s, then %g s", was.Hold, is.Hold)
		case before.UntilHealed != c.Latest.UntilHealed:
			c.Unlike = "one of the two " + notUntilHealed
		case before.Seconds != nil && c.Latest.Seconds != nil:
			c.Change = new(math.Round((*c.Latest.Seconds-*before.Seconds)*1000) / 1000)
		case before.Count != nil && c.Latest.Count != nil:
			c.Change = new(float64(*c.Latest.Count - *before.Count))
		}
	}
}

func (d *Drill) step(name string) DrillStep {
	if i := slices.IndexFunc(d.Steps, func(s DrillStep) bool { return s.Name == name }); i >= 0 {
		return d.Steps[i]
	}
	return DrillStep{}
}

func (s screen) drillTrend(d DrillTrend) {
	where := "On a lab"
	if d.Mode != history.OnLab {
		where = fmt.Sprintf("On cluster %s (%s)", cmp.Or(d.ClusterID, "of unknown ID"), d.Mode)
	}
	s.blank()
	if d.Previous == nil {
		s.hang(plain("  "), plain(fmt.Sprintf("%s, the drill of %s has no earlier one to compare with.", where, minute(d.Latest.Started))))
		return
	}
	s.hang(plain("  "), plain(fmt.Sprintf("%s, the drill of %s against that of %s:", where, minute(d.Latest.Started), minute(d.Previous.Started))))
	t := table{Head: []string{"step", "checkpoint", "previous", "latest", "change"}}
	var notes []string
	for _, c := range d.Checkpoints {
		t.add(plain(c.Step), plain(c.Name), outcomeCell(c.Previous), outcomeCell(c.Latest), c.changeCell())
		if note := fmt.Sprintf("%s is not compared: %s.", c.Step, c.Unlike); c.Unlike != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
		if c.Previous != nil && c.Latest != nil && c.Previous.Budget != c.Latest.Budget {
			notes = append(notes, fmt.Sprintf("The budget of %s went from %g s to %g s.", c.Latest.title(), c.Previous.Budget, c.Latest.Budget))
		}
	}
	if len(d.Changes) > 0 {
		notes = append(notes, "Changed between them: "+describeChanges(d.Changes)+".")
	}
	s.table(t)
	for _, note := range notes {
		s.hang(plain("  "), plain(note))
	}
}

func outcomeCell(c *Checkpoint) cell {
	switch {
	case c == nil:
		return notMeasured
	case c.Verdict == checker.NotMeasured && !c.UntilHealed:
		return verdictCell(c.Verdict)
	}
	return cell{Text: c.actual().Text + " " + string(c.Verdict), Tone: toneOf(c.Verdict)}
}

func (c CheckpointTrend) changeCell() cell {
	switch {
	case c.Unlike != "":
		return plain("not compared")
	case c.Change == nil:
		return notMeasured
	case c.Latest.Count != nil:
		return plain(fmt.Sprintf("%+.0f", *c.Change))
	}
	return plain(fmt.Sprintf("%+.2f s", *c.Change))
}
