package compare

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/judge/decision"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

const method = "Each figure is the median and (range) of a side's runs. It is a regression " +
	"only if every run is worse than every run before, and the median is 1.5 times as bad or more. " +
	"A GO is evidence from these scenarios on this machine, not proof."

// page is the comparison as words, the same in every format.
type page struct {
	Decision, Class, Method string
	// Facts say when the comparison ran, and on which files.
	Facts            []string
	Why              []string
	Lists            []list
	Figures, Changes table
}

// table is a list of rows, of which the first is the head.
type table [][]string

// Tables is for the template.
func (p page) Tables() []table { return []table{p.Figures, p.Changes} }

type list struct {
	Title string
	Items []string
}

func (c *Comparison) page() page {
	return page{
		Decision: strings.ToUpper(c.Decision), Class: c.Decision, Method: method,
		Facts: c.facts(), Why: c.Why, Lists: c.lists(), Figures: c.figureTable(), Changes: c.changeTable(),
	}
}

func (side Side) anomalies() string {
	var found []string
	for _, kind := range slices.Sorted(maps.Keys(side.Anomalies)) {
		found = append(found, fmt.Sprintf("%d %s", side.Anomalies[kind], kind))
	}
	return cmp.Or(strings.Join(found, ", "), "none")
}

func (c *Comparison) figureTable() table {
	passed := func(side Side) string { return fmt.Sprintf("%d of %d", side.Passed, side.Runs) }
	figures := table{
		{"", "before", "after", ""},
		{"Kafka", c.Before.Kafka, c.After.Kafka, ""},
		{"runs passed", passed(c.Before), passed(c.After), ""},
		{"anomalies", c.Before.anomalies(), c.After.anomalies(), ""},
	}
	for _, f := range c.Figures {
		mark := ""
		if f.Regressed {
			mark = "REGRESSED"
		}
		before, after := decision.Spread(f.Before).Describe(f.Unit), decision.Spread(f.After).Describe(f.Unit)
		figures = append(figures, []string{f.Scenario + ": " + f.Measure, before, after, mark})
	}
	return figures
}

func (c *Comparison) changeTable() table {
	shown := func(value string) string { return text.Clip(cmp.Or(value, "(none)"), 40) }
	changes := table{{"effective setting", "before", "after"}}
	for _, change := range c.Changes {
		changes = append(changes, []string{change.Key, shown(change.Before), shown(change.After)})
	}
	if len(c.Changes) == 0 {
		changes = append(changes, []string{"none differs in the lab", "", ""})
	}
	return changes
}

func (c *Comparison) facts() []string {
	var facts []string
	if !c.Started.IsZero() {
		facts = append(facts, "Date: "+c.Started.Format("2006-01-02 15:04 UTC"))
	}
	return append(facts, "Before: "+c.Before.describe(), "After: "+c.After.describe())
}

func (side Side) describe() string {
	kafka := "Kafka " + cmp.Or(side.Kafka, "of an unknown version")
	if len(side.Files) == 0 {
		return kafka + ", with no settings from a file"
	}
	return kafka + ", with " + strings.Join(side.Files, ", ")
}

func (c *Comparison) lists() []list {
	edits := list{Title: "Changes in your files"}
	for _, edit := range c.Edits {
		edits.Items = append(edits.Items, describeEdit(edit))
	}
	leftOut := list{Title: view.LeftOutTitle}
	for _, omitted := range c.LeftOut {
		leftOut.Items = append(leftOut.Items, omitted.String())
	}
	return slices.DeleteFunc([]list{edits, leftOut}, func(l list) bool { return len(l.Items) == 0 })
}

func describeEdit(e Edit) string {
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
