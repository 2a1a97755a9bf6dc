package markdown

import (
	"fmt"
	"io"
	"strings"

	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// sizeLimit is half of the 1 MiB that GitHub takes from a step. The rest is left for what else the step appends.
const sizeLimit = 512 << 10

// document is Markdown that stops growing at sizeLimit.
type document struct {
	content strings.Builder
	cut     bool
}

// add takes a piece whole or not at all, so that a cut never falls inside a code span.
func (d *document) add(format string, args ...any) {
	const reservedForNote = 100
	piece := fmt.Sprintf(format, args...)
	if d.content.Len()+len(piece) > sizeLimit-reservedForNote {
		d.cut = true
	}
	if !d.cut {
		d.content.WriteString(piece)
	}
}

func (d *document) writeTo(w io.Writer) error {
	content := d.content.String()
	if d.cut {
		content += "\n\n**The rest is left out for size. It is all in report.html.**\n"
	}
	_, err := io.WriteString(w, content)
	return err
}

func (d *document) paragraph(words string) {
	if words != "" {
		d.add("%s\n\n", text.Markdown(words))
	}
}

func (d *document) item(label, words string) {
	if words != "" {
		d.add("- **%s:** %s\n", label, text.Markdown(words))
	}
}

func (d *document) table(title string, t view.Table) {
	if len(t.Rows) == 0 {
		return
	}
	rule := "|"
	for _, c := range t.Header() {
		if c.Right {
			rule += "---:|"
		} else {
			rule += "---|"
		}
	}
	d.add("### %s\n\n%s\n%s\n", title, tableRow(t.Header()), rule)
	for _, row := range t.Rows {
		d.add("%s\n", tableRow(row))
	}
	d.add("\n")
}

func tableRow(row []view.Cell) string {
	line := "|"
	for _, c := range row {
		words := text.Markdown(text.Clip(c.Text, 300))
		if c.Tone == view.Bad || c.Tone == view.Doubtful {
			words = "**" + words + "**"
		}
		line += " " + words + " |"
	}
	return line
}

// codeSpan fences a line with more backticks than it holds in a row.
func codeSpan(line string) string {
	if line == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(line, fence) {
		fence += "`"
	}
	return " " + fence + " " + text.Plain(line) + " " + fence
}
