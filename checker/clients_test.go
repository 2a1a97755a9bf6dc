package checker

import (
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

func TestConsumerThatReadsUncommittedRecords(t *testing.T) {
	// The consumer receives the records of an aborted transaction and of two unknown ones, of which one committed.
	withIsolation := func(isolation history.Isolation) *script {
		s := newScript()
		s.clients = []history.Client{{ID: 7, Isolation: isolation}}
		for txn := range int64(3) {
			s.acked(p0, txn, txn).Txn = txn
		}
		s.txn(0, history.TxnAborted)
		s.final(p0, 2, 2)
		s.kept(p0, 3)
		s.poll(7, p0, 0, 0, 1, 1, 2, 2, 3, 1003)
		return s
	}
	withIsolation(history.ReadCommitted).wantResult(t,
		counts{AbortedRead: 1, LostWrite: 1, VanishedRead: 2}, reason.Anomaly)

	s := withIsolation(history.ReadUncommitted)
	s.wantResult(t, counts{})
	s.poll(7, p0, 5, 1005)
	s.wantResult(t, counts{PollSkip: 1}, reason.Anomaly)
}

func TestClientsOwnAcksOutranksTheWorkloads(t *testing.T) {
	s := newScript()
	s.kept(p0, 2)
	s.acked(p0, 2, 1).Client = 4
	s.clients = []history.Client{{ID: 4, Acks: "0"}}
	s.wantResult(t, counts{})

	s.run.Workload.Acks = "0"
	s.clients[0].Acks = "all"
	s.wantResult(t, counts{LostWrite: 1}, reason.Anomaly)
}

func TestKafkaIsNotBlamedForAClientWithOtherSettings(t *testing.T) {
	for _, test := range []struct {
		name   string
		client history.Client
		want   CauseClass
	}{
		{"the same settings", history.Client{Acks: "all", Idempotence: true, Commit: "manual"}, BrokenPromise},
		{"only its software is known", history.Client{Software: "sarama"}, BrokenPromise},
		{"it wrote nothing", history.Client{ID: 9, Acks: "1"}, BrokenPromise},
		{"weaker acks", history.Client{Acks: "1"}, SettingsUnknown},
		{"no idempotence", history.Client{Acks: "all"}, SettingsUnknown},
		{"automatic commits", history.Client{ID: 7, Commit: "auto"}, SettingsUnknown},
	} {
		s := safeScript()
		s.clients = []history.Client{test.client}
		s.acked(p0, 1, 1)
		if cause := s.check(t).Cause; cause.Class != test.want {
			t.Errorf("%s: got %+v, want %s", test.name, cause, test.want)
		}
	}
}

func TestShareGroupGivesNoPassAndNoFalseAnomaly(t *testing.T) {
	s := newScript()
	s.clients = []history.Client{{ID: 7, ShareGroup: "workers"}}
	s.kept(p0, 3)
	s.acked(p0, 3, 1).Txn = 0
	s.txn(0, history.TxnAborted)
	s.poll(7, p0, 0, 1000, 2, 1002, 3, 1)
	s.poll(7, p0, 0, 1000)
	s.wantResult(t, counts{}, reason.ShareGroupNotJudged)

	s.clients[0].Isolation = history.ReadCommitted
	s.wantResult(t, counts{AbortedRead: 1, VanishedRead: 1}, reason.Anomaly, reason.ShareGroupNotJudged)
}
