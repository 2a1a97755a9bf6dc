package checker

import (
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
)

func TestLostCommit(t *testing.T) {
	const acked, unknown, refused = history.Acked, history.Unknown, history.Refused
	// then has 3 committed with some outcome, then 8 acknowledged, and then the answer 3.
	then := func(first history.Outcome, change func(*script)) func(*script) {
		return func(s *script) {
			s.final(p0)
			s.commit(3, first)
			s.commit(8, acked)
			change(s)
			s.answer(3, false)
		}
	}
	same := func(*script) {}
	runBehaviours(t, []behaviour{
		{"an older offset comes back", then(acked, same), counts{LostCommit: 1}},
		{"a refused attempt explains nothing", then(refused, same), counts{LostCommit: 1}},
		{"an unknown attempt may land late", then(unknown, same), counts{}},
		{"overlapping commits land in either order", then(acked, func(s *script) {
			s.commits[0].End = s.commits[1].Start
		}), counts{}},
		{"a member may commit backwards", then(acked, func(s *script) { s.commit(3, acked) }), counts{}},
		{"the commit was still under way", then(acked, func(s *script) { s.commits[1].End += time.Second }), counts{}},
		{"a deposed coordinator may be stale", then(acked, func(s *script) {
			s.fault(nil, history.CutsController)
		}), counts{}},
		{"no answer may be stale after healing", then(acked, func(s *script) {
			s.fault(nil, history.CutsController)
			s.answer(3, true)
		}), counts{LostCommit: 1}},
		{"a later attempt explains nothing", then(acked, func(s *script) {
			s.answer(3, false)
			s.commit(3, unknown)
		}), counts{LostCommit: 1}},
		{"a transaction's commit shows late", then(acked, func(s *script) {
			s.commits[1].Txn = 0
			s.txn(0, history.TxnCommitted)
		}), counts{}},
		{"a transaction's commit must show in the end", then(acked, func(s *script) {
			s.commits[1].Txn = 0
			s.txn(0, history.TxnCommitted)
			s.answer(3, true)
		}), counts{LostCommit: 1}},
		{"an unknown transaction's commit need not show", then(acked, func(s *script) {
			s.commits[1].Txn = 0
			s.answer(3, true)
		}), counts{}},
		{"the group has no offset at all", then(acked, func(s *script) {
			s.answer(history.None, true)
		}), counts{LostCommit: 2}},
		{"a partial history may lack the attempt", then(acked, func(s *script) {
			s.event(history.Event{Unrecorded: "killed"})
		}), counts{}},
	})
}

func TestProcessing(t *testing.T) {
	// twice has one record processed in transactions 0 and 1, each of which writes an output.
	twice := func(first, second history.TxnOutcome, outputsRead ...int64) func(*script) {
		return func(s *script) {
			s.kept(p0, 1)
			s.final(p1)
			for txn, outcome := range []history.TxnOutcome{first, second} {
				s.process(int64(txn), s.finals[p0]...)
				s.acked(p1, int64(txn), int64(txn)).Txn = int64(txn)
				s.txn(int64(txn), outcome)
			}
			for _, txn := range outputsRead {
				s.final(p1, txn, txn)
			}
			s.answer(1, true)
		}
	}
	const committed, aborted, unknown = history.TxnCommitted, history.TxnAborted, history.TxnUnknown
	runBehaviours(t, []behaviour{
		{"in two committed transactions", twice(committed, committed, 0, 1), counts{Duplicate: 1}},
		{"in a committed one and an unknown one that was read", twice(unknown, committed, 0, 1), counts{Duplicate: 1}},
		{"in a committed one and an unknown one that was not", twice(unknown, committed, 1), counts{}},
		{"in none that committed", twice(unknown, aborted), counts{Unprocessed: 1}},
		{"in one that cannot be settled", func(s *script) {
			twice(unknown, aborted)(s)
			s.unended[p1] = true
		}, counts{}},
		{"only below a commit that is known", func(s *script) {
			s.kept(p0, 5)
			s.sends[0].Sentinel = true
			s.commit(3, history.Acked)
			s.commit(5, history.Unknown)
		}, counts{Unprocessed: 2}},
	})
}

func TestRedeliveriesAreOnlyCounted(t *testing.T) {
	s := newScript()
	s.kept(p0, 4)
	s.process(history.None, s.finals[p0]...)
	s.process(history.None, s.finals[p0][1:]...)
	s.answer(4, true)
	if r := s.check(t); r.Verdict != Pass || r.Redeliveries != 3 {
		t.Errorf("%s with %d redeliveries: %q", r.Verdict, r.Redeliveries, r.Reasons)
	}
}
