package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// evidenceView gives the template one drill. Its methods are exported only so that the template can call them.
type evidenceView struct {
	runView
	Checksums []checksum
}

type fact struct{ Label, Value string }

var modeWords = map[history.DrillMode]string{
	history.OnLab:      "lab: a rehearsal on a throwaway cluster",
	history.OnExisting: "existing cluster: ackproof caused the faults",
	history.ByHand:     "manual: the operator caused the faults on an existing cluster",
}

var verdictWords = map[checker.Verdict]string{
	checker.Pass:         "Every checkpoint that was measured met its target.",
	checker.Fail:         "The cluster or its client broke a promise about the data.",
	checker.OverBudget:   "No data was lost or duplicated, but a recovery took longer than its budget.",
	checker.Inconclusive: "The drill does not prove that the targets are met.",
	checker.Refused:      "A safety rail refused to go on, so the drill is not complete.",
	checker.Skipped:      "The drill could not run here, and proves nothing.",
}

func utc(t time.Time) string {
	if t.IsZero() {
		return notMeasured.Text
	}
	return t.UTC().Format(time.DateTime)
}

func (v evidenceView) Meaning() string     { return verdictWords[v.Verdict] }
func (v evidenceView) Began() string       { return utc(v.Started) }
func (v evidenceView) Omissions() []string { return v.omissions() }

func (v evidenceView) Facts() []fact {
	const notGiven, notKnown = "not given", "not known"
	d, ended := v.Drill, v.Started
	if !ended.IsZero() {
		ended = ended.Add(time.Duration(v.Seconds * float64(time.Second)))
	}
	return []fact{
		{"Operator", cmp.Or(d.Operator, notGiven)}, {"Ticket", cmp.Or(d.Ticket, notGiven)},
		{"Started (UTC)", utc(v.Started)}, {"Ended (UTC)", utc(ended)},
		{"Cluster ID", cmp.Or(d.ClusterID, notKnown)}, {"Mode", cmp.Or(modeWords[d.Mode], string(d.Mode))},
		{"Kafka", cmp.Or(v.versions(), notKnown)}, {"ackproof", cmp.Or(v.Tool, notKnown)},
	}
}

// DataLost is the recovery point, in words.
func (v evidenceView) DataLost() string {
	i := slices.IndexFunc(v.Checkpoints, func(c Checkpoint) bool { return c.Name == noLoss })
	switch acked := text.Counted(v.Writes.Acked, "acknowledged write"); v.Checkpoints[i].Verdict {
	case checker.Pass:
		return "None. The final read found every one of " + acked + "."
	case checker.Fail:
		return fmt.Sprintf("%s of %s could not be read back.%s", text.Number(v.lost()), acked, v.lossPeriod())
	}
	return "Not measured. " + v.Checkpoints[i].Cause
}

func (v evidenceView) lossPeriod() string {
	if v.timeline == nil || len(v.timeline.Lost) == 0 {
		return ""
	}
	from, to := v.timeline.Lost[0].From, v.timeline.Lost[0].To
	for _, lost := range v.timeline.Lost {
		from, to = min(from, lost.From), max(to, lost.To)
	}
	return " They were acknowledged within a period of " + text.Seconds(to-from) + "."
}

// RecoveryTime is the longest outage of any step, in words.
func (v evidenceView) RecoveryTime() string {
	var longest Checkpoint
	var caveat string
	var unrecovered []string
	for _, c := range v.Checkpoints {
		switch {
		case c.Name != partitionUnavailable:
		case c.UntilHealed:
			unrecovered = append(unrecovered, "In step "+c.Step+", a partition "+c.actual().Text+".")
		case c.Seconds == nil:
			caveat = " Some steps were not measured, and may take longer."
		case longest.Seconds == nil || *c.Seconds > *longest.Seconds:
			longest = c
		}
	}
	if unrecovered != nil {
		words := "Not established. " + strings.Join(unrecovered, " ") + " Such an outage lasts as long as its fault."
		if longest.Seconds != nil {
			words += fmt.Sprintf(" The longest recovery that needed no help took %s, in step %s.", longest.figure().Text, longest.Step)
		}
		return words + caveat
	}
	if longest.Seconds == nil {
		return "Not measured."
	}
	return fmt.Sprintf("%s, in step %s: the longest that a partition acknowledged no write.%s", longest.actual().Text, longest.Step, caveat)
}

// Explained has every checkpoint of a drill that ran and has more to say than its row.
func (v evidenceView) Explained() []checkpointView {
	return checkpointViews(slices.DeleteFunc(slices.Clone(v.Checkpoints), func(c Checkpoint) bool { return !v.ran() || c.Cause == "" && !c.notable() }))
}

// stepView is a step and its faults. The last may have no name, and then holds the faults of no step.
type stepView struct {
	DrillStep
	From, To, Held string
	Faults         []Fault
}

func (v evidenceView) Steps() []stepView {
	var views []stepView
	for _, step := range append(slices.Clone(v.Drill.Steps), DrillStep{}) {
		view := stepView{DrillStep: step, From: utc(step.Started), To: utc(step.Ended), Held: notMeasured.Text}
		if step.Hold > 0 {
			view.Held = fmt.Sprintf("%g s", step.Hold)
		}
		view.Faults = slices.DeleteFunc(slices.Clone(v.Faults), func(f Fault) bool { return f.Step != step.Name })
		if step.Name != "" || len(view.Faults) > 0 {
			views = append(views, view)
		}
	}
	return views
}

func (v evidenceView) NodeTable() table {
	t := table{Head: []string{"node", "ID", "roles", "rack"}}
	for _, n := range v.Drill.nodes {
		var roles []string
		for role, has := range map[string]bool{"broker": n.Broker, "controller": n.Controller, "ZooKeeper": n.ZooKeeper} {
			if has {
				roles = append(roles, role)
			}
		}
		slices.Sort(roles)
		t.add(plain(n.Name), plain(strconv.Itoa(int(n.ID))), plain(strings.Join(roles, ", ")), plain(cmp.Or(n.Rack, notMeasured.Text)))
	}
	return t
}

func (v evidenceView) Client() string { return v.Drill.workload.Client }

func (v evidenceView) ClientSettings() []string {
	w := v.Drill.workload
	return append([]string{"acks=" + w.Acks, "enable.idempotence=" + strconv.FormatBool(w.Idempotence)}, maskedLines(w.Settings)...)
}

func (v evidenceView) UnappliedTable() table {
	t := table{Head: []string{"key", "from", "what became of it"}}
	for _, g := range v.Given {
		if g.Status != history.Applied {
			t.add(plain(g.Key), plain(fmt.Sprintf("%s:%d", g.File, g.Line)), plain(strings.TrimSuffix(string(g.Status)+": "+g.Why, ": ")))
		}
	}
	return t
}
