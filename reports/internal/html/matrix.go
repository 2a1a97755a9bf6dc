package html

import (
	"cmp"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// heatMap is the durability matrix, with a row for each fault and a column for each pair of settings.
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
	// RunID is empty where the job has no such cell.
	RunID string
	// Heat is the style sheet's class for the share of the writes that are gone.
	Heat    string
	Loss    string
	Details []string
}

// newHeatMap returns nil for a job that has no matrix.
func newHeatMap(runs []run, note string) *heatMap {
	runs = view.Filter(runs, func(r run) bool { return r.Cell != nil })
	if len(runs) == 0 {
		return nil
	}
	m := &heatMap{Note: note}
	for _, r := range runs {
		m.Columns = view.AppendNew(m.Columns, columnOf(r))
	}
	slices.SortFunc(m.Columns, func(a, b history.Cell) int {
		return cmp.Or(cmp.Compare(a.Acks, b.Acks), cmp.Compare(a.MinISR, b.MinISR))
	})
	for _, r := range runs {
		m.add(r)
	}
	return m
}

func columnOf(r run) history.Cell { return history.Cell{Acks: r.Cell.Acks, MinISR: r.Cell.MinISR} }

// add puts a run into the first row of its fault that has space, so a cell that was run again gets a new row.
func (m *heatMap) add(r run) {
	x := slices.Index(m.Columns, columnOf(r))
	y := slices.IndexFunc(m.Rows, func(row heatRow) bool {
		return row.Fault == r.Cell.Fault && row.Cells[x].RunID == ""
	})
	if y < 0 {
		y = len(m.Rows)
		m.Rows = append(m.Rows, heatRow{r.Cell.Fault, make([]heatCell, len(m.Columns))})
	}
	m.Rows[y].Cells[x] = newHeatCell(r)
}

func newHeatCell(r run) heatCell {
	gone, of := r.Loss()
	word := " lost"
	if r.AcksZero() {
		word = " missing"
	}
	c := heatCell{RunID: r.ID}
	switch {
	case gone == 0 && (r.Verdict != checker.Pass || !r.LossJudged()):
		c.Heat, c.Loss = "unmeasured", string(r.Verdict)
		return c
	case gone == 0:
		c.Heat, c.Loss = "whole", "none"+word
		c.Details = []string{"of " + text.Counted(of, "write")}
	default:
		c.Heat, c.Loss = heat(gone, of), text.Number(gone)+word
		c.Details = []string{percent(gone, of) + " of " + text.Number(of)}
	}
	if r.Verdict != checker.Pass {
		c.Details = append(c.Details, "verdict: "+string(r.Verdict))
	}
	if n := r.Anomalies[checker.Duplicate]; n > 0 {
		c.Details = append(c.Details, text.Counted(n, "duplicate"))
	}
	if r.Outage != nil {
		c.Details = append(c.Details, r.OutageLabel())
	}
	if r.Latency != nil {
		c.Details = append(c.Details, "p50 "+text.Millis(r.Latency.P50)+", p99 "+text.Millis(r.Latency.P99))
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
