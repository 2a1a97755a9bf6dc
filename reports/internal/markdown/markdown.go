// Package markdown renders a job as summary.md, for the summary of a CI step.
package markdown

import (
	"fmt"
	"io"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/judge"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// Write writes at most 512 KiB. The document says so if it had to leave something out.
func Write(w io.Writer, job view.Job) error {
	var d document
	d.add("## %s ackproof: %s\n\n%s\n\n", mark(job.Verdict), job.Verdict, text.Markdown(job.Summary()))
	for _, sentence := range job.Reasons {
		d.add("**%s**\n\n", text.Markdown(sentence))
	}
	for _, sentence := range job.Search {
		d.paragraph(sentence)
	}
	d.leftOut(job.LeftOut)
	// The worst runs come first, so that they are the last to be cut.
	detailed := job.Detailed()
	for _, verdict := range judge.WorstFirst {
		for _, r := range detailed {
			if r.Verdict == verdict {
				d.run(r)
			}
		}
	}
	if len(detailed) < len(job.Runs) {
		d.table("Runs", job.RunTable())
	}
	d.table("Durability matrix", job.MatrixTable())
	d.paragraph(job.MatrixNote())
	d.table("Rates", job.RateTable())
	if lab := job.LabSettings(); len(lab) > 0 {
		d.add("### Lab settings\n\nThese stood in for Kafka's defaults, and shape every time above: %s\n\n",
			text.Markdown(strings.Join(lab, ", ")))
	}
	return d.writeTo(w)
}

var marks = map[view.Tone]string{view.Good: "✅", view.Bad: "❌", view.Doubtful: "⚠️", view.Faint: "➖"}

func mark(verdict checker.Verdict) string { return marks[view.ToneOf(verdict)] }

func (d *document) leftOut(features []feature.LeftOut) {
	if len(features) == 0 {
		return
	}
	d.add("### %s\n\n", view.LeftOutTitle)
	for _, leftOut := range features {
		d.add("- %s\n", text.Markdown(leftOut.String()))
	}
	d.add("\n")
}

func (d *document) run(r view.Run) {
	d.add("### %s %s: %s\n\n", mark(r.Verdict), text.Markdown(r.Name), text.Markdown(r.Gist()))
	if !r.Ran {
		d.refusals(r)
		return
	}
	for _, doubt := range r.Doubts() {
		d.item("Reason", doubt)
	}
	for _, line := range r.OutputEnding() {
		d.item("Output", line)
	}
	d.item("Schedule", r.Schedule)
	d.item("Settings", r.SettingsLine())
	for _, c := range r.Clients {
		d.item("Client", c.String())
	}
	d.item("Writes", r.WritesLine())
	d.item("Redeliveries", r.RedeliveryLine())
	d.item("Porcupine", r.PorcupineLine())
	for _, f := range r.Faults {
		d.item("Fault", f.ProofLine())
		d.item("Recovery", r.RecoveryLine(f))
	}
	for _, proof := range r.Proofs {
		d.item("Proof", proof)
	}
	for _, limit := range r.NotChecked {
		d.item("Not checked", limit)
	}
	d.add("\n")
	d.refusals(r)
	d.checkpoints(r)
	for _, story := range r.Stories {
		// A drill's checkpoints explain its outages.
		if r.Drill == nil || story.Kind != explain.OutageKind {
			d.story(story)
		}
	}
	if replay := r.ReplayCommand(); replay != "" {
		d.add("Run it again:\n\n    %s\n\n", replay)
	}
}

func (d *document) refusals(r view.Run) {
	for _, refusal := range r.Refusals() {
		d.item("Refused", refusal)
	}
	if len(r.Refusals()) > 0 {
		d.add("\n")
	}
}

func (d *document) checkpoints(r view.Run) {
	d.table("Checkpoints", r.CheckpointTable())
	for _, c := range r.NotableCheckpoints() {
		d.add("**%s:** %s\n\n", c.Verdict, text.Markdown(c.Finding()))
		d.item("Caution", c.Caution)
		d.item("Cause", c.Cause)
		d.item("Fix", c.Fix)
		d.add("\n")
	}
}

func (d *document) story(story explain.Story) {
	opening := fmt.Sprintf("**%s** (%s). %s",
		text.Markdown(story.Title), text.Markdown(story.Kind), text.Markdown(story.Detail))
	if story.SameAs != "" {
		d.add("From the same cause: %s\n\n", opening)
		return
	}
	d.add("%s\n\n", opening)
	for _, step := range story.Steps {
		d.add("1. **%s** %s%s\n", text.Seconds(step.Seconds), text.Markdown(step.Text), codeSpan(step.Log))
	}
	d.add("\n")
	for _, missing := range story.Missing {
		d.item("Missing evidence", missing)
	}
	d.item("Why", story.Why)
	d.item("Fix", story.Fix)
	d.add("\n")
}
