package comparison

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/ackproof/ackproof/internal/text"
)

// Print writes the page for a terminal, with the decision last.
func (p Page) Print(w io.Writer) {
	for _, fact := range p.Facts() {
		fmt.Fprintln(w, text.Plain(fact))
	}
	fmt.Fprintln(w)
	for _, l := range p.Lists() {
		printList(w, l.Title, l.Items)
		fmt.Fprintln(w)
	}
	for _, t := range []Table{p.changeTable(), p.figureTable()} {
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
	fmt.Fprintf(w, "%s\n\n", strings.Join(text.Wrap(p.Method(), 100), "\n"))
	printList(w, p.Title(), p.Reasons)
}

func printList(w io.Writer, title string, items []string) {
	fmt.Fprintln(w, title)
	for _, item := range items {
		fmt.Fprintln(w, "  - "+strings.Join(text.Wrap(text.Plain(item), 96), "\n    "))
	}
}

// WriteMarkdown writes the page for a CI summary.
func (p Page) WriteMarkdown(w io.Writer) error {
	out := fmt.Appendf(nil, "## ackproof compare: %s\n\n", p.Title())
	for _, why := range p.Reasons {
		out = fmt.Appendf(out, "- %s\n", text.Markdown(why))
	}
	for _, l := range append([]List{{Title: "What was compared", Items: p.Facts()}}, p.Lists()...) {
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
	_, err := w.Write(fmt.Appendf(out, "\n%s\n", p.Method()))
	return err
}

//go:embed page.html
var pageSource string

var pageHTML = template.Must(template.New("compare").Parse(pageSource))

// WriteHTML writes the page for a browser.
func (p Page) WriteHTML(w io.Writer) error { return pageHTML.Execute(w, p) }
