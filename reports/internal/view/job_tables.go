package view

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/text"
)

// RunTable has a row for each run outside the matrix. It leaves out the many schedules of a search that passed.
func (j Job) RunTable() Table {
	return RunTable(Filter(j.Runs, func(r Run) bool {
		passedSchedule := j.Search != nil && r.Verdict == checker.Pass && !r.KnownAllowed
		return r.Cell == nil && !passedSchedule
	}))
}

// RunTable has a row for each of the runs.
func RunTable(runs []Run) Table {
	t := Table{Head: []string{"run", "verdict", "acked", "lost", "outage", "notes"}, Numeric: []int{2, 3, 4}}
	for _, r := range runs {
		acked := NotMeasured
		if r.Ran {
			acked = Number(r.Writes.Acked)
		}
		t.Add(Text(r.Name), Verdict(r.Verdict), acked, r.LostCell(), r.OutageCell(), Text(r.note()))
	}
	return t
}

// LostCell counts the lost writes. It never shows a zero that the run did not establish.
func (r Run) LostCell() Cell {
	switch {
	case r.Lost() == 0 && !r.LossJudged():
		return NotMeasured
	case r.Tolerates(checker.LostWrite):
		return Highlighted(r.Lost(), Strong)
	}
	return Highlighted(r.Lost(), Bad)
}

// OutageCell gives the run's longest outage.
func (r Run) OutageCell() Cell {
	c := Duration(r.Outage)
	if r.OutageUntilHealed() {
		c.Text += ", until healed"
	}
	return c
}

func (j Job) matrixRuns() []Run {
	return Filter(j.Runs, func(r Run) bool { return r.Cell != nil })
}

// MeasuredMatrix reports whether the job is a matrix with every cell measured. Such a cell may have lost writes,
// so the reports do not say that it passed.
func (j Job) MeasuredMatrix() bool {
	return len(j.Runs) > 0 && !slices.ContainsFunc(j.Runs, func(r Run) bool {
		return r.Cell == nil || r.Verdict != checker.Pass
	})
}

// MatrixNote explains the matrix's cells with acks=0. It is empty if there are none.
func (j Job) MatrixNote() string {
	if !slices.ContainsFunc(j.matrixRuns(), Run.AcksZero) {
		return ""
	}
	return "With acks=0 nothing is acknowledged, so those cells count the sent writes that went missing, " +
		"and have no outage or latency."
}

// MatrixTable has a row for each cell of the durability matrix.
func (j Job) MatrixTable() Table {
	t := Table{
		Head: []string{
			"fault", "acks", "min ISR", "writes", "lost", "duplicates", "outage", "p50", "p99", "verdict",
		},
		Numeric: []int{2, 3, 4, 5, 6, 7, 8},
	}
	for _, r := range j.matrixRuns() {
		t.Add(r.matrixRow()...)
	}
	return t
}

func (r Run) matrixRow() []Cell {
	writes, lost, duplicates, p50, p99 := NotMeasured, NotMeasured, NotMeasured, NotMeasured, NotMeasured
	gone, of := r.Loss()
	if r.Ran {
		writes = Number(of)
	}
	if gone > 0 || r.LossJudged() {
		lost = Highlighted(gone, Bad)
		if r.AcksZero() {
			lost.Text += " missing"
		}
	}
	if n := r.Anomalies[checker.Duplicate]; n > 0 || r.LossJudged() {
		duplicates = Highlighted(n, Doubtful)
	}
	if r.Latency != nil {
		p50, p99 = Text(text.Millis(r.Latency.P50)), Text(text.Millis(r.Latency.P99))
	}
	verdict := Verdict(r.Verdict)
	if r.Verdict == checker.Pass {
		verdict = Faint.Cell("measured")
	}
	return []Cell{
		Text(r.Cell.Fault), Text(r.Cell.Acks), Text(strconv.Itoa(r.Cell.MinISR)),
		writes, lost, duplicates, r.OutageCell(), p50, p99, verdict,
	}
}

// RateTable has a row for each repeated scenario.
func (j Job) RateTable() Table {
	t := Table{Head: []string{"scenario", "passed", "failed", "inconclusive", "skipped"}, Numeric: []int{1, 2, 3, 4}}
	hasDrill := j.HasDrill()
	if hasDrill {
		t.Head = append(t.Head, "over budget", "refused")
		t.Numeric = append(t.Numeric, 5, 6)
	}
	t.Head = append(t.Head, "anomalies")
	for _, rate := range j.Rates {
		row := []Cell{
			Text(rate.Name), Text(fmt.Sprintf("%d of %d", rate.Passed, rate.Runs)),
			Highlighted(rate.Failed, Bad), Highlighted(rate.Inconclusive, Doubtful), Highlighted(rate.Skipped, Faint),
		}
		if hasDrill {
			row = append(row, Highlighted(rate.OverBudget, Doubtful), Highlighted(rate.Refused, Doubtful))
		}
		t.Add(append(row, Text(rate.describeAnomalies()))...)
	}
	return t
}

func (r Rate) describeAnomalies() string {
	var seen []string
	for _, kind := range checker.Kinds() {
		if runs := r.Anomalies[kind]; runs > 0 {
			seen = append(seen, fmt.Sprintf("%s in %d", kind, runs))
		}
	}
	return strings.Join(seen, ", ")
}
