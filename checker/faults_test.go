package checker

import (
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

func TestFaultNeedsWritesAroundIt(t *testing.T) {
	briefFault := func(s *script, effects ...history.Effect) {
		f := s.fault(nil, effects...)
		s.clock += 3 * time.Second
		f.End = s.tick()
	}
	expireAll := func(s *script) {
		s.run.Topics = []history.Topic{{Name: "t", Config: map[string]string{"retention.ms": "1"}}}
		s.bounds = []history.Bounds{
			{Partition: p0, Time: time.Hour, LogStart: s.end(p0), LastStable: 99, HighWatermark: 99},
		}
		s.kept(p0, 1)
		s.finals[p0] = s.finals[p0][minWrites:]
	}
	series := func(s *script) {
		for range 4 {
			briefFault(s)
			s.clock += 12 * time.Second
		}
	}
	for _, test := range []struct {
		name string
		// between runs between two batches of writes.
		between func(*script)
		counts  bool
	}{
		{"the client is busy", func(s *script) { briefFault(s) }, true},
		{"the client wrote until the fault", func(s *script) {
			briefFault(s)
			s.clock += time.Minute
		}, true},
		{"the client is idle", func(s *script) {
			s.clock += time.Minute
			briefFault(s)
		}, false},
		{"the client is blocked", func(s *script) {
			s.unknown(p0, 1).End += 2 * time.Minute
			s.clock += time.Minute
			briefFault(s)
		}, true},
		{"the client falls idle in a series of faults", series, false},
		{"a transaction waits through a series of faults", func(s *script) {
			s.txn(0, history.TxnCommitted)
			series(s)
		}, true},
		{"transactions stopped long after the last fault", func(s *script) {
			s.txn(0, history.TxnCommitted)
			briefFault(s)
			s.clock += time.Minute
			briefFault(s)
		}, false},
		{"retention took all that came before", func(s *script) {
			expireAll(s)
			briefFault(s)
		}, false},
		{"retention does not matter to a fault of a group", func(s *script) {
			expireAll(s)
			briefFault(s, history.RebalancesGroup)
		}, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScript()
			s.kept(p0, minWrites)
			test.between(s)
			s.kept(p0, minWrites)
			r := s.check(t)
			if (r.Verdict == Pass) != test.counts || reason.Has(r.Why, reason.FaultWithoutLoad) == test.counts {
				t.Errorf("%s: %q", r.Verdict, r.Reasons)
			}
		})
	}
}
