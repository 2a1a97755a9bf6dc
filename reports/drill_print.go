package reports

import (
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/text"
)

// drill writes the checkpoints, what is behind each that needs a word, and every refusal.
func (s screen) drill(e Entry) {
	if e.Drill != nil && e.ran() {
		s.blank()
		s.table(checkpointTable(e.Checkpoints))
		for _, c := range e.notableCheckpoints() {
			s.blank()
			s.checkpoint(c)
		}
		if len(e.refusals()) > 0 {
			s.blank()
		}
	}
	for _, refusal := range e.refusals() {
		s.field("refused", doubtful, refusal)
	}
}

func (s screen) checkpoint(c Checkpoint) {
	s.hang(cell{Text: "  " + strings.ToUpper(string(c.Verdict)) + "  ", Tone: toneOf(c.Verdict)}, cell{Text: c.finding(), Tone: strong})
	s.field("caution", doubtful, c.Caution)
	s.field("cause", "", c.Cause)
	s.field("fix", good, c.Fix)
}

func (m *markdown) drill(e Entry) {
	for _, refusal := range e.refusals() {
		m.item("Refused", refusal)
	}
	if len(e.refusals()) > 0 {
		m.add("\n")
	}
	if !e.ran() {
		return
	}
	m.table("Checkpoints", checkpointTable(e.Checkpoints))
	for _, c := range e.notableCheckpoints() {
		m.add("**%s:** %s\n\n", c.Verdict, text.Markdown(c.finding()))
		m.item("Caution", c.Caution)
		m.item("Cause", c.Cause)
		m.item("Fix", c.Fix)
		m.add("\n")
	}
}

// junitCase is named by the step and the checkpoint alone, which stay the same from drill to drill.
func (c Checkpoint) junitCase(class string, runSkipped bool) junitCase {
	var told strings.Builder
	screen{w: &told}.checkpoint(c)
	test := junitCase{Name: text.Plain(c.Step + "/" + c.Name), Class: class, Time: "0.000"}
	problem := &junitProblem{Message: text.Plain(c.finding()), Type: string(c.Verdict), Text: told.String()}
	switch {
	case c.Verdict == checker.Pass:
		test.Output = told.String()
	case c.Verdict != checker.NotMeasured:
		test.Failure = problem
	case c.LeftOut || runSkipped:
		test.Skipped = &junitProblem{Message: text.Plain(c.finding() + " " + c.Cause)}
	default:
		test.Error = problem
	}
	return test
}

// checkpointView gives the templates one checkpoint.
type checkpointView struct {
	Checkpoint
	Finding string
}

func checkpointViews(checkpoints []Checkpoint) []checkpointView {
	var views []checkpointView
	for _, c := range checkpoints {
		views = append(views, checkpointView{c, c.finding()})
	}
	return views
}

func (v runView) Refusals() []string     { return v.refusals() }
func (v runView) CheckpointTable() table { return checkpointTable(v.Checkpoints) }
func (v runView) NotableCheckpoints() []checkpointView {
	return checkpointViews(v.notableCheckpoints())
}
