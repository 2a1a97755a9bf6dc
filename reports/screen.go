package reports

import (
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/ackproof/ackproof/internal/text"
)

const screenWidth = 100

// screen writes plain text. Everything that it is given passes through paint, which removes control characters.
type screen struct {
	w     io.Writer
	color bool
}

var escapes = map[tone]string{good: "1;32", bad: "1;31", doubtful: "1;33", faint: "2", strong: "1"}

func (s screen) paint(t tone, words string) string {
	if words = text.Plain(words); !s.color || t == "" || strings.TrimSpace(words) == "" {
		return words
	}
	return "\x1b[" + escapes[t] + "m" + words + "\x1b[0m"
}

func (s screen) blank() { fmt.Fprintln(s.w) }

// hang writes a label, and wraps the words in the room to its right.
func (s screen) hang(label, words cell) {
	indent := utf8.RuneCountInString(label.Text)
	lead := s.paint(label.Tone, label.Text)
	for _, line := range text.Wrap(text.Plain(words.Text), max(screenWidth-indent, 40)) {
		fmt.Fprintln(s.w, strings.TrimRight(lead+s.paint(words.Tone, line), " "))
		lead = strings.Repeat(" ", indent)
	}
}

func (s screen) say(t tone, words string) { s.hang(cell{}, cell{Text: words, Tone: t}) }

func fieldLabel(label string) cell { return cell{Text: fmt.Sprintf("  %9s  ", label), Tone: faint} }

func (s screen) field(label string, t tone, words string) {
	if words != "" {
		s.hang(fieldLabel(label), cell{Text: words, Tone: t})
	}
}

// command is never wrapped, so that it can be copied.
func (s screen) command(label, line string) {
	if line != "" {
		fmt.Fprintln(s.w, s.paint(faint, fieldLabel(label).Text)+s.paint("", line))
	}
}

// table clips the last column to the screen.
func (s screen) table(t table) {
	rows := append([][]cell{t.Header()}, t.Rows...)
	widths := make([]int, len(t.Head))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(c.Text))
		}
	}
	for _, row := range rows {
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
		fmt.Fprintln(s.w, strings.TrimRight(line, " "))
	}
}
