package history

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// operations holds every kind of operation, in the order of its kind.
type operations struct {
	Sends     []Send
	Accepted  []Accepted
	Resends   []Resend
	Attempts  []FailedAttempt
	Txns      []Txn
	Polls     []Poll
	Seeks     []Seek
	Corrupt   []Corrupt
	Finals    []Final
	Ends      []FinalEnd
	Bounds    []Bounds
	Commits   []Commit
	Answers   []Committed
	Processed []Processed
	Replicas  []ReplicaLog
}

// The sample is what testdata/run-v1 and testdata/exchange-v1.jsonl hold. Neither it nor they may change.
var (
	orders = Partition{Topic: "orders", Index: 3}

	sampleRun = Run{
		Version: 1, Name: "sample", Kafka: "4.4.0", Started: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC),
		Workload: Workload{Kind: "pipeline", Acks: "all", Idempotence: true, TransactionDeadline: time.Minute},
		Topics: []Topic{
			{Name: "orders", Replicas: [][]int32{{1, 2, 3}}, Config: map[string]string{"retention.ms": "-1"}},
		},
	}
	sampleEvents = []Event{
		{Time: 1, Phase: "faults"},
		{Time: 2, Fault: &Fault{ID: 1, Kind: "kill", Nodes: []string{"broker-1"}, Start: 2}},
		{
			Time: 3, Fault: &Fault{
				ID: 1, Kind: "kill", Nodes: []string{"broker-1"}, Start: 2, End: 3, Proven: true, Healed: true,
			},
		},
	}
	sample = operations{
		Sends: []Send{
			{Partition: orders, Start: 1, End: 2, Outcome: Acked, Txn: None, Broker: 2},
			{Partition: orders, Value: 1, Start: 2, End: 300, Outcome: Acked, Offset: 1, Txn: None, Broker: 2, Late: 7},
			{
				Client: 1, Partition: orders, Value: 1 << 40, Start: -5, End: time.Hour, Offset: None, Txn: 4,
				Broker: None, Error: `timed "out"`,
			},
			{
				Client: 2, Partition: Partition{Topic: "é"}, Value: 9, Outcome: Refused, Offset: None, Broker: None,
				Error: "NOT_ENOUGH_REPLICAS",
			},
			{Partition: orders, Value: math.MaxInt64, Outcome: Acked, Offset: math.MaxInt64, Txn: None, Sentinel: true},
		},
		Attempts: []FailedAttempt{{Time: 5, Broker: 1, Error: "NOT_ENOUGH_REPLICAS"}},
		Txns:     []Txn{{ID: 4, Outcome: TxnAborted}, {Outcome: TxnCommitted}},
		Polls: []Poll{
			{Client: 7, Partition: orders, Start: 3, End: 4, Records: []Record{{0, 0}, {1, 1}}},
			{Client: 7, Partition: orders},
		},
		Seeks:     []Seek{{Client: 7, Partition: orders}},
		Corrupt:   []Corrupt{{Partition: orders, Offset: 2}},
		Finals:    []Final{{Partition: orders, Records: []Record{{math.MaxInt64, math.MaxInt64}, {0, 0}}}},
		Ends:      []FinalEnd{{Partition: orders, Count: 2}},
		Bounds:    []Bounds{{Partition: orders, Since: 8, Time: 9, LogStart: 1, LastStable: 2, HighWatermark: 3}},
		Commits:   []Commit{{Group: "g", Partition: orders, Offset: 2, Start: 5, End: 6, Outcome: Acked, Txn: 4}},
		Answers:   []Committed{{Group: "g", Partition: orders, Offset: None, Start: 7, End: 8, Final: true}},
		Processed: []Processed{{Group: "g", Partition: orders, Time: 5, Records: []Record{{1, 1}}, Txn: None}},
		Replicas:  []ReplicaLog{{Partition: orders, Node: 2, From: 1, Below: 3, Spans: []Span{{1, 2, math.MaxUint64}}}},
	}
)

func each[Op any](ops []Op, record func(Op)) {
	for _, op := range ops {
		record(op)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func create(t testing.TB, dir string) *Recorder {
	t.Helper()
	r, err := Create(dir, sampleRun)
	must(t, err)
	return r
}

// record seals a block after the sends, so that the file has more than one.
func (o operations) record(r *Recorder) {
	each(o.Sends, r.Send)
	r.record(r.seal)
	each(o.Accepted, r.Accepted)
	each(o.Resends, r.Resend)
	each(o.Attempts, r.FailedAttempt)
	each(o.Txns, r.Txn)
	each(o.Polls, r.Poll)
	each(o.Seeks, r.Seek)
	each(o.Corrupt, r.Corrupt)
	each(o.Finals, r.Final)
	each(o.Ends, r.FinalEnd)
	each(o.Bounds, r.Bounds)
	each(o.Commits, r.Commit)
	each(o.Answers, r.Committed)
	each(o.Processed, r.Processed)
	each(o.Replicas, r.ReplicaLog)
}

func recordSample(t testing.TB, dir string) {
	t.Helper()
	r := create(t, dir)
	sample.record(r)
	each(sampleEvents, r.Event)
	r.Log("broker-1", 1500*time.Millisecond, "ERROR boom\n\tat Kafka.main\n")
	must(t, r.Close())
}

func into[Op any](ops *[]Op) func(Op) { return func(op Op) { *ops = append(*ops, op) } }

func scanAll(t testing.TB, h *History) operations {
	t.Helper()
	var o operations
	must(t, h.Scan(t.Context(), Visitor{
		Send: into(&o.Sends), Accepted: into(&o.Accepted), Resend: into(&o.Resends),
		FailedAttempt: into(&o.Attempts), Txn: into(&o.Txns),
		Seek: into(&o.Seeks), Corrupt: into(&o.Corrupt), FinalEnd: into(&o.Ends), Bounds: into(&o.Bounds),
		Commit: into(&o.Commits), Committed: into(&o.Answers), ReplicaLog: into(&o.Replicas),
		Poll: func(p Poll) {
			p.Records, p.Keys = slices.Clone(p.Records), slices.Clone(p.Keys)
			o.Polls = append(o.Polls, p)
		},
		Final: func(f Final) {
			f.Records, f.Keys = slices.Clone(f.Records), slices.Clone(f.Keys)
			o.Finals = append(o.Finals, f)
		},
		Processed: func(p Processed) {
			p.Records = slices.Clone(p.Records)
			o.Processed = append(o.Processed, p)
		},
	}))
	return o
}

func open(t testing.TB, dir string) *History {
	t.Helper()
	h, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return h
}

func read(t testing.TB, text string) *History {
	t.Helper()
	h, err := Read("h.jsonl", strings.NewReader(text))
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return h
}

func export(t testing.TB, h *History) string {
	t.Helper()
	var text strings.Builder
	must(t, h.Export(&text))
	return text.String()
}

func wantEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func wantSample(t testing.TB, h *History) {
	t.Helper()
	wantEqual(t, scanAll(t, h), sample)
	wantEqual(t, h.Events, sampleEvents)
	wantEqual(t, h.Faults(), []Fault{*sampleEvents[2].Fault})
	wantEqual(t, h.Workload, sampleRun.Workload)
	wantEqual(t, h.Topics, sampleRun.Topics)
	wantEqual(t, h.Partial, false)
}
