package terminal

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

const screenWidth = 100

// Screen writes wrapped text and tables. It removes control characters from everything that it is given.
type Screen struct {
	Out   io.Writer
	Color bool
}

var colorCodes = map[view.Tone]string{
	view.Good: "1;32", view.Bad: "1;31", view.Doubtful: "1;33", view.Faint: "2", view.Strong: "1",
}

func (s Screen) paint(tone view.Tone, words string) string {
	words = text.Plain(words)
	if !s.Color || tone == "" || strings.TrimSpace(words) == "" {
		return words
	}
	return "\x1b[" + colorCodes[tone] + "m" + words + "\x1b[0m"
}

// Blank writes an empty line.
func (s Screen) Blank() { fmt.Fprintln(s.Out) }

// labelled writes a label, and wraps the words in the space to its right.
func (s Screen) labelled(label, words view.Cell) {
	indent := utf8.RuneCountInString(label.Text)
	prefix := s.paint(label.Tone, label.Text)
	for _, line := range text.Wrap(text.Plain(words.Text), max(screenWidth-indent, 40)) {
		fmt.Fprintln(s.Out, strings.TrimRight(prefix+s.paint(words.Tone, line), " "))
		prefix = strings.Repeat(" ", indent)
	}
}

// Paragraph writes words from the left margin.
func (s Screen) Paragraph(tone view.Tone, words string) { s.labelled(view.Cell{}, tone.Cell(words)) }

// Indented writes an indented paragraph.
func (s Screen) Indented(tone view.Tone, words string) { s.labelled(view.Text("  "), tone.Cell(words)) }

func fieldLabel(label string) view.Cell { return view.Faint.Cell(fmt.Sprintf("  %9s  ", label)) }

// Field writes a labelled paragraph, or nothing if there are no words.
func (s Screen) Field(label string, tone view.Tone, words string) {
	if words != "" {
		s.labelled(fieldLabel(label), tone.Cell(words))
	}
}

// command writes a field that is never wrapped, so that it can be copied.
func (s Screen) command(label, line string) {
	if line != "" {
		fmt.Fprintln(s.Out, s.paint(view.Faint, fieldLabel(label).Text)+s.paint("", line))
	}
}

// Table writes a table, and clips its last column to the screen.
func (s Screen) Table(t view.Table) {
	rows := append([][]view.Cell{t.Header()}, t.Rows...)
	widths := make([]int, len(t.Head))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(c.Text))
		}
	}
	for _, row := range rows {
		s.row(row, widths)
	}
}

func (s Screen) row(row []view.Cell, widths []int) {
	line, used := "", 0
	for i, c := range row {
		if i == len(row)-1 {
			c.Text = text.Clip(c.Text, max(screenWidth-used-2, 24))
		}
		padding := strings.Repeat(" ", widths[i]-utf8.RuneCountInString(c.Text))
		if c.Right {
			line += "  " + padding + s.paint(c.Tone, c.Text)
		} else {
			line += "  " + s.paint(c.Tone, c.Text) + padding
		}
		used += 2 + widths[i]
	}
	fmt.Fprintln(s.Out, strings.TrimRight(line, " "))
}
