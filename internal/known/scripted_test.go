package known_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/known"
)

var (
	input  = history.Partition{Topic: "in"}
	output = history.Partition{Topic: "out"}
)

// script records a made-up run, for the forms of a defect that no saved run shows.
type script struct {
	*history.Recorder
	t    *testing.T
	dir  string
	logs map[history.Partition][]history.Record
}

func newScript(t *testing.T) *script {
	s := &script{t: t, dir: t.TempDir(), logs: map[history.Partition][]history.Record{}}
	var err error
	s.Recorder, err = history.Create(s.dir, history.Run{
		Kafka: "4.4.0", AllowKnown: true, Nodes: []history.Node{{ID: 1, Name: "broker-1", Broker: true}},
		Workload: history.Workload{Acks: "all", Idempotence: true, TransactionDeadline: time.Second},
	})
	must(t, err)
	s.Client(history.Client{ID: 1, ProducerIDs: []int64{70}})
	s.Client(history.Client{ID: 2, ProducerIDs: []int64{71}, TransactionalID: "copier"})
	return s
}

// store appends a value to a partition, and returns its offset.
func (s *script) store(p history.Partition, value int64) int64 {
	offset := int64(len(s.logs[p]))
	s.logs[p] = append(s.logs[p], history.Record{Offset: offset, Value: value})
	return offset
}

// write stores a value and acknowledges it. Its times are in seconds.
func (s *script) write(client int64, p history.Partition, value, txn int64, start, end time.Duration) {
	s.Send(history.Send{
		Client: client, Partition: p, Value: value, Txn: txn, Outcome: history.Acked, Offset: s.store(p, value),
		Start: start * time.Second, End: end * time.Second,
	})
}

func (s *script) skip(at time.Duration, partition string) {
	s.Log("broker-1", at*time.Second, fmt.Sprintf("Couldn't find leader endpoint for partitions Set(%s) while trying "+
		"to send transaction markers for copier, these partitions are likely deleted", partition))
}

// end reads every partition of the script to its end.
func (s *script) end() *history.History {
	for p, records := range s.logs {
		s.Final(history.Final{Partition: p, Records: records})
		s.FinalEnd(history.FinalEnd{Partition: p, Count: int64(len(records))})
	}
	must(s.t, s.Close())
	return open(s.t, s.dir)
}

// rejectedAfterRestart has stored the values 1 and 2, and the restarted broker then rejects the retry of the first.
func rejectedAfterRestart(t *testing.T) *script {
	s := newScript(t)
	s.Event(history.Event{Time: 5 * time.Second, Node: &history.NodeState{ID: 1, Status: history.Exited}})
	s.Event(history.Event{Time: 6 * time.Second, Node: &history.NodeState{ID: 1, Status: history.Started}})
	s.store(input, 1)
	s.store(output, 2)
	s.Log("broker-1", 9*time.Second, "Out of order sequence number for producer 70 at offset 1 in partition in-0: "+
		"0 (incoming seq. number), 0 (current end sequence number)")
	return s
}

func TestACopyThatCompactionHasRemovedIsStillAccountedFor(t *testing.T) {
	s := rejectedAfterRestart(t)
	key := history.Key{ID: 7}
	s.Send(history.Send{
		Client: 1, Partition: input, Value: 1, Txn: history.None, Outcome: history.Acked, Offset: s.store(input, 1),
		Start: 4 * time.Second, End: 10 * time.Second, Key: key,
	})
	s.Poll(history.Poll{Client: 3, Partition: input, Records: s.logs[input], Keys: []history.Key{key, key}})
	s.logs = map[history.Partition][]history.Record{input: s.logs[input][1:]}
	wantKnown(t, s.end(), known.RestartDuplicates, checker.Pass)
}

func TestANewEpochDoublesOnlyThatProducersOpenWrites(t *testing.T) {
	// Client 1 has one write open in each partition when the restarted broker rejects the one in the first.
	doubled := func(more func(*script)) *history.History {
		s := rejectedAfterRestart(t)
		more(s)
		s.write(1, input, 1, history.None, 4, 10)
		s.write(1, output, 2, history.None, 4, 10)
		return s.end()
	}
	wantKnown(t, doubled(func(*script) {}), known.RestartDuplicates, checker.Pass)
	wantUnknown(t, doubled(func(s *script) { s.store(output, 2) }))
	wantUnknown(t, doubled(func(s *script) {
		s.store(output, 3)
		s.write(3, output, 3, history.None, 4, 10)
	}))
}

func TestASkippedMarkerForOffsetsExplainsOnlyThatTransactionsInputs(t *testing.T) {
	// Each transaction copies one input, at ten times its number of seconds, and commits.
	copied := func(skipped string, inputs ...int64) *history.History {
		s := newScript(t)
		s.write(1, input, 100, history.None, 1, 2)
		s.write(1, input, 101, history.None, 3, 4)
		for i, offset := range inputs {
			txn := int64(i + 1)
			at := time.Duration(i+1) * 10
			records := s.logs[input][offset : offset+1]
			s.Processed(history.Processed{Group: "g", Partition: input, Txn: txn, Records: records})
			s.write(2, output, 200+txn, txn, at, at+1)
			s.Txn(history.Txn{ID: txn, Outcome: history.TxnCommitted})
		}
		s.skip(12, skipped)
		s.Committed(history.Committed{
			Group: "g", Partition: input, Offset: 2, Start: time.Minute, End: time.Minute, Final: true,
		})
		return s.end()
	}
	wantKnown(t, copied("__consumer_offsets-3", 0, 0, 1), known.SkippedMarker, checker.Pass)
	wantUnknown(t, copied("out-0", 0, 0, 1))
	wantUnknown(t, copied("__consumer_offsets-3", 0, 1, 1))
	wantUnknown(t, copied("__consumer_offsets-3", 0, 0, 0, 1))
}

func TestAKnownHangPassesOnlyIfTheRecordsBehindItWereJudged(t *testing.T) {
	hanging := func(lastStable int64, finalRead func(*script)) *history.History {
		s := newScript(t)
		s.write(1, input, 100, history.None, 1, 2)
		s.write(1, output, 101, history.None, 3, 4)
		s.write(2, output, 200, 1, 10, 11)
		s.Txn(history.Txn{ID: 1, Outcome: history.TxnCommitted})
		s.skip(12, "out-0")
		s.write(1, output, 102, history.None, 13, 14)
		s.Bounds(history.Bounds{Partition: output, Time: time.Minute, LastStable: lastStable, HighWatermark: 3})
		finalRead(s)
		return s.end()
	}
	whole := func(*script) {}
	// Version 1 did not read a partition that hung.
	unread := func(s *script) { delete(s.logs, output) }
	cutShort := func(s *script) {
		s.Final(history.Final{Partition: output, Records: s.logs[output][:1]})
		delete(s.logs, output)
	}
	lostBehind := func(s *script) { s.logs[output] = s.logs[output][:2] }
	wantKnown(t, hanging(1, whole), known.SkippedMarker, checker.Pass)
	wantKnown(t, hanging(1, unread), known.SkippedMarker, checker.Inconclusive)
	wantKnown(t, hanging(1, cutShort), known.SkippedMarker, checker.Inconclusive)
	wantUnknown(t, hanging(1, lostBehind))
	wantUnknown(t, hanging(0, whole))
	wantUnknown(t, hanging(0, unread))
}
