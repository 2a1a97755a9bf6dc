package explain_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
)

const ms = time.Millisecond

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *history.History {
	t.Helper()
	h, err := history.Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return h
}

func anomalies(t *testing.T, h *history.History) []explain.Story {
	t.Helper()
	result, err := checker.Check(t.Context(), h)
	must(t, err)
	stories, err := explain.Anomalies(h, result)
	must(t, err)
	if len(stories) != len(result.Anomalies) || len(stories) == 0 {
		t.Fatalf("%d stories for %d anomalies", len(stories), len(result.Anomalies))
	}
	return stories
}

// textOf joins all the text of a story.
func textOf(s explain.Story) string {
	lines := []string{s.Title, s.Detail}
	for _, step := range s.Steps {
		lines = append(lines, step.Text, step.Log)
	}
	lines = append(lines, s.Missing...)
	return strings.Join(append(lines, s.Why), "\n")
}

// wantText checks that the text has each phrase, and lacks each one that starts with "not: ".
func wantText(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		bare, negated := strings.CutPrefix(phrase, "not: ")
		if strings.Contains(text, bare) == negated {
			t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

// edit changes a saved run while it is copied. A nil field changes nothing.
type edit struct {
	run   func(*history.Run)
	topic string
	send  func(*history.Send)
	// event and log return false to drop their argument.
	event func(history.Event) bool
	log   func(line string) bool
}

func (e edit) apply(t *testing.T, from string) *history.History {
	t.Helper()
	h := open(t, from)
	dir := t.TempDir()
	old := h.Run.Topics[0].Name
	if e.topic == "" {
		e.topic = old
	}
	rename := func(p *history.Partition) {
		if p.Topic == old {
			p.Topic = e.topic
		}
	}
	h.Run.Topics[0].Name = e.topic
	if e.run != nil {
		e.run(h.Run)
	}
	r, err := history.Create(dir, *h.Run)
	must(t, err)
	must(t, h.Scan(t.Context(), history.Visitor{
		Send: func(s history.Send) {
			rename(&s.Partition)
			if e.send != nil {
				e.send(&s)
			}
			r.Send(s)
		},
		Poll:     func(p history.Poll) { rename(&p.Partition); r.Poll(p) },
		Seek:     func(s history.Seek) { rename(&s.Partition); r.Seek(s) },
		Final:    func(f history.Final) { rename(&f.Partition); r.Final(f) },
		FinalEnd: func(f history.FinalEnd) { rename(&f.Partition); r.FinalEnd(f) },
	}))
	for _, event := range h.Events {
		if event.State != nil {
			rename(&event.State.Partition)
		}
		if event.View == nil && (e.event == nil || e.event(event)) {
			r.Event(event)
		}
	}
	for _, node := range h.Run.Nodes {
		must(t, h.ScanLog(node.Name, func(at time.Duration, line string) {
			if e.log == nil || e.log(line) {
				r.Log(node.Name, at, strings.ReplaceAll(line, old, e.topic))
			}
		}))
	}
	must(t, r.Close())
	return open(t, dir)
}
