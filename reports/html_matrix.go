package reports

import (
	"cmp"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// heatMap is the matrix, with a row for each fault and a column for each pair of settings.
type heatMap struct {
	Columns []history.Cell
	Rows    []heatRow
	Note    string
}

type heatRow struct {
	Fault string
	Cells []heatCell
}

type heatCell struct {
	RunID string // empty where the job has no such cell
	// Heat is the style sheet's class for the share of the writes that are gone.
	Heat    string
	Loss    string
	Details []string
}

func newHeatMap(runs []runView) *heatMap {
	runs = slices.DeleteFunc(slices.Clone(runs), func(v runView) bool { return v.Cell == nil })
	if len(runs) == 0 {
		return nil
	}
	var m heatMap
	column := func(v runView) history.Cell { return history.Cell{Acks: v.Cell.Acks, MinISR: v.Cell.MinISR} }
	for _, v := range runs {
		if m.Columns = append(m.Columns, column(v)); v.unacknowledged() {
			m.Note = matrixNote
		}
	}
	slices.SortFunc(m.Columns, func(a, b history.Cell) int {
		return cmp.Or(cmp.Compare(a.Acks, b.Acks), cmp.Compare(a.MinISR, b.MinISR))
	})
	m.Columns = slices.Compact(m.Columns)
	for _, v := range runs {
		// A cell that was run again goes into a new row.
		x := slices.Index(m.Columns, column(v))
		y := slices.IndexFunc(m.Rows, func(row heatRow) bool { return row.Fault == v.Cell.Fault && row.Cells[x].RunID == "" })
		if y < 0 {
			y, m.Rows = len(m.Rows), append(m.Rows, heatRow{v.Cell.Fault, make([]heatCell, len(m.Columns))})
		}
		m.Rows[y].Cells[x] = newHeatCell(v)
	}
	return &m
}

func newHeatCell(v runView) heatCell {
	gone, of := v.loss()
	c, word := heatCell{RunID: v.ID}, " lost"
	if v.unacknowledged() {
		word = " missing"
	}
	switch {
	case gone == 0 && (v.Verdict != checker.Pass || !v.lossJudged()):
		return heatCell{RunID: v.ID, Heat: "unmeasured", Loss: string(v.Verdict)}
	case gone == 0:
		c.Heat, c.Loss = "whole", "none"+word
		c.Details = []string{"of " + text.Counted(of, "write")}
	default:
		c.Heat, c.Loss = heat(gone, of), text.Number(gone)+word
		c.Details = []string{percent(gone, of) + " of " + text.Number(of)}
	}
	if v.Verdict != checker.Pass {
		c.Details = append(c.Details, "verdict: "+string(v.Verdict))
	}
	if n := v.Anomalies[checker.Duplicate]; n > 0 {
		c.Details = append(c.Details, text.Counted(n, "duplicate"))
	}
	if v.Outage != nil {
		c.Details = append(c.Details, v.OutageWords())
	}
	if v.Latency != nil {
		c.Details = append(c.Details, "p50 "+text.Millis(v.Latency.P50)+", p99 "+text.Millis(v.Latency.P99))
	}
	return c
}

func heat(gone, of int64) string {
	switch {
	case gone*100 < of:
		return "warm"
	case gone*4 < of:
		return "hot"
	}
	return "hottest"
}
