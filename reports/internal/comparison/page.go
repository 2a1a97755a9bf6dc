// Package comparison renders a comparison for the terminal, as Markdown and as HTML.
package comparison

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/judge/decision"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// Page is a decided comparison, and has the words that all formats share.
// Some of its methods are exported only so that the template can call them.
type Page struct {
	decision.Outcome
	// Reasons are the sentences that explain the decision.
	Reasons []string
	LeftOut []feature.LeftOut
}

// Table is a list of rows, of which the first is the head.
type Table [][]string

// List is a heading with its items.
type List struct {
	Title string
	Items []string
}

// Title is the decision in capitals.
func (p Page) Title() string { return strings.ToUpper(p.Decision) }

// Method says how a regression is told from noise.
func (Page) Method() string {
	return "Each figure is the median and (range) of a side's runs. It is a regression " +
		"only if every run is worse than every run before, and the median is 1.5 times as bad or more. " +
		"A GO is evidence from these scenarios on this machine, not proof."
}

// Tables are the figures, and then the effective settings that differ.
func (p Page) Tables() []Table { return []Table{p.figureTable(), p.changeTable()} }

func describeAnomalies(side decision.Side) string {
	var found []string
	for _, kind := range slices.Sorted(maps.Keys(side.Anomalies)) {
		found = append(found, fmt.Sprintf("%d %s", side.Anomalies[kind], kind))
	}
	return cmp.Or(strings.Join(found, ", "), "none")
}

func (p Page) figureTable() Table {
	passed := func(side decision.Side) string { return fmt.Sprintf("%d of %d", side.Passed, side.Runs) }
	figures := Table{
		{"", "before", "after", ""},
		{"Kafka", p.Before.Kafka, p.After.Kafka, ""},
		{"runs passed", passed(p.Before), passed(p.After), ""},
		{"anomalies", describeAnomalies(p.Before), describeAnomalies(p.After), ""},
	}
	for _, f := range p.Figures {
		mark := ""
		if f.Regressed {
			mark = "REGRESSED"
		}
		before, after := f.Before.Describe(f.Unit), f.After.Describe(f.Unit)
		figures = append(figures, []string{f.Scenario + ": " + f.Metric, before, after, mark})
	}
	return figures
}

func (p Page) changeTable() Table {
	shown := func(value string) string { return text.Clip(cmp.Or(value, "(none)"), 40) }
	changes := Table{{"effective setting", "before", "after"}}
	for _, change := range p.Changes {
		changes = append(changes, []string{change.Key, shown(change.Before), shown(change.After)})
	}
	if len(p.Changes) == 0 {
		changes = append(changes, []string{"none differs in the lab", "", ""})
	}
	return changes
}

// Facts say when the comparison ran, and on which files.
func (p Page) Facts() []string {
	var facts []string
	if !p.Started.IsZero() {
		facts = append(facts, "Date: "+p.Started.Format("2006-01-02 15:04 UTC"))
	}
	return append(facts, "Before: "+describeSide(p.Before), "After: "+describeSide(p.After))
}

func describeSide(side decision.Side) string {
	kafka := "Kafka " + cmp.Or(side.Kafka, "of an unknown version")
	if len(side.Files) == 0 {
		return kafka + ", with no settings from a file"
	}
	return kafka + ", with " + strings.Join(side.Files, ", ")
}

// Lists are the changes in the files and what was left out. An empty list is omitted.
func (p Page) Lists() []List {
	edits := List{Title: "Changes in your files"}
	for _, edit := range p.Edits {
		edits.Items = append(edits.Items, describeEdit(edit))
	}
	leftOut := List{Title: view.LeftOutTitle}
	for _, omitted := range p.LeftOut {
		leftOut.Items = append(leftOut.Items, omitted.String())
	}
	return slices.DeleteFunc([]List{edits, leftOut}, func(l List) bool { return len(l.Items) == 0 })
}

func describeEdit(e decision.Edit) string {
	values := fmt.Sprintf("from %s to %s", cmp.Or(e.Before, "(not set)"), cmp.Or(e.After, "(not set)"))
	if e.Before == e.After {
		values = "to another value, which is hidden"
	}
	status := "NOT TRIED"
	if e.Tried {
		status = "Tried"
	}
	return strings.TrimSpace(fmt.Sprintf("%s changed %s. %s. Risk: %s %s", e.Name(), values, status, e.Risk, e.Refusal))
}
