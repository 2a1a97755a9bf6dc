package view

import (
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/text"
)

// Table is shown by the terminal, Markdown and HTML alike.
type Table struct {
	Head []string
	Rows [][]Cell
	// Numeric lists the columns that align right.
	Numeric []int
}

// Cell is a piece of text with its colour and alignment.
type Cell struct {
	Text  string
	Tone  Tone
	Right bool
}

// Tone is a colour. The empty tone is the default colour.
type Tone string

// The style sheets have a class for each of these tones.
const (
	Good     Tone = "good"
	Bad      Tone = "bad"
	Doubtful Tone = "doubtful"
	Faint    Tone = "faint"
	Strong   Tone = "strong"
)

// ToneOf returns the colour of a verdict.
func ToneOf(verdict checker.Verdict) Tone {
	switch verdict {
	case checker.Pass:
		return Good
	case checker.Fail:
		return Bad
	case checker.Skipped:
		return Faint
	}
	return Doubtful
}

// Cell returns a cell of this colour.
func (t Tone) Cell(s string) Cell { return Cell{Text: s, Tone: t} }

// Add appends a row.
func (t *Table) Add(row ...Cell) { t.Rows = append(t.Rows, t.aligned(row)) }

// Header returns the head as a row.
func (t Table) Header() []Cell {
	var row []Cell
	for _, title := range t.Head {
		row = append(row, Faint.Cell(title))
	}
	return t.aligned(row)
}

func (t Table) aligned(row []Cell) []Cell {
	for i := range row {
		row[i].Right = slices.Contains(t.Numeric, i)
	}
	return row
}

// NotMeasured stands in for a figure that the run did not establish.
var NotMeasured = Faint.Cell("-")

// Text returns a cell of the default colour.
func Text(s string) Cell { return Cell{Text: s} }

// Number returns a cell with a count.
func Number[N int | int64](n N) Cell { return Text(text.Number(int64(n))) }

// Highlighted returns a cell with a count, which takes the tone unless it is zero.
func Highlighted[N int | int64](n N, tone Tone) Cell {
	c := Number(n)
	if n != 0 {
		c.Tone = tone
	}
	return c
}

// Duration returns a cell with a time, which is nil if it was not measured.
func Duration(seconds *float64) Cell {
	if seconds == nil {
		return NotMeasured
	}
	return Text(text.Seconds(*seconds))
}

// Verdict returns a cell with a verdict in its colour.
func Verdict(verdict checker.Verdict) Cell { return ToneOf(verdict).Cell(string(verdict)) }
