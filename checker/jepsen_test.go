package checker

import (
	"testing"

	"github.com/ackproof/ackproof/history"
)

// These are the behaviours that Jepsen's kafka_test.clj asks of its checker, in our terms and with our own histories.
// docs/checker.md lists those that do not apply.
func TestBehavioursOfJepsensChecker(t *testing.T) {
	// log gives p0 the values 10, 11, ... at the offsets 0, 1, ...
	log := func(s *script, n int64) {
		for i := range n {
			s.acked(p0, i, 10+i)
			s.final(p0, i, 10+i)
		}
	}
	runBehaviours(t, []behaviour{
		{"two acknowledgements share an offset", func(s *script) {
			s.acked(p0, 40, 1)
			s.acked(p0, 40, 2)
		}, counts{OffsetConflict: 1}},
		{"an acknowledgement and a poll disagree on an offset", func(s *script) {
			s.acked(p0, 3, 1)
			s.unknown(p0, 2)
			s.poll(7, p0, 3, 2)
		}, counts{OffsetConflict: 1}},
		{"an unknown write's offset is no claim", func(s *script) {
			s.send(p0, 1, history.Unknown, 0)
			log(s, 1)
		}, counts{}},
		{"a refused write is read", func(s *script) {
			s.send(p0, 1, history.Refused, history.None)
			s.poll(7, p0, 0, 1)
		}, counts{AbortedRead: 1}},
		{"a refused write's offset is no claim", func(s *script) {
			s.send(p0, 1, history.Refused, 2)
			s.poll(7, p0, 9, 1)
		}, counts{AbortedRead: 1}},
		{"writes below a record that was read are lost", func(s *script) {
			s.acked(p0, 0, 1)
			s.acked(p0, 1, 2)
			s.unknown(p0, 3)
			s.final(p0, 2, 3)
		}, counts{LostWrite: 2}},
		{"an overwritten write is lost", func(s *script) {
			s.acked(p0, 0, 1)
			log(s, 2)
		}, counts{LostWrite: 1, OffsetConflict: 1}},
		{"an unknown transaction that nobody read loses nothing", func(s *script) {
			s.acked(p0, 0, 1).Txn = 0
			s.acked(p1, 0, 2).Txn = 0
			s.final(p0)
			s.final(p1)
		}, counts{}},
		{"reading a part of an unknown transaction commits the rest", func(s *script) {
			s.acked(p0, 0, 1).Txn = 0
			s.acked(p1, 0, 2).Txn = 0
			s.poll(7, p0, 0, 1)
			s.final(p1)
		}, counts{LostWrite: 1}},
		{"a consumer skips between polls", func(s *script) {
			log(s, 6)
			s.poll(7, p0, 0, 10)
			s.poll(7, p0, 2, 12)
			s.poll(7, p0, 5, 15)
		}, counts{PollSkip: 2}},
		{"a consumer skips inside a poll", func(s *script) {
			log(s, 3)
			s.poll(7, p0, 0, 10, 2, 12)
		}, counts{PollSkip: 1}},
		{"a gap in the log is no skip", func(s *script) {
			log(s, 1)
			s.acked(p0, 5, 1)
			s.final(p0, 5, 1)
			s.poll(7, p0, 0, 10, 5, 1)
		}, counts{}},
		{"another consumer's place does not matter", func(s *script) {
			log(s, 4)
			s.poll(7, p0, 3, 13)
			s.poll(8, p0, 0, 10)
		}, counts{}},
		{"a reassignment excuses one skip or rewind", func(s *script) {
			log(s, 6)
			s.poll(7, p0, 0, 10)
			s.poll(7, p0, 4, 14).afterSeek = true
			s.poll(7, p0, 1, 11, 3, 13).afterSeek = true
		}, counts{PollSkip: 1}},
		{"a reassignment of another partition excuses nothing", func(s *script) {
			log(s, 4)
			s.poll(7, p0, 1, 11)
			s.poll(7, p1).afterSeek = true
			s.poll(7, p0, 3, 13)
			s.poll(7, p1).afterSeek = true
			s.poll(7, p0, 0, 10)
		}, counts{PollSkip: 1, PollRewind: 1}},
		{"a consumer goes back between polls", func(s *script) {
			log(s, 3)
			s.poll(7, p0, 0, 10, 1, 11, 2, 12)
			s.poll(7, p0, 1, 11, 2, 12)
		}, counts{PollRewind: 1}},
		{"a consumer goes back or stands still inside a poll", func(s *script) {
			log(s, 3)
			s.poll(7, p0, 2, 12, 0, 10, 0, 10)
		}, counts{PollRewind: 2}},
		{"a pipeline reads its input again after an abort", func(s *script) {
			log(s, 2)
			s.process(0, s.poll(7, p0, 0, 10, 1, 11).Records...)
			s.txn(0, history.TxnAborted)
			s.poll(7, p0, 0, 10, 1, 11).afterSeek = true
			s.process(1, s.finals[p0]...)
			s.txn(1, history.TxnCommitted)
			s.answer(2, true)
		}, counts{}},
		{"a pipeline does not go back after an abort", func(s *script) {
			log(s, 3)
			s.process(0, s.finals[p0][:2]...)
			s.txn(0, history.TxnAborted)
			s.process(1, s.finals[p0][2:]...)
			s.txn(1, history.TxnCommitted)
			s.answer(3, true)
		}, counts{Unprocessed: 2}},
		{"a producer's later writes lie first", func(s *script) {
			s.acked(p0, 2, 1)
			s.acked(p0, 0, 2)
			s.acked(p0, 1, 3)
			s.final(p0, 0, 2, 1, 3, 2, 1)
		}, counts{Reorder: 2, RealtimeOrder: 2}},
		{"only the read shows that a transaction's writes are out of order", func(s *script) {
			first := s.acked(p0, history.None, 1)
			first.Txn, first.End = 0, first.End*9
			s.unknown(p0, 2).Txn = 0
			s.final(p0, 0, 2, 1, 1)
		}, counts{Reorder: 1}},
		{"a value is polled away from its acknowledged offset", func(s *script) {
			s.acked(p0, 0, 1)
			s.poll(7, p0, 6, 1)
		}, counts{Duplicate: 1}},
		{"conflicts do not hide duplicates", func(s *script) {
			for value := range int64(12) {
				s.acked(p0, 0, value)
				s.poll(value, p0, 1, value)
			}
		}, counts{Duplicate: 12, OffsetConflict: 2}},
		{"transactions may interleave, in another order in each partition", func(s *script) {
			for _, w := range []struct {
				p                  history.Partition
				offset, value, txn int64
			}{{p0, 0, 1, 0}, {p0, 1, 2, 1}, {p1, 0, 3, 1}, {p1, 1, 4, 0}, {p0, 2, 5, 0}} {
				s.acked(w.p, w.offset, w.value).Txn = w.txn
				s.final(w.p, w.offset, w.value)
			}
		}, counts{}},
		{"a write that nobody saw is not lost while the final read is unfinished", func(s *script) {
			log(s, 1)
			s.acked(p0, 1, 1)
			s.unended[p0] = true
		}, counts{}},
	})
}

func TestStalenessIsMeasuredAndIsNoAnomaly(t *testing.T) {
	s := newScript()
	s.kept(p0, 2)
	s.poll(7, p0, 0, 1000)
	empty := s.poll(7, p0).Start
	s.poll(7, p0, 1, 1001)
	s.kept(p0, 1)
	r := s.check(t)
	want := Staleness{Polls: 2, Worst: empty - s.sends[1].End}
	if r.Verdict != Pass || r.Staleness != want {
		t.Errorf("%s with %+v, want %+v", r.Verdict, r.Staleness, want)
	}
}

func TestWhatJepsensCheckerMisses(t *testing.T) {
	runBehaviours(t, []behaviour{
		{"a record is read once and then truncated", func(s *script) {
			s.acked(p0, 0, 1)
			s.poll(7, p0, 0, 1)
			s.final(p0)
		}, counts{LostWrite: 1, VanishedRead: 1}},
		{"two clients' writes are out of real-time order", func(s *script) {
			s.acked(p0, 1, 1).Client = 1
			s.acked(p0, 0, 2).Client = 2
			s.final(p0, 0, 2, 1, 1)
		}, counts{RealtimeOrder: 1}},
	})
}
