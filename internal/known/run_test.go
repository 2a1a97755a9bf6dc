package known_test

import (
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/known"
)

// realRuns holds runs on Kafka 4.4.0 that met each defect.
const realRuns = "../../checker/explain/testdata/defects/"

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

// edit changes a real run while it is copied. A zero field changes nothing.
type edit struct {
	run func(*history.Run)
	// old is replaced by new in the logs, whose lines come later by delay.
	old, new string
	delay    time.Duration
	// noRestarts leaves out the nodes' events.
	noRestarts bool
	// more records further operations. It is given the first acknowledged write of the run.
	more func(r *history.Recorder, first history.Send)
}

// apply returns a copy that is made with --allow-known, and that expects and allows nothing.
func (e edit) apply(t *testing.T, name string) *history.History {
	t.Helper()
	h := open(t, realRuns+name)
	dir := t.TempDir()
	h.Run.Expect = nil
	h.Run.Allow = nil
	known.Allow(h.Run)
	if e.run != nil {
		e.run(h.Run)
	}
	r, err := history.Create(dir, *h.Run)
	must(t, err)
	var first history.Send
	must(t, h.Scan(t.Context(), history.Visitor{
		Txn: r.Txn, Poll: r.Poll, Seek: r.Seek, Final: r.Final, FinalEnd: r.FinalEnd, Bounds: r.Bounds,
		Send: func(s history.Send) {
			if first.Outcome != history.Acked {
				first = s
			}
			r.Send(s)
		},
	}))
	if e.more != nil {
		e.more(r, first)
	}
	for _, event := range h.Events {
		if event.Node == nil || !e.noRestarts {
			r.Event(event)
		}
	}
	for _, node := range h.Run.Nodes {
		must(t, h.ScanLog(node.Name, func(at time.Duration, line string) {
			r.Log(node.Name, at+e.delay, strings.ReplaceAll(line, e.old, e.new))
		}))
	}
	must(t, r.Close())
	return open(t, dir)
}

func judge(t *testing.T, h *history.History) known.Outcome {
	t.Helper()
	result, err := checker.Check(t.Context(), h)
	must(t, err)
	if result.Verdict != checker.Fail {
		t.Fatalf("the run is %s even before known defects are looked at", result.Verdict)
	}
	outcome, err := known.Judge(t.Context(), h, result)
	must(t, err)
	return outcome
}

func wantKnown(t *testing.T, h *history.History, defect string, verdict checker.Verdict) {
	t.Helper()
	got := judge(t, h)
	if strings.Join(got.Defects, " ") != defect || got.Result.Verdict != verdict {
		t.Errorf("got %v and %s, want %q and %s: %v",
			got.Defects, got.Result.Verdict, defect, verdict, got.Result.Reasons)
	}
	if got.Allowed != (verdict != checker.Fail) {
		t.Errorf("allowed is %t with the verdict %s", got.Allowed, verdict)
	}
}

func wantUnknown(t *testing.T, h *history.History) {
	t.Helper()
	wantKnown(t, h, "", checker.Fail)
}
