package reports

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// runView gives the template one run. Its methods are exported only so that the template can call them.
type runView struct {
	Entry
	ID   string
	Open bool
}

func (v runView) Ran() bool             { return v.ran() }
func (v runView) Gist() string          { return v.gist() }
func (v runView) Doubts() []string      { return v.doubts() }
func (v runView) Settings() string      { return v.settingsLine() }
func (v runView) ReplayCommand() string { return v.replayCommand() }
func (v runView) Timeline() *timeline   { return v.timeline }
func (v runView) Config() []configBlock { return v.config }
func (v runView) Drawing() string       { return v.drawing }
func (v runView) Durability() []string  { return maskedLines(v.Effective) }

func (v runView) OutageWords() string {
	if v.Outage == nil {
		return ""
	}
	return "outage " + v.outageCell().Text
}

// storyView is a story, with those that share its cause.
type storyView struct {
	explain.Story
	Tone    tone
	Related []explain.Story
}

func (v runView) AnomalyStories() []storyView { return v.storyViews(false) }
func (v runView) OutageStories() []storyView  { return v.storyViews(true) }

func (v runView) storyViews(outages bool) []storyView {
	var views []storyView
	for _, story := range v.Stories {
		if outages != (story.Kind == explain.OutageKind) {
			continue
		}
		i := slices.IndexFunc(views, func(t storyView) bool { return t.Kind == story.SameAs })
		if i < 0 {
			i, views = len(views), append(views, storyView{Story: story})
		} else {
			views[i].Related = append(views[i].Related, story)
		}
		if !outages && !v.tolerates(story.Kind) {
			views[i].Tone = bad
		}
	}
	return views
}

// tile is one headline figure.
type tile struct {
	Label string
	Value cell
	Note  string
}

func (v runView) Tiles() []tile {
	lost := tile{Label: "Lost", Value: v.lostCell(), Note: "not judged"}
	switch gone, of := v.loss(); {
	case v.unacknowledged() && v.lossJudged():
		lost = tile{"Missing", alarming(gone, strong), percent(gone, of) + " of those sent"}
	case gone > 0 || v.lossJudged():
		lost.Note = percent(gone, of) + " of acknowledged"
	}
	porcupine := cell{Text: "undecided", Tone: faint}
	switch v.Linearizability.Verdict {
	case checker.Linearizable:
		porcupine = cell{Text: "yes", Tone: good}
	case checker.Violated:
		porcupine = cell{Text: "no", Tone: cmp.Or(v.lostCell().Tone, strong)}
	}
	latency := tile{"Latency, p99", notMeasured, "not measured"}
	if l := v.Latency; l != nil {
		latency.Value, latency.Note = plain(text.Millis(l.P99)), fmt.Sprintf("p50 %s, worst %s", text.Millis(l.P50), text.Millis(l.Max))
	}
	outage := tile{"Longest outage", duration(v.Outage), "between acknowledgements"}
	if v.Outage == nil {
		outage.Note = "not measured"
	} else if v.outageUntilHealed() {
		outage.Note = notUntilHealed
	}
	return []tile{
		{"Acknowledged", number(v.Writes.Acked), fmt.Sprintf("%s refused, %s unknown", text.Number(v.Writes.Refused), text.Number(v.Writes.Unknown))},
		lost,
		{"Linearizable", porcupine, "Porcupine, " + text.Counted(v.Linearizability.Checked, "append")},
		outage, latency,
	}
}

// percent never rounds a part to nothing or to the whole.
func percent(part, whole int64) string {
	switch share := 100 * float64(part) / float64(max(whole, 1)); {
	case part == 0 || part == whole:
		return fmt.Sprintf("%.0f%%", share)
	case share < 0.1:
		return "under 0.1%"
	default:
		return fmt.Sprintf("%.1f%%", min(share, 99.9))
	}
}

// faultView is a row of the table of faults.
type faultView struct {
	Fault
	Figures []cell
}

func (v runView) FaultRows() []faultView {
	var rows []faultView
	for _, f := range v.Faults {
		lasted := cell{Text: "never undone", Tone: doubtful}
		if f.End != 0 {
			lasted = plain(text.Seconds(f.End - f.Start))
		}
		rows = append(rows, faultView{f, []cell{
			plain(text.Seconds(f.Start)), lasted, duration(f.Failover), duration(f.ControllerSwitch), duration(f.FullISR), f.outageCell(),
		}})
	}
	return rows
}

func (v runView) HealthTable() table {
	t := table{Head: []string{"figure", "value"}, numeric: []int{1}}
	if c := v.Cluster; c != nil {
		t.add(plain("Leader elections"), number(int64(c.Elections)))
		t.add(plain("ISR shrinks"), number(int64(c.ISRShrinks)))
		t.add(plain("ISR expansions"), number(int64(c.ISRExpansions)))
		t.add(plain("Under-replicated"), duration(&c.UnderReplicated))
		t.add(plain("Seen offline"), duration(&c.Offline))
	}
	if v.staleness.Polls > 0 {
		t.add(plain("Stalest poll"), duration(new(v.staleness.Worst.Seconds())))
	}
	if v.Redeliveries > 0 {
		t.add(plain("Redeliveries"), number(v.Redeliveries))
	}
	return t
}

func (v runView) LeaderTable() table {
	t := table{Head: []string{"partitions led", "at start", "at end", "preferred"}, numeric: []int{1, 2, 3}}
	if v.Cluster != nil {
		for _, l := range v.Cluster.Leaders {
			t.add(plain(l.Node), number(int64(l.AtStart)), number(int64(l.AtEnd)), number(int64(l.Preferred)))
		}
	}
	return t
}

func (v runView) ErrorTable() table {
	t := table{Head: []string{"error", "attempts", "writes"}, numeric: []int{1, 2}}
	for _, e := range v.Errors {
		t.add(plain(e.Code), number(e.Attempts), number(e.Writes))
	}
	return t
}

func (v runView) GivenTable() table {
	t := table{Head: []string{"setting", "from", "status", "at the start", "at the end"}}
	for _, g := range v.Given {
		status := plain(string(g.Status))
		if g.Why != "" {
			status.Text += ": " + g.Why
		}
		if g.Status != history.Applied {
			status.Tone = faint
		}
		t.add(plain(g.Key+"="+g.Value), plain(fmt.Sprintf("%s:%d", g.File, g.Line)), status, plain(g.AtStart), plain(g.AtEnd))
	}
	return t
}

func (v runView) ChangedTable() table {
	t := table{Head: []string{"setting", "at the start", "at the end"}}
	for _, c := range v.Changed {
		t.add(plain(c.Key), plain(c.Before), plain(c.After))
	}
	return t
}

// Origin says where the run is, and what would tell it from another.
func (v runView) Origin() string {
	if v.Dir == "" {
		return ""
	}
	parts := []string{"Saved in " + v.Dir, fmt.Sprintf("seed %d", v.Seed), "took " + text.Seconds(v.Seconds), "clean-up " + cmp.Or(string(v.Cleanup), "not recorded")}
	if v.Schedule != "" {
		parts = append(parts, "schedule "+v.Schedule)
	}
	return strings.Join(parts, " · ")
}
