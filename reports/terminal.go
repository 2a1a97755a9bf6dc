package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/internal/text"
)

// fewRuns is how many runs are each told in full. A larger job gets a table, and only what did not pass is told.
const fewRuns = 3

// Print writes the last screen. The stories and the verdict are at its end, where a terminal leaves the eye.
func (r Result) Print(w io.Writer, color bool) {
	s := screen{w, color}
	told := r.told()
	s.given(r.Scenarios)
	if others := r.tabled(); len(others) > 0 && len(told) < len(r.Scenarios) {
		s.table(runTable(others))
		s.blank()
	}
	if matrix := r.matrixTable(); len(matrix.Rows) > 0 {
		s.table(matrix)
		if slices.ContainsFunc(r.cells(), Entry.unacknowledged) {
			s.hang(plain("  "), cell{Text: matrixNote, Tone: faint})
		}
		s.blank()
	}
	if len(r.Rates) > 0 {
		s.table(r.rateTable())
		s.blank()
	}
	if len(told) < len(r.Scenarios) && len(r.labSettings()) > 0 {
		s.hang(plain("  "), cell{Text: "The lab's settings, which report.html lists, shape these times.", Tone: faint})
		s.blank()
	}
	for _, e := range told {
		s.entry(e)
		s.blank()
	}
	if r.Exploration != nil {
		for _, sentence := range r.Exploration.sentences() {
			s.hang(plain("  "), plain(sentence))
		}
		s.blank()
	}
	s.leftOut(r.LeftOut)
	s.hang(cell{Text: strings.ToUpper(string(r.Verdict)) + "  ", Tone: toneOf(r.Verdict)}, plain(r.closingLine()))
	for _, reason := range r.Reasons {
		if slices.ContainsFunc(drillsOf(r.Scenarios), func(e Entry) bool { return slices.Contains(e.Drill.CleanupProof, reason) }) {
			s.command("", reason) // it may be one to copy
		} else {
			s.hang(plain("  "), cell{Text: reason, Tone: doubtful})
		}
	}
}

// told returns the runs that a summary tells in full.
func (r Result) told() []Entry {
	if r.Shrunk != nil { // they are all one scenario
		first := max(0, slices.IndexFunc(r.Scenarios, func(e Entry) bool { return e.Anomalies[r.Shrunk.Anomaly] > 0 }))
		return r.Scenarios[first:min(first+1, len(r.Scenarios))]
	}
	if r.Exploration != nil {
		failed := slices.DeleteFunc(slices.Clone(r.Scenarios), func(e Entry) bool { return e.Verdict != checker.Fail })
		return failed[:min(len(failed), fewRuns)]
	}
	few := len(r.Scenarios) <= fewRuns && len(r.cells()) == 0
	return slices.DeleteFunc(slices.Clone(r.Scenarios), func(e Entry) bool {
		return !few && (e.Verdict == checker.Pass || !e.ran() && e.Verdict != checker.Refused)
	})
}

// tabled returns the runs that a summary gives a row. A search has too many that pass.
func (r Result) tabled() []Entry {
	return slices.DeleteFunc(r.withoutCells(), func(e Entry) bool {
		return r.Exploration != nil && e.Verdict == checker.Pass && !e.KnownAllowed
	})
}

func (r Result) closingLine() string {
	if r.Shrunk != nil {
		return r.Shrunk.Sentence() + " The scenario is " + r.Shrunk.File + "."
	}
	line := r.tally()
	if setting := r.setting(); setting != "" {
		line += " (" + setting + ")"
	}
	line += "."
	if r.Verdict == checker.Pass && slices.ContainsFunc(r.Scenarios, Entry.caughtControl) {
		line += " " + controlNote
	}
	return strings.Join(slices.Concat([]string{line}, r.knownDefects(), r.omissions()), " ")
}

func (s screen) entry(e Entry) {
	s.hang(cell{Text: strings.ToUpper(string(e.Verdict)) + "  ", Tone: toneOf(e.Verdict)}, cell{Text: e.Name + ": " + e.gist(), Tone: strong})
	if !e.ran() {
		s.drill(e)
		return
	}
	for _, doubt := range e.doubts() {
		if doubt != e.gist()+"." {
			s.field("reason", doubtful, doubt)
		}
	}
	s.field("settings", "", e.settingsLine())
	s.field("writes", "", e.writesLine())
	s.field("Porcupine", "", e.porcupineLine())
	s.faults(e.Faults)
	for _, a := range e.Assertions {
		if a.Held {
			s.field("held", "", a.Claim+": "+a.Observed)
		}
	}
	s.stories(e)
	if e.Verdict != checker.Pass {
		for _, limit := range e.NotChecked {
			s.field("unchecked", "", limit)
		}
		s.command("schedule", e.Schedule)
		s.command("replay", e.replayCommand())
	} else if len(e.ignoredTypes) > 0 {
		s.field("ignored", doubtful, fmt.Sprintf("lines of the unknown types %.40q", e.ignoredTypes))
	}
	s.drill(e)
}

// faults shows every fault that is in doubt, and the first few of the others.
func (s screen) faults(faults []Fault) {
	const shown = 5
	sound := 0
	for _, f := range faults {
		if !f.Proven || !f.Healed {
			s.field("fault", doubtful, f.proofLine())
		} else if sound++; sound <= shown {
			if first, _, more := strings.Cut(f.Proof, "; "); more && len(f.Proof) > screenWidth {
				f.Proof = first + "; ..."
			}
			s.field("fault", "", f.proofLine())
		}
	}
	if sound > shown {
		s.field("fault", "", fmt.Sprintf("%d more, each proven and healed", sound-shown))
	}
}

// stories tells every anomaly, and the longest outage in brief.
func (s screen) stories(e Entry) {
	for _, story := range e.Stories {
		switch {
		case story.Kind == explain.OutageKind && e.Drill != nil:
			return // its checkpoints tell them
		case story.Kind == explain.OutageKind:
			s.field("outage", "", story.Title+". "+story.Why)
			return
		case story.SameAs != "" && e.Verdict == checker.Pass:
			s.field("also", "", story.Title+" ("+story.Kind+").")
		case story.SameAs != "":
			s.field("also", "", story.Title+" ("+story.Kind+"). "+story.Detail)
		default:
			s.story(story)
		}
	}
}

func (s screen) story(story explain.Story) {
	s.field("found", strong, strings.TrimSpace(story.Title+" ("+story.Kind+"). "+story.Detail))
	for _, step := range story.Steps {
		s.field(text.Seconds(step.Seconds), "", step.Text)
		s.field("", faint, step.Log)
	}
	for _, missing := range story.Missing {
		s.field("missing", "", missing)
	}
	s.field("why", "", story.Why)
	s.field("fix", good, story.Fix)
}
