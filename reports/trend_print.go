package reports

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/text"
)

const shownNights, shownSetbacks = 14, 3

// Print writes each scenario's latest nights, set-up by set-up, and then the first bad nights.
func (t Trend) Print(w io.Writer) {
	s := screen{w: w}
	for _, scenario := range t.Scenarios {
		s.say(strong, scenario.Name)
		for i, series := range scenario.Series {
			if i == 0 {
				s.hang(plain("  "), plain(series.describe()))
			} else {
				s.hang(plain("  "), plain("Another set-up, whose figures do not compare: "+describeChanges(changes(scenario.Series[i-1].Setup, series.Setup))))
			}
			s.table(series.table())
		}
		for _, d := range scenario.Drills {
			s.drillTrend(d)
		}
		s.blank()
	}
	for _, scenario := range t.Scenarios {
		for _, setback := range scenario.Setbacks[max(len(scenario.Setbacks)-shownSetbacks, 0):] {
			s.setback(scenario.Name, setback)
		}
	}
	if !slices.ContainsFunc(t.Scenarios, func(scenario ScenarioTrend) bool { return len(scenario.Setbacks) > 0 }) {
		s.say("", "No run in these results failed or was inconclusive.")
	}
	for _, note := range t.Notes {
		s.say("", note)
	}
}

func (s Series) describe() string {
	run := Entry{Kafka: s.Setup["Kafka"], Runtime: s.Setup["runtime"], Effective: s.Setup}
	parts := []string{Result{Scenarios: []Entry{run}}.setting(), run.settingsLine()}
	if id := s.Setup["cluster ID"]; id != "" {
		parts = append(parts, "cluster ID "+id)
	}
	if s.Setup["lab settings"] != "" {
		parts = append(parts, "with lab settings")
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

func (s Series) table() table {
	t := table{Head: []string{"started (UTC)", "verdict", "failover", "recovery", "outage", ""}, numeric: []int{2, 3, 4}}
	earlier := max(len(s.Nights)-shownNights, 0)
	if earlier > 0 {
		t.add(plain(fmt.Sprintf("(%d earlier)", earlier)))
	}
	for _, n := range s.Nights[earlier:] {
		var notes []string
		if n.Runs > 1 && !n.explored {
			notes = append(notes, fmt.Sprintf("worst of %d runs", n.Runs))
		}
		if n.UntilHealed && !strings.Contains(n.Summary, notUntilHealed) {
			notes = append(notes, notUntilHealed)
		}
		if n.Verdict != checker.Pass || n.explored {
			notes = append(notes, n.Summary)
		}
		t.add(plain(minute(n.Started)), verdictCell(n.Verdict), duration(n.Failover), duration(n.FullISR), duration(n.Outage), plain(strings.Join(notes, "; ")))
	}
	return t
}

func (s screen) setback(name string, setback Setback) {
	bad := setback.FirstBad
	s.say(strong, fmt.Sprintf("%s: first bad night %s, %s: %s", name, minute(bad.Started), bad.Verdict, bad.Summary))
	s.field("file", "", bad.File)
	if setback.LastGood == nil {
		s.field("last pass", "", "none before it")
	} else {
		s.field("last pass", "", minute(setback.LastGood.Started))
		s.field("changed", "", cmp.Or(describeChanges(setback.Changes), "nothing that a result records, so look at the seed, the timing and the machine"))
	}
	if setback.PassedAgain.IsZero() {
		s.field("since", "", "has not passed with that set-up")
	} else {
		s.field("since", "", "passed again "+minute(setback.PassedAgain))
	}
	s.blank()
}

func describeChanges(changes []Change) string {
	var parts []string
	for _, c := range changes {
		parts = append(parts, fmt.Sprintf("%s from %s to %s", c.What, cmp.Or(text.Clip(c.From, 200), "none"), cmp.Or(text.Clip(c.To, 200), "none")))
	}
	return strings.Join(parts, "; ")
}

func minute(t time.Time) string { return t.UTC().Format("2006-01-02 15:04") }
