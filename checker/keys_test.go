package checker

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// keyedScript writes key 1 twice, key 2 and its tombstone, and key 3 once. An empty policy is not known.
func keyedScript(cleanupPolicy string) *script {
	s := newScript()
	if cleanupPolicy != "" {
		s.run.Topics = []history.Topic{{Name: "t", Config: map[string]string{"cleanup.policy": cleanupPolicy}}}
		s.event(history.Event{Compaction: &history.Compaction{Partition: p0}})
	}
	for i, key := range []history.Key{{ID: 1}, {ID: 2}, {ID: 1}, {ID: 2, Tombstone: true}, {ID: 3}} {
		s.kept(p0, 1)
		s.sends[i].Key = key
		s.keys[s.sends[i].Value] = key
	}
	return s
}

func (s *script) remove(p history.Partition, offsets ...int64) {
	s.finals[p] = slices.DeleteFunc(s.finals[p], func(r history.Record) bool {
		return slices.Contains(offsets, r.Offset)
	})
}

func TestKeysOnATopicThatIsNotCompactedAreJudgedInFull(t *testing.T) {
	s := keyedScript("delete")
	s.wantResult(t, counts{})
	s.remove(p0, 0, 3)
	s.wantResult(t, counts{LostWrite: 2}, reason.Anomaly)
}

func TestMissingTombstoneOfUnknownAgeGivesNoPassAndNoFalseLoss(t *testing.T) {
	for _, policy := range []string{"compact", "compact,delete", ""} {
		s := keyedScript(policy)
		s.remove(p0, 0, 1)
		s.wantResult(t, counts{})
		s.remove(p0, 3)
		s.wantResult(t, counts{}, reason.KeysNotJudged)

		s = keyedScript(policy)
		s.remove(p0, 3)
		s.wantResult(t, counts{}, reason.KeysNotJudged)
	}
}

func TestWriteWithoutAKeyMayHaveReplacedAnyOther(t *testing.T) {
	s := keyedScript("compact")
	s.kept(p0, 1)
	s.remove(p0, 2)
	s.wantResult(t, counts{}, reason.KeysNotJudged)
}

func TestCompactionOfKeysExcusesNoWriteBeyondTheLog(t *testing.T) {
	s := keyedScript("compact")
	s.acked(p0, 5, 1).Key = history.Key{ID: 1}
	s.wantResult(t, counts{LostWrite: 1, StaleKey: 1}, reason.Anomaly)
}

func TestTombstoneMayGoEvenIfKeysAreUnique(t *testing.T) {
	s := keyedScript("compact")
	s.run.Workload.UniqueKeys = true
	s.remove(p0, 3)
	s.wantResult(t, counts{}, reason.KeysNotJudged)
}

func TestConsumerMayMissOnlyWhatAnotherReplicaMayHaveCleaned(t *testing.T) {
	s := keyedScript("compact")
	s.process(history.None, s.poll(7, p0, 2, 1002, 4, 1004).Records...)
	s.answer(5, true)
	s.wantResult(t, counts{})

	s.keyed(p0, value(4), value(5))
	s.process(history.None, s.poll(7, p0, 6, 1006).Records...)
	s.answer(7, true)
	s.wantResult(t, counts{PollSkip: 1, Unprocessed: 1}, reason.Anomaly)
}

func TestRecordThatIsReadWithAnotherKeyDoesNotPass(t *testing.T) {
	for _, key := range []history.Key{{ID: 9}, {ID: 1, Tombstone: true}} {
		s := keyedScript("delete")
		s.keys[1000] = key
		s.wantResult(t, counts{}, reason.KeyChanged)
	}
}

func TestReplicasWithKeysMayDifferUnlessCompactionIsRuledOut(t *testing.T) {
	differing := func(cleanupPolicy string) *script {
		s := keyedScript(cleanupPolicy)
		s.replicas = []history.ReplicaLog{
			{Partition: p0, Node: 1, Spans: []history.Span{{Digest: 1}}},
			{Partition: p0, Node: 2},
		}
		return s
	}
	differing("").wantResult(t, counts{})
	differing("delete").wantResult(t, counts{ReplicaDivergence: 1}, reason.Anomaly)
}
