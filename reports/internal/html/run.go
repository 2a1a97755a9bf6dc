package html

import (
	"cmp"
	"fmt"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// run is the data of run.html. Its methods are exported so that the template can call them.
type run struct {
	view.Run
	ID   string
	Open bool
}

func (r run) OutageLabel() string {
	if r.Outage == nil {
		return ""
	}
	return "outage " + r.OutageCell().Text
}

// tile is one headline figure.
type tile struct {
	Label string
	Value view.Cell
	Note  string
}

func (r run) Tiles() []tile {
	others := fmt.Sprintf("%s refused, %s unknown", text.Number(r.Writes.Refused), text.Number(r.Writes.Unknown))
	acked := tile{"Acknowledged", view.Number(r.Writes.Acked), others}
	return []tile{acked, r.lossTile(), r.linearizabilityTile(), r.outageTile(), r.latencyTile()}
}

func (r run) lossTile() tile {
	gone, of := r.Loss()
	switch {
	case r.AcksZero() && r.LossJudged():
		return tile{"Missing", view.Highlighted(gone, view.Strong), percent(gone, of) + " of those sent"}
	case gone > 0 || r.LossJudged():
		return tile{"Lost", r.LostCell(), percent(gone, of) + " of acknowledged"}
	}
	return tile{"Lost", r.LostCell(), "not judged"}
}

func (r run) linearizabilityTile() tile {
	answer := view.Faint.Cell("undecided")
	switch r.Linearizability.Verdict {
	case checker.Linearizable:
		answer = view.Good.Cell("yes")
	case checker.Violated:
		answer = cmp.Or(r.LostCell().Tone, view.Strong).Cell("no")
	}
	return tile{"Linearizable", answer, "Porcupine, " + text.Counted(r.Linearizability.Checked, "append")}
}

func (r run) outageTile() tile {
	note := r.OutageMeaning()
	if r.Outage == nil {
		note = "not measured"
	} else if r.OutageUntilHealed() {
		note = checkpoint.NotUntilHealed
	}
	return tile{"Longest outage", view.Duration(r.Outage), note}
}

func (r run) latencyTile() tile {
	t := tile{"Latency, p99", view.NotMeasured, "not measured"}
	if r.Latency != nil {
		t.Value = view.Text(text.Millis(r.Latency.P99))
		t.Note = fmt.Sprintf("p50 %s, worst %s", text.Millis(r.Latency.P50), text.Millis(r.Latency.Max))
		if r.Application != nil {
			t.Note += ", without the time in the client's buffer"
		}
	}
	return t
}

// percent never rounds a part to nothing or to the whole.
func percent(part, whole int64) string {
	share := 100 * float64(part) / float64(max(whole, 1))
	switch {
	case part == 0 || part == whole:
		return fmt.Sprintf("%.0f%%", share)
	case share < 0.1:
		return "under 0.1%"
	}
	return fmt.Sprintf("%.1f%%", min(share, 99.9))
}

type faultRow struct {
	view.Fault
	Figures []view.Cell
}

func (r run) FaultRows() []faultRow {
	var rows []faultRow
	for _, f := range r.Faults {
		lasted := view.Doubtful.Cell("never undone")
		if f.End != 0 {
			lasted = view.Text(text.Seconds(f.End - f.Start))
		}
		rows = append(rows, faultRow{f, []view.Cell{
			view.Duration(&f.Start), lasted,
			view.Duration(f.Failover), view.Duration(f.ControllerSwitch), view.Duration(f.FullISR), faultOutage(f),
		}})
	}
	return rows
}

// faultOutage gives the outage in the fault's window, and how much of it the fault caused.
func faultOutage(f view.Fault) view.Cell {
	c := view.Duration(f.Outage)
	if f.OutageShare != nil && text.Seconds(*f.OutageShare) != c.Text {
		c.Text = text.Seconds(*f.OutageShare) + " of " + c.Text
	}
	if f.UntilHealed {
		c.Text += ", " + checkpoint.NotUntilHealed
	}
	return c
}

func (r run) HealthTable() view.Table {
	t := view.Table{Head: []string{"figure", "value"}, Numeric: []int{1}}
	if c := r.Cluster; c != nil {
		t.Add(view.Text("Leader elections"), view.Number(c.Elections))
		t.Add(view.Text("ISR shrinks"), view.Number(c.ISRShrinks))
		t.Add(view.Text("ISR expansions"), view.Number(c.ISRExpansions))
		t.Add(view.Text("Under-replicated"), view.Duration(&c.UnderReplicated))
		t.Add(view.Text("Seen offline"), view.Duration(&c.Offline))
	}
	if r.Staleness.Polls > 0 {
		t.Add(view.Text("Stalest poll"), view.Duration(new(r.Staleness.Worst.Seconds())))
	}
	if r.Redeliveries > 0 {
		t.Add(view.Text("Redeliveries"), view.Number(r.Redeliveries))
	}
	return t
}

func (r run) LeaderTable() view.Table {
	t := view.Table{Head: []string{"partitions led", "at start", "at end", "preferred"}, Numeric: []int{1, 2, 3}}
	if r.Cluster != nil {
		for _, l := range r.Cluster.Leaders {
			t.Add(view.Text(l.Node), view.Number(l.AtStart), view.Number(l.AtEnd), view.Number(l.Preferred))
		}
	}
	return t
}

func (r run) ErrorTable() view.Table {
	t := view.Table{Head: []string{"error", "attempts", "writes"}, Numeric: []int{1, 2}}
	for _, e := range r.Errors {
		t.Add(view.Text(e.Code), view.Number(e.Attempts), view.Number(e.Writes))
	}
	return t
}

func (r run) UserSettingsTable() view.Table {
	t := view.Table{Head: []string{"setting", "from", "status", "at the start", "at the end"}}
	for _, s := range r.UserSettings {
		status := view.SettingStatus(s)
		if s.Status != history.Applied {
			status.Tone = view.Faint
		}
		t.Add(view.Text(s.Key+"="+s.Value), view.SettingSource(s), status, view.Text(s.AtStart), view.Text(s.AtEnd))
	}
	return t
}

func (r run) ChangedTable() view.Table {
	t := view.Table{Head: []string{"setting", "at the start", "at the end"}}
	for _, c := range r.Changed {
		t.Add(view.Text(c.Key), view.Text(c.Before), view.Text(c.After))
	}
	return t
}

// Origin says where the run is saved, and what tells it from another.
func (r run) Origin() string {
	if r.Dir == "" {
		return ""
	}
	origin := fmt.Sprintf("Saved in %s · seed %d · took %s · clean-up %s",
		r.Dir, r.Seed, text.Seconds(r.Seconds), cmp.Or(r.Cleanup, "not recorded"))
	if r.Schedule != "" {
		origin += " · schedule " + r.Schedule
	}
	return origin
}
