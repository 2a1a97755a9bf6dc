package terminal

import (
	"fmt"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// Run writes one run in full.
func (s Screen) Run(r view.Run) {
	s.labelled(verdictLabel("", r.Verdict), view.Strong.Cell(r.Name+": "+r.Gist()))
	if r.Ran {
		s.findings(r)
	}
	if r.Ran && r.Drill != nil {
		s.checkpoints(r)
	}
	for _, refusal := range r.Refusals() {
		s.Field("refused", view.Doubtful, refusal)
	}
}

func (s Screen) findings(r view.Run) {
	for _, doubt := range r.Doubts() {
		// The heading may have given this reason already.
		if doubt != r.Gist()+"." {
			s.Field("reason", view.Doubtful, doubt)
		}
	}
	label := "output"
	for _, line := range r.OutputEnding() {
		s.command(label, text.Plain(line))
		label = ""
	}
	if r.OutputEnding() != nil && r.Writes.Acked == 0 && len(r.Faults) == 0 && len(r.Stories) == 0 {
		// Nothing was tested, so the other fields would only bury the output.
		s.command("replay", r.ReplayCommand())
		return
	}
	s.Field("settings", "", r.SettingsLine())
	for _, c := range r.Clients {
		s.Field("client", "", c.String())
	}
	s.Field("writes", "", r.WritesLine())
	s.Field("repeated", "", r.RedeliveryLine())
	s.Field("Porcupine", "", r.PorcupineLine())
	s.faults(r)
	for _, a := range r.Assertions {
		if a.Held {
			s.Field("held", "", a.Claim+": "+a.Observed)
		}
	}
	for _, proof := range r.Proofs {
		s.Field("proof", "", proof)
	}
	s.stories(r)
	// How much an application's pass proves depends on the flags, so its user is told even then.
	if r.Verdict != checker.Pass || r.Application != nil {
		for _, limit := range r.NotChecked {
			s.Field("unchecked", "", limit)
		}
	}
	if r.Verdict != checker.Pass {
		s.command("schedule", r.Schedule)
		s.command("replay", r.ReplayCommand())
	} else if len(r.IgnoredTypes) > 0 {
		s.Field("ignored", view.Doubtful, fmt.Sprintf("lines of the unknown types %.40q", r.IgnoredTypes))
	}
}

// faults shows every fault that is in doubt, and the first few of the others.
func (s Screen) faults(r view.Run) {
	const maxShown = 5
	confirmed := 0
	for _, f := range r.Faults {
		if !f.Proven || !f.Healed {
			s.Field("fault", view.Doubtful, f.ProofLine())
			continue
		}
		confirmed++
		if confirmed > maxShown {
			continue
		}
		if first, _, more := strings.Cut(f.Proof, "; "); more && len(f.Proof) > screenWidth {
			f.Proof = first + "; ..."
		}
		s.Field("fault", "", f.ProofLine())
		s.Field("recovery", "", r.RecoveryLine(f))
	}
	if confirmed > maxShown {
		s.Field("fault", "", fmt.Sprintf("%d more, each proven and healed", confirmed-maxShown))
	}
}

// stories explains every anomaly, and the longest outage in brief. A drill's checkpoints explain its outages.
func (s Screen) stories(r view.Run) {
	for _, story := range r.Stories {
		title := story.Title + " (" + story.Kind + ")."
		switch {
		case story.Kind == explain.OutageKind:
			if r.Drill == nil {
				s.Field("outage", "", story.Title+". "+story.Why)
			}
			return
		case story.SameAs != "" && r.Verdict == checker.Pass:
			s.Field("also", "", title)
		case story.SameAs != "":
			s.Field("also", "", title+" "+story.Detail)
		default:
			s.Field("found", view.Strong, title+" "+story.Detail)
			s.storyBody(story)
		}
	}
}

func (s Screen) storyBody(story explain.Story) {
	for _, step := range story.Steps {
		s.Field(text.Seconds(step.Seconds), "", step.Text)
		s.Field("", view.Faint, step.Log)
	}
	for _, missing := range story.Missing {
		s.Field("missing", "", missing)
	}
	s.Field("why", "", story.Why)
	s.Field("fix", view.Good, story.Fix)
}

func (s Screen) checkpoints(r view.Run) {
	s.Blank()
	s.Table(r.CheckpointTable())
	if stranded := r.StrandedTable(); len(stranded.Rows) > 0 {
		s.Blank()
		s.Table(stranded)
	}
	for _, c := range r.NotableCheckpoints() {
		s.Blank()
		s.Checkpoint(c)
	}
	if len(r.Refusals()) > 0 {
		s.Blank()
	}
}

// Checkpoint writes a checkpoint's outcome, its cause and its fix.
func (s Screen) Checkpoint(c checkpoint.Checkpoint) {
	s.labelled(verdictLabel("  ", c.Verdict), view.Strong.Cell(c.Finding()))
	s.Field("caution", view.Doubtful, c.Caution)
	s.Field("cause", "", c.Cause)
	s.Field("fix", view.Good, c.Fix)
}
