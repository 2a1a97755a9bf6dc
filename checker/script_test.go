package checker

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

var (
	p0 = history.Partition{Topic: "t"}
	p1 = history.Partition{Topic: "t", Index: 1}
)

type counts = map[string]int64

// script is a history that a test can still change.
type script struct {
	run      history.Run
	sends    []history.Send
	accepted []history.Accepted
	resends  []history.Resend
	txns     []history.Txn
	reads    []read
	finals   map[history.Partition][]history.Record
	// unended holds the partitions whose final read has no end.
	unended   map[history.Partition]bool
	corrupt   []history.Corrupt
	bounds    []history.Bounds
	commits   []history.Commit
	answers   []history.Committed
	processed []history.Processed
	replicas  []history.ReplicaLog
	clients   []history.Client
	// keys holds, by value, the keys that the polls and final reads report.
	keys   map[int64]history.Key
	events []history.Event

	clock time.Duration
}

// read is a poll, after a seek if afterSeek is set.
type read struct {
	history.Poll
	afterSeek bool
}

func newScript() *script {
	return &script{
		run:    history.Run{Workload: history.Workload{Kind: "append", Acks: "all", Idempotence: true}},
		finals: map[history.Partition][]history.Record{}, unended: map[history.Partition]bool{},
		keys: map[int64]history.Key{},
	}
}

func (s *script) tick() time.Duration {
	s.clock += time.Millisecond
	return s.clock
}

// send adds a write that starts after everything so far. The pointer is good until the next send.
func (s *script) send(p history.Partition, value int64, outcome history.Outcome, offset int64) *history.Send {
	s.sends = append(s.sends, history.Send{
		Partition: p, Value: value, Start: s.tick(), End: s.tick(), Outcome: outcome, Offset: offset, Txn: history.None,
		Broker: 1,
	})
	return &s.sends[len(s.sends)-1]
}

func (s *script) acked(p history.Partition, offset, value int64) *history.Send {
	return s.send(p, value, history.Acked, offset)
}

func (s *script) unknown(p history.Partition, value int64) *history.Send {
	return s.send(p, value, history.Unknown, history.None)
}

// kept adds n acknowledged writes at the end of p's final read.
func (s *script) kept(p history.Partition, n int) {
	for range n {
		offset, value := s.end(p), int64(1000+len(s.sends))
		s.acked(p, offset, value)
		s.final(p, offset, value)
	}
}

func (s *script) end(p history.Partition) int64 {
	if records := s.finals[p]; len(records) > 0 {
		return records[len(records)-1].Offset + 1
	}
	return 0
}

func records(pairs ...int64) []history.Record {
	var records []history.Record
	for pair := range slices.Chunk(pairs, 2) {
		records = append(records, history.Record{Offset: pair[0], Value: pair[1]})
	}
	return records
}

// final takes offsets and values in turn, as poll does.
func (s *script) final(p history.Partition, pairs ...int64) {
	s.finals[p] = append(s.finals[p], records(pairs...)...)
}

func (s *script) poll(client int64, p history.Partition, pairs ...int64) *read {
	s.reads = append(s.reads, read{
		Poll: history.Poll{Client: client, Partition: p, Start: s.tick(), End: s.tick(), Records: records(pairs...)},
	})
	return &s.reads[len(s.reads)-1]
}

func (s *script) txn(id int64, outcome history.TxnOutcome) {
	s.txns = append(s.txns, history.Txn{ID: id, Outcome: outcome})
}

func (s *script) commit(offset int64, outcome history.Outcome) {
	s.commits = append(s.commits, history.Commit{
		Group: "g", Partition: p0, Offset: offset, Start: s.tick(), End: s.tick(), Outcome: outcome, Txn: history.None,
	})
}

func (s *script) answer(offset int64, final bool) {
	s.answers = append(s.answers, history.Committed{
		Group: "g", Partition: p0, Offset: offset, Start: s.tick(), End: s.tick(), Final: final,
	})
}

func (s *script) process(txn int64, done ...history.Record) {
	s.processed = append(s.processed, history.Processed{
		Group: "g", Partition: p0, Time: s.tick(), Records: done, Txn: txn,
	})
}

func (s *script) event(e history.Event) {
	e.Time = s.tick()
	s.events = append(s.events, e)
}

// fault starts a fault that is proven, and heals long after the script's end.
func (s *script) fault(nodes []string, effects ...history.Effect) *history.Fault {
	f := &history.Fault{
		ID: len(s.events), Kind: "test", Nodes: nodes, Effects: effects, Start: s.tick(), End: time.Hour, Proven: true,
		Healed: true,
	}
	s.event(history.Event{Fault: f})
	return f
}

func (s *script) keysOf(records []history.Record) []history.Key {
	keys := make([]history.Key, len(records))
	for i, r := range records {
		keys[i] = s.keys[r.Value]
	}
	return keys
}

func each[Op any](ops []Op, record func(Op)) {
	for _, op := range ops {
		record(op)
	}
}

func (s *script) save(t testing.TB, dir string) *history.History {
	t.Helper()
	r, err := history.Create(dir, s.run)
	if err != nil {
		t.Fatal(err)
	}
	each(s.sends, r.Send)
	each(s.accepted, r.Accepted)
	each(s.resends, r.Resend)
	each(s.txns, r.Txn)
	for _, read := range s.reads {
		if read.afterSeek {
			r.Seek(history.Seek{Client: read.Client, Partition: read.Partition})
		}
		read.Keys = s.keysOf(read.Records)
		r.Poll(read.Poll)
	}
	for p, records := range s.finals {
		r.Final(history.Final{Partition: p, Records: records, Keys: s.keysOf(records)})
		if !s.unended[p] {
			r.FinalEnd(history.FinalEnd{Partition: p, Count: int64(len(records))})
		}
	}
	each(s.corrupt, r.Corrupt)
	each(s.bounds, r.Bounds)
	each(s.commits, r.Commit)
	each(s.answers, r.Committed)
	each(s.processed, r.Processed)
	each(s.replicas, r.ReplicaLog)
	each(s.events, r.Event)
	each(s.clients, r.Client)
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	h, err := history.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func (s *script) check(t testing.TB) Result {
	t.Helper()
	return checkAndClose(t, s.save(t, t.TempDir()))
}

func (s *script) export(t testing.TB) string {
	t.Helper()
	h := s.save(t, t.TempDir())
	defer closeHistory(t, h)
	var text strings.Builder
	if err := h.Export(&text); err != nil {
		t.Fatal(err)
	}
	return text.String()
}

func closeHistory(t testing.TB, h *history.History) {
	t.Helper()
	if err := h.Close(); err != nil {
		t.Error(err)
	}
}

func checkAndClose(t testing.TB, h *history.History) Result {
	t.Helper()
	defer closeHistory(t, h)
	result, err := Check(t.Context(), h)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func checkText(t testing.TB, text string) Result {
	t.Helper()
	h, err := history.Read("test.jsonl", strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return checkAndClose(t, h)
}

func countsOf(r Result) counts {
	found := counts{}
	for _, a := range r.Anomalies {
		found[a.Kind] = a.Count
	}
	return found
}

func wantCounts(t testing.TB, r Result, want counts) {
	t.Helper()
	if got := countsOf(r); !maps.Equal(got, want) {
		t.Errorf("found %v, want %v", got, want)
	}
}

func wantMention(t testing.TB, sentences []string, words string) {
	t.Helper()
	if !strings.Contains(strings.Join(sentences, "\n"), words) {
		t.Errorf("%q does not mention %q", sentences, words)
	}
}

// behaviour is a small history and exactly what must be found in it.
type behaviour struct {
	name  string
	write func(*script)
	want  counts
}

// wantResult checks the script both as a run and as an export. With no code, it must pass.
func (s *script) wantResult(t *testing.T, want counts, codes ...reason.Code) {
	t.Helper()
	for _, r := range []Result{s.check(t), checkText(t, s.export(t))} {
		wantCounts(t, r, want)
		var got []reason.Code
		for _, why := range r.Why {
			got = append(got, why.Code)
		}
		if !slices.Equal(slices.Compact(got), codes) {
			t.Errorf("the reasons are %+v, want the codes %v", r.Why, codes)
		}
	}
}

func runBehaviours(t *testing.T, behaviours []behaviour) {
	for _, b := range behaviours {
		t.Run(b.name, func(t *testing.T) {
			s := newScript()
			b.write(s)
			r := s.check(t)
			wantCounts(t, r, b.want)
			if strings.Contains(strings.Join(r.Reasons, ""), "disagree") {
				t.Error(r.Reasons)
			}
			wantCounts(t, checkText(t, s.export(t)), b.want)
		})
	}
}
