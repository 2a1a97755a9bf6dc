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
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/ackproof/ackproof/internal/text"
)

const method = "Each figure is the median and (range) of a side's runs. It is a regression only if every run is worse than " +
	"every run before, and the median is 1.5 times as bad or more. A GO is evidence from these scenarios on this machine, not proof."

// page is the comparison as words, the same in every medium.
type page struct {
	Decision, Class, Method string
	Why                     []string
	Tables                  [][][]string // the first row of each is its head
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
		figures = append(figures, []string{f.Scenario + ": " + f.Measure, f.Before.in(f.Unit), f.After.in(f.Unit), map[bool]string{true: "REGRESSED"}[f.Regressed]})
	}
	changes := [][]string{{"effective setting", "before", "after"}}
	for _, change := range c.Changes {
		changes = append(changes, []string{change.Key, text.Clip(cmp.Or(change.Before, "(none)"), 40), text.Clip(cmp.Or(change.After, "(none)"), 40)})
	}
	if len(c.Changes) == 0 {
		changes = append(changes, []string{"no difference", "", ""})
	}
	return page{Decision: strings.ToUpper(c.Decision), Class: c.Decision, Method: method, Why: c.Why, Tables: [][][]string{figures, changes}}
}

// Print writes the page for a terminal, with the decision last.
func (c *Comparison) Print(w io.Writer) {
	p := c.page()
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
	fmt.Fprintf(w, "%s\n\n%s\n", strings.Join(text.Wrap(p.Method, 100), "\n"), p.Decision)
	for _, reason := range p.Why {
		fmt.Fprintln(w, "  - "+strings.Join(text.Wrap(text.Plain(reason), 96), "\n    "))
	}
}

// WriteMarkdown writes the page for a CI summary.
func (c *Comparison) WriteMarkdown(w io.Writer) error {
	p := c.page()
	out := fmt.Appendf(nil, "## ackproof compare: %s\n\n", p.Decision)
	for _, reason := range p.Why {
		out = fmt.Appendf(out, "- %s\n", text.Markdown(reason))
	}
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
	return errors.Join(err, pageHTML.Execute(&web, c.page()), c.WriteMarkdown(&markdown), os.WriteFile(filepath.Join(dir, figuresFile), figures, 0o644),
		os.WriteFile(filepath.Join(dir, pageFile), web.Bytes(), 0o644), os.WriteFile(filepath.Join(dir, markdownFile), markdown.Bytes(), 0o644))
}
