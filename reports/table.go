package reports

import (
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/text"
)

// table is shown by the terminal, Markdown and HTML alike. Its cells are not yet escaped.
type table struct {
	Head    []string
	Rows    [][]cell
	numeric []int // the columns that align right
}

type cell struct {
	Text  string
	Tone  tone
	Right bool
}

// tone is a colour, named as the report's style sheet names it.
type tone string

const (
	good     tone = "good"
	bad      tone = "bad"
	doubtful tone = "doubtful"
	faint    tone = "faint"
	strong   tone = "strong"
)

func toneOf(verdict checker.Verdict) tone {
	switch verdict {
	case checker.Pass:
		return good
	case checker.Fail:
		return bad
	case checker.Skipped:
		return faint
	}
	return doubtful
}

func (t *table) add(row ...cell) { t.Rows = append(t.Rows, t.aligned(row)) }

// Header returns the head as a row.
func (t table) Header() []cell {
	var row []cell
	for _, title := range t.Head {
		row = append(row, cell{Text: title, Tone: faint})
	}
	return t.aligned(row)
}

func (t table) aligned(row []cell) []cell {
	for i := range row {
		row[i].Right = slices.Contains(t.numeric, i)
	}
	return row
}

var notMeasured = cell{Text: "-", Tone: faint}

func plain(s string) cell { return cell{Text: s} }

func number(n int64) cell { return plain(text.Number(n)) }

// alarming is a count that takes a tone unless it is zero.
func alarming(n int64, t tone) cell {
	if n == 0 {
		return number(0)
	}
	return cell{Text: text.Number(n), Tone: t}
}

func duration(seconds *float64) cell {
	if seconds == nil {
		return notMeasured
	}
	return plain(text.Seconds(*seconds))
}

func verdictCell(verdict checker.Verdict) cell {
	return cell{Text: string(verdict), Tone: toneOf(verdict)}
}

// runTable has a row for each of the entries.
func runTable(entries []Entry) table {
	t := table{Head: []string{"run", "verdict", "acked", "lost", "outage", "notes"}, numeric: []int{2, 3, 4}}
	for _, e := range entries {
		acked := notMeasured
		if e.ran() {
			acked = number(e.Writes.Acked)
		}
		t.add(plain(e.Name), verdictCell(e.Verdict), acked, e.lostCell(), e.outageCell(), plain(e.note()))
	}
	return t
}

// lostCell never shows a zero that the run did not establish.
func (e Entry) lostCell() cell {
	switch {
	case e.lost() > 0 && e.tolerates(checker.LostWrite):
		return alarming(e.lost(), strong)
	case e.lost() > 0:
		return alarming(e.lost(), bad)
	case !e.lossJudged():
		return notMeasured
	}
	return number(0)
}
