package compare

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/ackproof/ackproof/internal/atomicfile"
	"github.com/ackproof/ackproof/internal/text"
)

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
	for _, t := range []table{p.Changes, p.Figures} {
		columns := tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
		for _, row := range t {
			for _, cell := range row {
				fmt.Fprint(columns, text.Plain(cell), "\t")
			}
			fmt.Fprintln(columns)
		}
		_ = columns.Flush() // A failed write to the terminal has nowhere to be reported.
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
	for _, why := range p.Why {
		out = fmt.Appendf(out, "- %s\n", text.Markdown(why))
	}
	for _, l := range append([]list{{Title: "What was compared", Items: p.Facts}}, p.Lists...) {
		out = fmt.Appendf(out, "\n### %s\n\n", l.Title)
		for _, item := range l.Items {
			out = fmt.Appendf(out, "- %s\n", text.Markdown(item))
		}
	}
	out = append(out, "\n### Figures and effective settings\n"...)
	for _, t := range p.Tables() {
		for i, row := range t {
			out = append(out, '\n')
			for _, cell := range row {
				out = fmt.Appendf(out, "| %s ", text.Markdown(cell))
			}
			out = append(out, '|')
			if i == 0 {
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
