package reports

import (
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/text"
)

const matrixNote = "With acks=0 nothing is acknowledged, so those cells count the sent writes that went missing, and have no outage or latency."

func (r Result) cells() []Entry {
	return slices.DeleteFunc(slices.Clone(r.Scenarios), func(e Entry) bool { return e.Cell == nil })
}

// measuredMatrix says that the job is a matrix with every cell measured, of which "passed" would say too much.
func (r Result) measuredMatrix() bool {
	return len(r.Scenarios) > 0 && len(r.cells()) == len(r.Scenarios) && r.count(checker.Pass) == len(r.Scenarios)
}

func (r Result) withoutCells() []Entry {
	return slices.DeleteFunc(slices.Clone(r.Scenarios), func(e Entry) bool { return e.Cell != nil })
}

func (e Entry) unacknowledged() bool { return e.Effective["acks"] == "0" }

// loss returns how many writes are gone, and of how many. With acks=0, every write that was sent is at stake.
func (e Entry) loss() (gone, of int64) {
	if e.unacknowledged() {
		return e.Writes.UnknownMissing, e.Writes.Unknown
	}
	return e.lost(), e.Writes.Acked
}

func (r Result) matrixTable() table {
	t := table{Head: []string{"fault", "acks", "min ISR", "writes", "lost", "duplicates", "outage", "p50", "p99", "verdict"}, numeric: []int{2, 3, 4, 5, 6, 7, 8}}
	for _, e := range r.cells() {
		gone, of := e.loss()
		writes, lost, duplicates, p50, p99 := notMeasured, notMeasured, notMeasured, notMeasured, notMeasured
		if e.ran() {
			writes = number(of)
		}
		if gone > 0 || e.lossJudged() {
			if lost = alarming(gone, bad); e.unacknowledged() {
				lost.Text += " missing"
			}
		}
		if n := e.Anomalies[checker.Duplicate]; n > 0 || e.lossJudged() {
			duplicates = alarming(n, doubtful)
		}
		if e.Latency != nil {
			p50, p99 = plain(text.Millis(e.Latency.P50)), plain(text.Millis(e.Latency.P99))
		}
		verdict := verdictCell(e.Verdict)
		if e.Verdict == checker.Pass {
			verdict = cell{Text: "measured", Tone: faint} // beside a loss, "pass" would mislead
		}
		t.add(plain(e.Cell.Fault), plain(e.Cell.Acks), plain(strconv.Itoa(e.Cell.MinISR)), writes, lost, duplicates, e.outageCell(), p50, p99, verdict)
	}
	return t
}
