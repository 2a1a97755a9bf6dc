package checker

import (
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
)

func TestCorruptRecordIsReportedOnce(t *testing.T) {
	corruptAt := func(s *script, offset int64) {
		s.corrupt = append(s.corrupt, history.Corrupt{Partition: p0, Offset: offset})
	}
	runBehaviours(t, []behaviour{
		{"it is not lost, vanished or torn too", func(s *script) {
			s.acked(p0, 0, 1).Txn = 0
			s.acked(p0, 1, 2).Txn = 0
			s.poll(7, p0, 0, 1, 1, 2)
			s.final(p0, 0, 1)
			corruptAt(s, 1)
			corruptAt(s, 1)
		}, counts{Corrupt: 1}},
		{"it stands for one write without an offset", func(s *script) {
			s.acked(p0, history.None, 1)
			s.acked(p0, history.None, 2)
			s.final(p0)
			corruptAt(s, 0)
		}, counts{Corrupt: 1, LostWrite: 1}},
		{"the consumer that met it did not skip or pass it", func(s *script) {
			s.kept(p0, 3)
			s.process(history.None, s.poll(7, p0, 0, 1000, 2, 1002).Records...)
			s.answer(3, true)
			corruptAt(s, 1)
		}, counts{Corrupt: 1}},
		{"it does not hide an overwritten write", func(s *script) {
			s.acked(p0, 0, 1)
			s.kept(p0, 1)
			corruptAt(s, 0)
		}, counts{Corrupt: 1, LostWrite: 1, OffsetConflict: 1}},
	})
}

func TestRetentionAndCompactionExcuseOnlyWhatTheyExplain(t *testing.T) {
	// Offsets 0 and 1 are below the log start, 3 is missing above it, and 5 is missing from the end.
	// All are a minute old.
	holes := func(config map[string]string) func(*script) {
		return func(s *script) {
			s.run.Topics = []history.Topic{{Name: "t", Config: config}}
			s.run.Workload.RecordBytes = 100
			for offset := range int64(6) {
				s.acked(p0, offset, offset)
			}
			s.final(p0, 2, 2, 4, 4)
			s.bounds = []history.Bounds{
				{Partition: p0, Time: time.Minute, LogStart: 2, LastStable: 5, HighWatermark: 5},
			}
		}
	}
	type config = map[string]string
	runBehaviours(t, []behaviour{
		{"settings not known", holes(nil), counts{LostWrite: 4}},
		{"a week", holes(config{"cleanup.policy": "delete", "retention.ms": "604800000", "retention.bytes": "-1"}),
			counts{LostWrite: 4}},
		{"for ever", holes(config{"cleanup.policy": "delete", "retention.ms": "-1"}), counts{LostWrite: 4}},
		{"a second", holes(config{"cleanup.policy": "delete", "retention.ms": "1000"}), counts{LostWrite: 2}},
		{"a size that the log cannot have reached", holes(config{"retention.bytes": "1000000"}), counts{LostWrite: 4}},
		{"a small size", holes(config{"retention.bytes": "300"}), counts{LostWrite: 2}},
		{"compaction", holes(config{"cleanup.policy": "compact"}), counts{LostWrite: 1}},
		{"compaction with no key to replace", func(s *script) {
			holes(config{"cleanup.policy": "compact"})(s)
			s.run.Workload.UniqueKeys = true
		}, counts{LostWrite: 4}},
		{"compaction that must wait, and ignores retention",
			holes(config{
				"cleanup.policy": "compact", "min.compaction.lag.ms": "3600000", "retention.ms": "1",
			}), counts{LostWrite: 4}},
	})

	s := newScript()
	holes(config{"retention.ms": "1000"})(s)
	s.final(p0, 3, 3, 5, 5)
	r := s.check(t)
	if r.Verdict != Pass || r.Linearizability.Verdict != Linearizable || r.Writes.Excused != 2 {
		t.Errorf("%s, %s: %q", r.Verdict, r.Linearizability.Verdict, r.Reasons)
	}
	wantMention(t, r.NotChecked, "Loss of 2 writes in t-0: retention")

	s = newScript()
	s.run.Topics = []history.Topic{{Name: "t", Config: config{"retention.ms": "1000"}}}
	s.acked(p0, 0, 0)
	s.final(p0)
	s.bounds = []history.Bounds{{Partition: p0, Time: time.Minute, LogStart: 1, LastStable: 1, HighWatermark: 1}}
	wantMention(t, s.check(t).Reasons, "allowed to drop every acknowledged write")
}

func TestUnusualHistoriesThatAreLegal(t *testing.T) {
	runBehaviours(t, []behaviour{
		{"offsets made up with acks=0 are ignored", func(s *script) {
			s.run.Workload.Acks = "0"
			s.acked(p0, 0, 1)
			s.acked(p0, 0, 2)
			s.final(p0, 0, 2)
		}, counts{}},
		{"a retried write is a duplicate and nothing else", func(s *script) {
			s.acked(p0, 2, 1).End += time.Second
			s.acked(p0, 1, 2)
			s.final(p0, 0, 1, 1, 2, 2, 1)
		}, counts{Duplicate: 1}},
		{"an unknown write may land after later ones", func(s *script) {
			s.unknown(p0, 1)
			s.acked(p0, 0, 2)
			s.final(p0, 0, 2, 1, 1)
		}, counts{}},
		{"equal times order nothing", func(s *script) {
			s.acked(p0, 1, 1)
			s.acked(p0, 0, 2)
			s.sends[0].End, s.sends[1].Start = s.sends[0].Start, s.sends[0].Start
			s.final(p0, 0, 2, 1, 1)
		}, counts{}},
		{"a value in another partition is a phantom there and lost here", func(s *script) {
			s.acked(p0, 0, 1)
			s.final(p0)
			s.final(p1, 4, 1)
		}, counts{Phantom: 1, LostWrite: 1}},
		{"replicas of a compacted topic may differ", func(s *script) {
			s.run.Topics = []history.Topic{{Name: "t", Config: map[string]string{"cleanup.policy": "compact,delete"}}}
			s.replicas = []history.ReplicaLog{
				{Partition: p0, Node: 1, Spans: []history.Span{{Digest: 1}}}, {Partition: p0, Node: 2},
			}
		}, counts{}},
	})
}
