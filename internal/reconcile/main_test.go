package reconcile

import (
	"hash/crc32"
	"maps"
	"slices"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/reason"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var (
	p0, p1 = history.Partition{Topic: "t"}, history.Partition{Topic: "t", Index: 1}
	out    = history.Partition{Topic: "out"}
	plain  = capture.Producer{ID: history.None}
)

const feeder = 99

type counts = map[string]int64

// fate is what became of an attempt.
type fate int

const (
	acked fate = iota
	ackedAndLost
	storedUnanswered
	neverArrived
	refused
	// ackedAndHidden is a record of a transaction that did not commit.
	ackedAndHidden
)

// script holds observations, and the log that the final read will find. An empty record is a gap.
type script struct {
	application history.Application
	seen        []capture.Observation
	log         map[history.Partition][]string
	committed   int64
	clock       time.Duration
	// The next attempts have these.
	connection      int64
	partition       history.Partition
	producer        capture.Producer
	sequence        int32
	transactionalID string
}

func newScript() *script {
	s := &script{log: map[history.Partition][]string{}, connection: 1, partition: p0, producer: plain}
	for id := range int64(feeder) {
		connection := capture.Connection{ID: id + 1, ClientID: "same", Harness: id+1 == feeder}
		s.see(capture.Observation{Connection: &connection})
	}
	return s
}

func (s *script) see(o capture.Observation) { s.seen = append(s.seen, o) }

func (s *script) tick() time.Duration {
	s.clock += time.Millisecond
	return s.clock
}

func (s *script) attempt(outcome history.Outcome) capture.Attempt {
	return capture.Attempt{Connection: s.connection, Start: s.tick(), End: s.tick(), Outcome: outcome}
}

func digest(record string) uint64 { return uint64(crc32.ChecksumIEEE([]byte(record))) }

func (s *script) send(f fate, records ...string) *capture.Produce {
	if s.transactionalID != "" {
		s.txn(capture.TxnExtend, history.Unknown)
	}
	p := &capture.Produce{
		Attempt: s.attempt(history.Unknown), Partition: s.partition, Acks: "all", Offset: history.None,
		Producer: s.producer, Sequence: s.sequence, TransactionalID: s.transactionalID,
	}
	for _, record := range records {
		p.Digests = append(p.Digests, digest(record))
	}
	if s.application.ID != "" || s.connection == feeder {
		p.IDs = records
	}
	if f == acked || f == ackedAndLost || f == ackedAndHidden {
		p.Outcome, p.Offset = history.Acked, int64(len(s.log[s.partition]))
	}
	switch f {
	case refused:
		p.Outcome = history.Refused
	case acked, storedUnanswered:
		s.log[s.partition] = append(s.log[s.partition], records...)
	case ackedAndLost, ackedAndHidden:
		s.log[s.partition] = append(s.log[s.partition], make([]string, len(records))...)
	default:
	}
	s.see(capture.Observation{Produce: p})
	return p
}

func (s *script) txn(action capture.TxnAction, outcome history.Outcome) {
	request := capture.TxnRequest{Attempt: s.attempt(outcome), Action: action, Producer: s.producer}
	s.see(capture.Observation{Txn: &request})
}

func (s *script) accept(ids ...string) {
	s.application.ID, s.application.ReportsAccepted = "value", true
	for _, id := range ids {
		s.see(capture.Observation{Accepted: &capture.Line{ID: id, Time: s.tick()}})
	}
}

// feed writes records for the application, which commits past them all.
func (s *script) feed(ids ...string) {
	s.application.Fed, s.application.ReportsProcessed = true, true
	s.connection = feeder
	s.send(acked, ids...)
	s.connection, s.committed = 1, int64(len(ids))
	s.see(capture.Observation{Commit: &capture.Commit{
		Attempt: s.attempt(history.Acked), Group: "g", Partition: p0, Offset: s.committed, Producer: plain,
	}})
}

func (s *script) process(ids ...string) {
	for _, id := range ids {
		s.see(capture.Observation{Processed: &capture.Line{ID: id, Time: s.tick()}})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *script) check(t *testing.T) checker.Result {
	t.Helper()
	var lastClient int64
	run := must(Load(Config{
		Application: s.application, InputTopic: "t", AcceptedUntil: s.tick(), Now: s.tick,
		FedID:        func(name string) (string, bool) { return name, true },
		NextClientID: func() int64 { lastClient++; return lastClient },
	}, func(visit func(capture.Observation)) error {
		for _, o := range s.seen {
			visit(o)
		}
		return nil
	}))
	dir := t.TempDir()
	recorder := must(history.Create(dir, history.Run{}))
	for p, log := range s.log {
		final := history.Final{Partition: p}
		for i, record := range log {
			if offset := int64(i); record != "" {
				value := run.FinalValue(p, offset, digest(record))
				final.Records = append(final.Records, history.Record{Offset: offset, Value: value})
			}
		}
		recorder.Final(final)
		recorder.FinalEnd(history.FinalEnd{Partition: p, Count: int64(len(final.Records))})
	}
	for _, group := range run.Groups() {
		recorder.Committed(history.Committed{
			Group: group, Partition: p0, Offset: s.committed, Start: s.tick(), End: s.tick(), Final: true,
		})
	}
	workload := history.Workload{Kind: "application"}
	must(0, run.Save(recorder, true, &workload))
	must(0, recorder.Close())
	h := must(history.Open(dir))
	defer func() { must(0, h.Close()) }()
	h.Workload, h.Run.Workload = workload, workload
	return must(checker.Check(t.Context(), h))
}

// want checks the anomalies and the doubts. With neither, the run must pass.
func (s *script) want(t *testing.T, want counts, doubts ...reason.Code) {
	t.Helper()
	result, got := s.check(t), counts{}
	for _, a := range result.Anomalies {
		got[a.Kind] = a.Count
	}
	lacks := func(code reason.Code) bool { return !reason.Has(result.Why, code) }
	passes := len(want)+len(doubts) == 0
	if !maps.Equal(got, want) || slices.ContainsFunc(doubts, lacks) || passes != (result.Verdict == checker.Pass) {
		t.Errorf("found %v with %+v, want %v and %v", got, result.Why, want, doubts)
	}
}
