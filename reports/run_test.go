package reports_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

const (
	ms = time.Millisecond
	// realRuns holds three controls that ran on Kafka 4.4.0.
	realRuns = "../checker/explain/testdata"
)

var (
	orders   = history.Partition{Topic: "orders"}
	midnight = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
)

// script is a made-up run. A write starts every 10 ms and takes 5 ms, from 1 s to 9 s. The leader is killed
// at 3 s and replaced at 5 s, where acknowledgements resume. It restarts at 6 s, and is in sync at 7.5 s.
type script struct {
	history.Run
	// lose is how many of the last writes before the kill are lost.
	lose int
	// unproven leaves the fault without proof, and unread leaves the final read without an end.
	unproven, unread bool
	faultText        string
	more             func(*history.Recorder)
}

func named(name string) script {
	s := script{faultText: "kill broker-1", Run: history.Run{
		Name: name, Tool: "1.0.0", Kafka: "4.4.0", Runtime: "docker", Started: midnight,
		Cleanup:  history.CleanupVerified,
		Replay:   []string{"ackproof", "run", "scenario.yaml"},
		Workload: history.Workload{Kind: "append", Client: "franz-go", Acks: "all", Idempotence: true},
		Topics: []history.Topic{
			{Name: "orders", Replicas: [][]int32{{1, 2, 3}}, Config: map[string]string{"min.insync.replicas": "2"}},
		},
	}}
	for id := range int32(3) {
		s.Nodes = append(s.Nodes, history.Node{ID: id + 1, Name: fmt.Sprint("broker-", id+1), Broker: true})
	}
	return s
}

func (s script) with(change func(*script)) script {
	change(&s)
	return s
}

func losing(s *script)   { s.lose, s.Workload.Acks = 20, "1" }
func control(s *script)  { losing(s); s.Expect = []string{"lost-write"} }
func unproven(s *script) { s.unproven = true }
func skipped(s *script)  { s.Skipped, s.Cleanup = "it needs loop devices", "" }

func state(at time.Duration, leader, epoch int32, isr ...int32) history.Event {
	return history.Event{
		Time: at, State: &history.PartitionState{
			Partition: orders, Leader: leader, Epoch: epoch, Replicas: []int32{1, 2, 3}, ISR: isr,
		},
	}
}

func (s script) save(t testing.TB, dir string) string {
	t.Helper()
	r, err := history.Create(dir, s.Run)
	must(t, err)
	for _, e := range []history.Event{
		state(500*ms, 1, 0, 1, 2, 3),
		{Time: 900 * ms, Phase: "warm-up"},
		{Time: 3000 * ms, Node: &history.NodeState{ID: 1, Status: history.Exited}},
		state(5000*ms, 2, 1, 2, 3),
		{Time: 6000 * ms, Fault: &history.Fault{
			ID: 1, Kind: "kill", Nodes: []string{"broker-1"}, Summary: s.faultText,
			Effects: []history.Effect{history.StopsProcess},
			Start:   3000 * ms, End: 6000 * ms, Proven: !s.unproven, Proof: s.faultText, Healed: true,
		}},
		{Time: 6000 * ms, Node: &history.NodeState{ID: 1, Status: history.Started}},
		state(7500*ms, 2, 1, 1, 2, 3),
		{Time: 10000 * ms, Phase: "done"},
	} {
		r.Event(e)
	}
	s.write(r)
	if s.more != nil {
		s.more(r)
	}
	must(t, r.Close())
	must(t, os.WriteFile(filepath.Join(dir, "scenario.yaml"), []byte(s.Description), 0o600))
	return dir
}

func (s script) write(r *history.Recorder) {
	var kept []history.Record
	for i := range int64(800) {
		start := 1000*ms + time.Duration(i)*10*ms
		send := history.Send{
			Partition: orders, Value: i, Start: start, End: start + 5*ms, Outcome: history.Acked, Offset: i,
			Txn: history.None, Broker: 1,
		}
		if start >= 3000*ms {
			send.Broker, send.End = 2, max(send.End, 5000*ms)
		}
		if s.Workload.Acks == "0" {
			send.Outcome, send.Offset, send.Broker = history.Unknown, history.None, history.None
		}
		r.Send(send)
		if i >= 200 || i < 200-int64(s.lose) {
			kept = append(kept, history.Record{Offset: i, Value: i})
		}
	}
	r.Final(history.Final{Partition: orders, Records: kept})
	if !s.unread {
		r.FinalEnd(history.FinalEnd{Partition: orders, Count: int64(len(kept))})
	}
}

// saveAll returns an output directory with the runs in it.
func saveAll(t testing.TB, scripts ...script) string {
	t.Helper()
	out := t.TempDir()
	for i, s := range scripts {
		s.save(t, filepath.Join(out, fmt.Sprint("run-", i)))
	}
	return out
}

func load(t testing.TB, paths ...string) []reports.Entry {
	t.Helper()
	entries, err := reports.Load(t.Context(), paths...)
	must(t, err)
	return entries
}

func merged(t testing.TB, scripts ...script) reports.Result {
	t.Helper()
	return reports.Merge(load(t, saveAll(t, scripts...)))
}

// saved returns the path of one of a result's reports.
func saved(t testing.TB, result reports.Result, file string) string {
	t.Helper()
	dir := t.TempDir()
	must(t, reports.Save(dir, result))
	return filepath.Join(dir, file)
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func printed(result reports.Result) string {
	var screen strings.Builder
	result.Print(&screen, false)
	return screen.String()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantText checks that text has each phrase, however it is wrapped and aligned.
// A phrase that starts with "not: " must be absent.
func wantText(t testing.TB, text string, phrases ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if wanted, negated := strings.CutPrefix(phrase, "not: "); strings.Contains(flat, wanted) == negated {
			t.Errorf("want %q in:\n%.6000s", phrase, text)
		}
	}
}
