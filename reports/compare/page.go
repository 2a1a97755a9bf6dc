package compare

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ackproof/ackproof/internal/atomicfile"
	"github.com/ackproof/ackproof/internal/text"
)

const method = "Each figure is the median and (range) of a side's runs. It is a regression only if every run is worse than " +
	"every run before, and the median is 1.5 times as bad or more. A GO is evidence from these scenarios on this machine, not proof."

// page is the comparison as words, the same in every medium.
type page struct {
	Decision, Class, Method string
	// Facts say when the comparison ran, and on which files.
	Facts  []string
	Why    []string
	Lists  []list
	Tables [][][]string // the first row of each is its head
}

type list struct {
	Title string
	Items []string
}

func (s Spread) in(unit string) string {
	if s.Runs == 0 {
		return "not measured"
	}
	if s.Median >= 100 {
		return fmt.Sprintf("%s %s (%s to %s)", text.Number(int64(s.Median)), unit, text.Number(int64(s.Min)), text.Number(int64(s.Max)))
	}
	return fmt.Sprintf("%.1f %s (%.1f to %.1f)", s.Median, unit, s.Min, s.Max)
}

func (c *Comparison) page() page {
	passed := func(side Side) string { return fmt.Sprintf("%d of %d", side.Passed, side.Runs) }
	figures := [][]string{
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
		figures = append(figures, []string{f.Scenario + ": " + f.Measure, f.Before.in(f.Unit), f.After.in(f.Unit), mark})
	}
	changes := [][]string{{"effective setting", "before", "after"}}
	for _, change := range c.Changes {
		changes = append(changes, []string{change.Key, text.Clip(cmp.Or(change.Before, "(none)"), 40), text.Clip(cmp.Or(change.After, "(none)"), 40)})
	}
	if len(c.Changes) == 0 {
		changes = append(changes, []string{"none differs in the lab", "", ""})
	}
	return page{
		Decision: strings.ToUpper(c.Decision), Class: c.Decision, Method: method,
		Facts: c.facts(), Why: c.Why, Lists: c.lists(), Tables: [][][]string{figures, changes},
	}
}

func (c *Comparison) facts() []string {
	var facts []string
	if !c.Started.IsZero() {
		facts = append(facts, "Date: "+c.Started.Format("2006-01-02 15:04 UTC"))
	}
	return append(facts, "Before: "+c.Before.described(), "After: "+c.After.described())
}

func (side Side) described() string {
	kafka := "Kafka " + cmp.Or(side.Kafka, "of an unknown version")
	if len(side.Files) == 0 {
		return kafka + ", with no settings from a file"
	}
	return kafka + ", with " + strings.Join(side.Files, ", ")
}

func (c *Comparison) lists() []list {
	edits := list{Title: "Changes in your files"}
	for _, edit := range c.Edits {
		edits.Items = append(edits.Items, edit.described())
	}
	leftOut := list{Title: "Left out of your configuration, and so not tested"}
	for _, feature := range c.LeftOut {
		leftOut.Items = append(leftOut.Items, feature.String())
	}
	return slices.DeleteFunc([]list{edits, leftOut}, func(l list) bool { return len(l.Items) == 0 })
}

func (e Edit) described() string {
	values := fmt.Sprintf("from %s to %s", cmp.Or(e.Before, "(not set)"), cmp.Or(e.After, "(not set)"))
	if e.Before == e.After {
		values = "to another value, which is hidden"
	}
	fate := "NOT TRIED"
	if e.Tried {
		fate = "Tried"
	}
	return strings.TrimSpace(fmt.Sprintf("%s changed %s. %s. Risk: %s %s", e.name(), values, fate, e.Risk, e.Refusal))
}

// Print writes the page for a terminal, with the decision last.
func (c *Comparison) Print(w io.Writer) {
	p := c.page()
	for _, fact := range p.Facts {
		fmt.Fprintln(w, text.Plain(fact))
	}
	fmt.Fprintln(w)
	for _, l := range p.Lists {
		printList(w, l.Title, l.Items)
		fmt.Fprintln(w)
	}
	for _, table := range [][][]string{p.Tables[1], p.Tables[0]} {
		columns := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
		for _, row := range table {
			for _, cell := range row {
				fmt.Fprint(columns, text.Plain(cell), "\t")
			}
			fmt.Fprintln(columns)
		}
		_ = columns.Flush() // a terminal that fails cannot be told so
		fmt.Fprintln(w)
	}
	fmt.Fprintf(w, "%s\n\n", strings.Join(text.Wrap(p.Method, 100), "\n"))
	printList(w, p.Decision, p.Why)
}

func printList(w io.Writer, title string, items []string) {
	fmt.Fprintln(w, title)
	for _, item := range items {
		fmt.Fprintln(w, "  - "+strings.Join(text.Wrap(text.Plain(item), 96), "\n    "))
	}
}

// WriteMarkdown writes the page for a CI summary.
func (c *Comparison) WriteMarkdown(w io.Writer) error {
	p := c.page()
	out := fmt.Appendf(nil, "## ackproof compare: %s\n\n", p.Decision)
	for _, reason := range p.Why {
		out = fmt.Appendf(out, "- %s\n", text.Markdown(reason))
	}
	for _, l := range append([]list{{Title: "What was compared", Items: p.Facts}}, p.Lists...) {
		out = fmt.Appendf(out, "\n### %s\n\n", l.Title)
		for _, item := range l.Items {
			out = fmt.Appendf(out, "- %s\n", text.Markdown(item))
		}
	}
	out = append(out, "\n### Figures and effective settings\n"...)
	for _, table := range p.Tables {
		for i, row := range table {
			out = append(out, '\n')
			for _, cell := range row {
				out = fmt.Appendf(out, "| %s ", text.Markdown(cell))
			}
			if out = append(out, '|'); i == 0 {
				out = fmt.Appendf(out, "\n%s|", strings.Repeat("|---", len(row)))
			}
		}
		out = append(out, '\n')
	}
	_, err := w.Write(fmt.Appendf(out, "\n%s\n", p.Method))
	return err
}

//go:embed page.html
var pageSource string

var pageHTML = template.Must(template.New("compare").Parse(pageSource))

const figuresFile, pageFile, markdownFile = "compare.json", "compare.html", "compare.md"

// Files are the names of all that Save writes.
func Files() []string { return []string{figuresFile, pageFile, markdownFile} }

// Save writes compare.html, compare.md and compare.json. With no comparison it does nothing.
func (c *Comparison) Save(dir string) error {
	if c == nil {
		return nil
	}
	var web, markdown bytes.Buffer
	figures, err := json.MarshalIndent(c, "", "  ")
	if err := errors.Join(err, pageHTML.Execute(&web, c.page()), c.WriteMarkdown(&markdown)); err != nil {
		return err
	}
	return errors.Join(
		atomicfile.Write(filepath.Join(dir, figuresFile), figures),
		atomicfile.Write(filepath.Join(dir, pageFile), web.Bytes()),
		atomicfile.Write(filepath.Join(dir, markdownFile), markdown.Bytes()),
	)
}
