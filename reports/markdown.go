package reports

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/internal/text"
)

// markdownLimit is half of the 1 MiB that GitHub takes from a step, which leaves room for what else the step appends.
const markdownLimit = 512 << 10

// WriteMarkdown writes summary.md, in at most 512 KiB. It says so if it had to leave something out.
func (r Result) WriteMarkdown(w io.Writer) error {
	var m markdown
	m.add("## %s ackproof: %s\n\n%s\n\n", verdictMarks[toneOf(r.Verdict)], r.Verdict, text.Markdown(r.closingLine()))
	for _, reason := range r.Reasons {
		m.add("**%s**\n\n", text.Markdown(reason))
	}
	for _, sentence := range r.Exploration.sentences() {
		m.add("%s\n\n", text.Markdown(sentence))
	}
	m.leftOut(r.LeftOut)
	// What did not pass comes first, so that it is the last to be cut.
	told := r.told()
	for _, verdict := range worstFirst {
		for _, e := range told {
			if e.Verdict == verdict {
				m.entry(e)
			}
		}
	}
	if len(told) < len(r.Scenarios) {
		m.table("Runs", runTable(r.tabled()))
	}
	if m.table("Durability matrix", r.matrixTable()); slices.ContainsFunc(r.cells(), Entry.unacknowledged) {
		m.add("%s\n\n", text.Markdown(matrixNote))
	}
	m.table("Rates", r.rateTable())
	if settings := r.labSettings(); len(settings) > 0 {
		m.add("### Lab settings\n\nThese stood in for Kafka's defaults, and shape every time above: %s\n\n", text.Markdown(strings.Join(settings, ", ")))
	}
	if m.cut {
		m.WriteString("\n\n**The rest is left out for size. It is all in report.html.**\n")
	}
	_, err := io.WriteString(w, m.String())
	return err
}

var verdictMarks = map[tone]string{good: "✅", bad: "❌", doubtful: "⚠️", faint: "➖"}

type markdown struct {
	strings.Builder
	cut bool
}

// add takes a piece whole or not at all, so that a cut never falls inside a code span.
func (m *markdown) add(format string, args ...any) {
	const roomForNote = 100
	piece := fmt.Sprintf(format, args...)
	if m.cut = m.cut || m.Len()+len(piece) > markdownLimit-roomForNote; !m.cut {
		m.WriteString(piece)
	}
}

func (m *markdown) entry(e Entry) {
	m.add("### %s %s: %s\n\n", verdictMarks[toneOf(e.Verdict)], text.Markdown(e.Name), text.Markdown(e.gist()))
	if !e.ran() {
		m.drill(e)
		return
	}
	for _, doubt := range e.doubts() {
		m.item("Reason", doubt)
	}
	m.item("Schedule", e.Schedule)
	m.item("Settings", e.settingsLine())
	m.item("Writes", e.writesLine())
	m.item("Porcupine", e.porcupineLine())
	for _, f := range e.Faults {
		m.item("Fault", f.proofLine())
	}
	for _, limit := range e.NotChecked {
		m.item("Not checked", limit)
	}
	m.add("\n")
	m.drill(e)
	for _, story := range e.Stories {
		if e.Drill == nil || story.Kind != explain.OutageKind { // a drill's checkpoints tell its outages
			m.story(story)
		}
	}
	if replay := e.replayCommand(); replay != "" {
		m.add("Run it again:\n\n    %s\n\n", replay)
	}
}

func (m *markdown) item(label, words string) {
	if words != "" {
		m.add("- **%s:** %s\n", label, text.Markdown(words))
	}
}

func (m *markdown) story(story explain.Story) {
	if story.SameAs != "" {
		m.add("From the same cause: **%s** (%s). %s\n\n", text.Markdown(story.Title), text.Markdown(story.Kind), text.Markdown(story.Detail))
		return
	}
	m.add("**%s** (%s). %s\n\n", text.Markdown(story.Title), text.Markdown(story.Kind), text.Markdown(story.Detail))
	for _, step := range story.Steps {
		m.add("1. **%s** %s%s\n", text.Seconds(step.Seconds), text.Markdown(step.Text), codeSpan(step.Log))
	}
	m.add("\n")
	for _, missing := range story.Missing {
		m.item("Missing evidence", missing)
	}
	m.item("Why", story.Why)
	m.item("Fix", story.Fix)
	m.add("\n")
}

func (m *markdown) table(title string, t table) {
	if len(t.Rows) == 0 {
		return
	}
	rule := "|"
	for _, c := range t.Header() {
		if rule += "---"; c.Right {
			rule += ":"
		}
		rule += "|"
	}
	m.add("### %s\n\n%s\n%s\n", title, markdownRow(t.Header()), rule)
	for _, row := range t.Rows {
		m.add("%s\n", markdownRow(row))
	}
	m.add("\n")
}

func markdownRow(row []cell) string {
	line := "|"
	for _, c := range row {
		if words := text.Markdown(text.Clip(c.Text, 300)); c.Tone == bad || c.Tone == doubtful {
			line += " **" + words + "** |"
		} else {
			line += " " + words + " |"
		}
	}
	return line
}

func codeSpan(line string) string {
	if line == "" {
		return ""
	}
	fence := "`"
	for strings.Contains(line, fence) {
		fence += "`"
	}
	return " " + fence + " " + text.Plain(line) + " " + fence
}
