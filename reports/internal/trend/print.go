// Package trend renders the trend of many jobs for the terminal.
package trend

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/judge/trend"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/terminal"
	"github.com/ackproof/ackproof/reports/internal/view"
)

const shownNights, shownSetbacks = 14, 3

// File is one result file.
type File struct {
	Name string
	view.Job
}

// Print writes each scenario's latest nights, set-up by set-up, then the first bad nights, and then the notes.
func Print(w io.Writer, scenarios []trend.Scenario, notes []string) {
	screen := terminal.Screen{Out: w}
	for _, scenario := range scenarios {
		printScenario(screen, scenario)
	}
	for _, scenario := range scenarios {
		earlier := max(len(scenario.Setbacks)-shownSetbacks, 0)
		for _, setback := range scenario.Setbacks[earlier:] {
			printSetback(screen, scenario.Name, setback)
		}
	}
	if !slices.ContainsFunc(scenarios, func(s trend.Scenario) bool { return len(s.Setbacks) > 0 }) {
		screen.Paragraph("", "No run in these results failed or was inconclusive.")
	}
	for _, note := range notes {
		screen.Paragraph("", note)
	}
}

func printScenario(screen terminal.Screen, s trend.Scenario) {
	screen.Paragraph(view.Strong, s.Name)
	for i, series := range s.Series {
		if i == 0 {
			screen.Indented("", describeSetup(series.Setup))
		} else {
			changes := history.Changes(s.Series[i-1].Setup, series.Setup)
			screen.Indented("", "Another set-up, whose figures do not compare: "+describeChanges(changes))
		}
		screen.Table(seriesTable(series))
	}
	for _, d := range s.Drills {
		printDrill(screen, d)
	}
	screen.Blank()
}

func describeSetup(setup map[string]string) string {
	r := view.Run{Ran: true, Kafka: setup[trend.KeyKafka], Runtime: setup[trend.KeyRuntime], Effective: setup}
	parts := []string{view.Job{Runs: []view.Run{r}}.Platform(), r.SettingsLine()}
	if id := setup[trend.KeyClusterID]; id != "" {
		parts = append(parts, "cluster ID "+id)
	}
	if setup[trend.KeyLabSettings] != "" {
		parts = append(parts, "with lab settings")
	}
	return strings.Join(view.Filter(parts, func(part string) bool { return part != "" }), ", ")
}

func seriesTable(s trend.Series) view.Table {
	t := view.Table{
		Head:    []string{"started (UTC)", "verdict", "failover", "recovery", "outage", ""},
		Numeric: []int{2, 3, 4},
	}
	earlier := max(len(s.Nights)-shownNights, 0)
	if earlier > 0 {
		t.Add(view.Text(fmt.Sprintf("(%d earlier)", earlier)))
	}
	for _, n := range s.Nights[earlier:] {
		t.Add(view.Text(view.Minute(n.Started)), view.Verdict(n.Verdict),
			view.Duration(n.Failover), view.Duration(n.FullISR), view.Duration(n.Outage), view.Text(nightNotes(n)))
	}
	return t
}

func nightNotes(n trend.Night) string {
	var notes []string
	if n.Runs > 1 && !n.Search {
		notes = append(notes, fmt.Sprintf("worst of %d runs", n.Runs))
	}
	// A drill's summary may say the same already.
	if n.UntilHealed && !strings.Contains(n.Summary, checkpoint.NotUntilHealed) {
		notes = append(notes, checkpoint.NotUntilHealed)
	}
	if n.Verdict != checker.Pass || n.Search {
		notes = append(notes, n.Summary)
	}
	return strings.Join(notes, "; ")
}

func printSetback(screen terminal.Screen, scenario string, s trend.Setback) {
	const unexplained = "nothing that a result records, so look at the seed, the timing and the machine"
	bad := s.FirstBad
	screen.Paragraph(view.Strong,
		fmt.Sprintf("%s: first bad night %s, %s: %s", scenario, view.Minute(bad.Started), bad.Verdict, bad.Summary))
	screen.Field("file", "", bad.File)
	if s.LastGood == nil {
		screen.Field("last pass", "", "none before it")
	} else {
		screen.Field("last pass", "", view.Minute(s.LastGood.Started))
		screen.Field("changed", "", cmp.Or(describeChanges(s.Changes), unexplained))
	}
	if s.PassedAgain.IsZero() {
		screen.Field("since", "", "has not passed with that set-up")
	} else {
		screen.Field("since", "", "passed again "+view.Minute(s.PassedAgain))
	}
	screen.Blank()
}

func describeChanges(changes []history.Change) string {
	shown := func(value string) string { return cmp.Or(text.Clip(value, 200), "none") }
	var parts []string
	for _, c := range changes {
		parts = append(parts, fmt.Sprintf("%s from %s to %s", c.Key, shown(c.Before), shown(c.After)))
	}
	return strings.Join(parts, "; ")
}

func printDrill(screen terminal.Screen, d trend.Drill) {
	where := "On a lab"
	if d.Mode != history.OnLab {
		where = fmt.Sprintf("On cluster %s (%s)", cmp.Or(d.ClusterID, "of unknown ID"), d.Mode)
	}
	latest := where + ", the drill of " + view.Minute(d.Latest.Started)
	screen.Blank()
	if len(d.Months) > 0 {
		screen.Indented("", where+", the worst of each month:")
		screen.Table(monthsTable(d.Months))
		screen.Blank()
	}
	if d.Previous == nil {
		screen.Indented("", latest+" has no earlier one to compare with.")
		return
	}
	screen.Indented("", latest+" against that of "+view.Minute(d.Previous.Started)+":")
	t := view.Table{Head: []string{"step", "checkpoint", "previous", "latest", "change"}}
	for _, c := range d.Checkpoints {
		t.Add(view.Text(c.Step), view.Text(c.Name), outcomeCell(c.Previous), outcomeCell(c.Latest), changeCell(c))
	}
	screen.Table(t)
	for _, note := range drillNotes(d) {
		screen.Indented("", note)
	}
}

func monthsTable(months []trend.Month) view.Table {
	t := view.Table{Head: []string{"month", "drills", "verdict", "RPO", "in step", "RTO", "in step"}, Numeric: []int{1}}
	cells := func(c *checkpoint.Checkpoint) []view.Cell {
		if c == nil {
			return []view.Cell{view.NotMeasured, view.NotMeasured}
		}
		return []view.Cell{view.ToneOf(c.Verdict).Cell(c.Figure()), view.Text(c.Step)}
	}
	for _, m := range months {
		row := []view.Cell{view.Text(m.Month), view.Number(m.Drills), view.Verdict(m.Verdict)}
		t.Add(slices.Concat(row, cells(m.RecoveryPoint), cells(m.RecoveryTime))...)
	}
	return t
}

func drillNotes(d trend.Drill) []string {
	var notes []string
	for _, c := range d.Checkpoints {
		if c.Unlike != "" {
			notes = view.AppendNew(notes, fmt.Sprintf("%s is not compared: %s.", c.Step, c.Unlike))
		}
		if c.Previous != nil && c.Latest != nil && c.Previous.Budget != c.Latest.Budget {
			notes = append(notes, fmt.Sprintf("The budget of %s went from %g s to %g s.",
				c.Latest.Title(), c.Previous.Budget, c.Latest.Budget))
		}
	}
	if len(d.Changes) > 0 {
		notes = append(notes, "Changed between them: "+describeChanges(d.Changes)+".")
	}
	return notes
}

func outcomeCell(c *checkpoint.Checkpoint) view.Cell {
	switch {
	case c == nil:
		return view.NotMeasured
	case c.Verdict == checker.NotMeasured && !c.UntilHealed:
		return view.Verdict(c.Verdict)
	}
	return view.ToneOf(c.Verdict).Cell(view.Actual(*c).Text + " " + string(c.Verdict))
}

func changeCell(c trend.Checkpoint) view.Cell {
	switch {
	case c.Unlike != "":
		return view.Text("not compared")
	case c.Change == nil:
		return view.NotMeasured
	case c.Latest.Count != nil:
		return view.Text(fmt.Sprintf("%+.0f", *c.Change))
	}
	return view.Text(fmt.Sprintf("%+.2f s", *c.Change))
}
