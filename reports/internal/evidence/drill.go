package evidence

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/settings"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// drill is the data of one drill's record. Its methods are exported so that the template can call them.
type drill struct {
	view.Run
	Checksums []checksum
}

type fact struct{ Label, Value string }

var modeMeanings = map[history.DrillMode]string{
	history.OnLab:      "lab: a rehearsal on a throwaway cluster",
	history.OnExisting: "existing cluster: ackproof caused the faults",
	history.ByHand:     "manual: the operator caused the faults on an existing cluster",
}

var verdictMeanings = map[checker.Verdict]string{
	checker.Pass:         "Every checkpoint that was measured met its target.",
	checker.Fail:         "The cluster or its client broke a promise about the data.",
	checker.OverBudget:   "No data was lost or duplicated, but a recovery took longer than its budget.",
	checker.Inconclusive: "The drill does not prove that the targets are met.",
	checker.Refused:      "A safety check refused to go on, so the drill is not complete.",
	checker.Skipped:      "The drill could not run here, and proves nothing.",
}

func utc(t time.Time) string {
	if t.IsZero() {
		return view.NotMeasured.Text
	}
	return t.UTC().Format(time.DateTime)
}

func (d drill) Meaning() string {
	if d.AcrossSites() && d.Verdict == checker.OverBudget {
		return "A measurement missed its objective."
	}
	return verdictMeanings[d.Verdict]
}

func (d drill) StartedUTC() string { return utc(d.Started) }

func (d drill) Facts() []fact {
	const notGiven, notKnown = "not given", "not known"
	var ended time.Time
	if !d.Started.IsZero() {
		ended = d.Started.Add(secondsOf(d.Seconds))
	}
	facts := []fact{
		{"Operator", cmp.Or(d.Drill.Operator, notGiven)},
		{"Ticket", cmp.Or(d.Drill.Ticket, notGiven)},
		{"Started (UTC)", utc(d.Started)},
		{"Ended (UTC)", utc(ended)},
		{"Cluster ID", cmp.Or(d.Drill.ClusterID, notKnown)},
		{"Mode", d.mode()},
		{"Kafka", cmp.Or(d.Versions(), notKnown)},
		{"ackproof", cmp.Or(d.Tool, notKnown)},
	}
	if standby := d.Drill.Standby; standby != nil {
		facts = append(facts,
			fact{"Standby's ID", cmp.Or(standby.ClusterID, notKnown)},
			fact{"Standby's Kafka", cmp.Or(standby.Kafka, notKnown)},
			fact{"Mirror", cmp.Or(standby.Mirror, notKnown)})
	}
	return facts
}

func (d drill) mode() string {
	if d.AcrossSites() && d.Drill.Mode != history.OnLab && len(d.Faults) == 0 {
		return "existing clusters: only the drill's own clients moved, and no fault was caused"
	}
	return cmp.Or(modeMeanings[d.Drill.Mode], string(d.Drill.Mode))
}

func secondsOf(seconds float64) time.Duration { return time.Duration(seconds * float64(time.Second)) }

// DataLost gives the recovery point (RPO) in words.
func (d drill) DataLost() string {
	if d.AcrossSites() {
		return d.worstOf(checkpoint.RecoveryPoint, "the acknowledged records that the standby lacked")
	}
	i := slices.IndexFunc(d.Checkpoints, func(c checkpoint.Checkpoint) bool { return c.Name == checkpoint.NoLoss })
	switch d.Checkpoints[i].Verdict {
	case checker.Pass:
		return "None. The final read found every one of " + d.AckedWrites() + "."
	case checker.Fail:
		return fmt.Sprintf("%s of %s could not be read back.%s", text.Number(d.Lost()), d.AckedWrites(), d.lossPeriod())
	}
	return "Not measured. " + d.Checkpoints[i].Cause
}

func (d drill) lossPeriod() string {
	if d.Timeline == nil || len(d.Timeline.Lost) == 0 {
		return ""
	}
	from, to := d.Timeline.Lost[0].From, d.Timeline.Lost[0].To
	for _, lost := range d.Timeline.Lost {
		from, to = min(from, lost.From), max(to, lost.To)
	}
	return " They were acknowledged within a period of " + text.Seconds(to-from) + "."
}

// RecoveryTime gives the longest outage of any step (RTO) in words.
func (d drill) RecoveryTime() string {
	if d.AcrossSites() {
		return d.worstOf(checkpoint.RecoveryTime,
			"the time until a write was acknowledged and read on the other cluster")
	}
	var longest checkpoint.Checkpoint
	var caveat string
	var unrecovered []string
	for _, c := range d.Checkpoints {
		if c.Name != checkpoint.PartitionUnavailable {
			continue
		}
		switch {
		case c.UntilHealed:
			unrecovered = append(unrecovered, "In step "+c.Step+", a partition "+view.Actual(c).Text+".")
		case c.Seconds == nil:
			caveat = " Some steps were not measured, and may take longer."
		case judge.Longer(c.Seconds, longest.Seconds):
			longest = c
		}
	}
	if len(unrecovered) > 0 {
		words := "Not established. " + strings.Join(unrecovered, " ") + " Such an outage lasts as long as its fault."
		if longest.Seconds != nil {
			words += fmt.Sprintf(" The longest recovery that needed no help took %s, in step %s.",
				longest.Figure(), longest.Step)
		}
		return words + caveat
	}
	if longest.Seconds == nil {
		return "Not measured."
	}
	return fmt.Sprintf("%s, in step %s: the longest that a partition acknowledged no write.%s",
		longest.Figure(), longest.Step, caveat)
}

// Explained returns the checkpoints that have more to say than their row.
func (d drill) Explained() []checkpoint.Checkpoint {
	return view.Filter(d.Checkpoints, func(c checkpoint.Checkpoint) bool {
		return d.Ran && (c.Notable() || (c.Cause != "" && !d.AcrossSites()))
	})
}

type stepRow struct {
	view.DrillStep
	From, To, Held string
	Faults         []view.Fault
}

// Steps has a row for each step, and a last row without a name for any faults outside the steps.
func (d drill) Steps() []stepRow {
	var rows []stepRow
	for _, step := range append(slices.Clip(d.Drill.Steps), view.DrillStep{}) {
		row := stepRow{DrillStep: step, From: utc(step.Started), To: utc(step.Ended), Held: view.NotMeasured.Text}
		if step.Hold > 0 {
			row.Held = fmt.Sprintf("%g s", step.Hold)
		}
		row.Faults = view.Filter(d.Faults, func(f view.Fault) bool { return f.Step == step.Name })
		if step.Name != "" || len(row.Faults) > 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

func (d drill) NodeTable() view.Table {
	t := view.Table{Head: []string{"node", "ID", "roles", "rack"}}
	for _, n := range d.Drill.Nodes {
		rack := cmp.Or(n.Rack, view.NotMeasured.Text)
		t.Add(view.Text(n.Name), view.Text(fmt.Sprint(n.ID)), view.Text(rolesOf(n)), view.Text(rack))
	}
	return t
}

func rolesOf(n history.Node) string {
	var roles []string
	if n.ZooKeeper {
		roles = append(roles, "ZooKeeper")
	}
	if n.Broker {
		roles = append(roles, "broker")
	}
	if n.Controller {
		roles = append(roles, "controller")
	}
	return strings.Join(roles, ", ")
}

func (d drill) Client() string { return d.Drill.Workload.Client }

func (d drill) ClientSettings() []string {
	w := d.Drill.Workload
	first := []string{"acks=" + w.Acks, "enable.idempotence=" + strconv.FormatBool(w.Idempotence)}
	return append(first, settings.MaskedLines(w.Settings)...)
}

func (d drill) UnappliedTable() view.Table {
	t := view.Table{Head: []string{"key", "from", "what became of it"}}
	for _, s := range d.UserSettings {
		if s.Status != history.Applied {
			t.Add(view.Text(s.Key), view.SettingSource(s), view.SettingStatus(s))
		}
	}
	return t
}
