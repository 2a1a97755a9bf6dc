// Package terminal renders a job as plain or coloured text, 100 columns wide.
package terminal

import (
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// Job writes a job's report. The verdict comes last, so that it stays on the screen.
func (s Screen) Job(job view.Job) {
	detailed := job.Detailed()
	s.userSettings(job.Runs)
	s.tables(job, len(detailed) < len(job.Runs))
	for _, r := range detailed {
		s.Run(r)
		s.Blank()
	}
	if job.Search != nil {
		for _, sentence := range job.Search {
			s.Indented("", sentence)
		}
		s.Blank()
	}
	if len(job.LeftOut) > 0 {
		s.Paragraph(view.Doubtful, view.LeftOutTitle)
		for _, leftOut := range job.LeftOut {
			s.labelled(view.Text("  - "), view.Text(leftOut.String()))
		}
		s.Blank()
	}
	s.labelled(verdictLabel("", job.Verdict), view.Text(job.Summary()))
	for _, sentence := range job.Reasons {
		if isCleanupProof(job, sentence) {
			s.command("", sentence) // It may hold a command to copy.
		} else {
			s.Indented(view.Doubtful, sentence)
		}
	}
}

func verdictLabel(indent string, verdict checker.Verdict) view.Cell {
	return view.ToneOf(verdict).Cell(indent + strings.ToUpper(string(verdict)) + "  ")
}

func isCleanupProof(job view.Job, sentence string) bool {
	return slices.ContainsFunc(job.Runs, func(r view.Run) bool {
		return r.Drill != nil && slices.Contains(r.Drill.CleanupProof, sentence)
	})
}

// tables writes the job's tables. An abridged report is one that does not show every run in full.
func (s Screen) tables(job view.Job, abridged bool) {
	if runs := job.RunTable(); abridged && len(runs.Rows) > 0 {
		s.Table(runs)
		s.Blank()
	}
	if matrix := job.MatrixTable(); len(matrix.Rows) > 0 {
		s.Table(matrix)
		if note := job.MatrixNote(); note != "" {
			s.Indented(view.Faint, note)
		}
		s.Blank()
	}
	if len(job.Rates) > 0 {
		s.Table(job.RateTable())
		s.Blank()
	}
	if abridged && len(job.LabSettings()) > 0 {
		s.Indented(view.Faint, "The lab's settings, which report.html lists, shape these times.")
		s.Blank()
	}
}
