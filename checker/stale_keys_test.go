package checker

import (
	"strconv"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

func value(id int64) history.Key     { return history.Key{ID: id} }
func tombstone(id int64) history.Key { return history.Key{ID: id, Tombstone: true} }

func (s *script) compactTopic(p history.Partition, retention time.Duration) {
	s.run.Topics = append(s.run.Topics, history.Topic{Name: p.Topic, Config: map[string]string{
		"cleanup.policy": "compact", "delete.retention.ms": strconv.FormatInt(retention.Milliseconds(), 10),
	}})
	s.event(history.Event{Compaction: &history.Compaction{Partition: p}})
}

// keyed adds an acknowledged write of each key at the end of p's final read. The clients take turns.
func (s *script) keyed(p history.Partition, keys ...history.Key) {
	for i, key := range keys {
		s.kept(p, 1)
		send := &s.sends[len(s.sends)-1]
		send.Client = int64(i % 2)
		send.Key = key
		s.keys[send.Value] = key
	}
}

// readFinally records the bounds of a final read that starts a while after the last write, and takes some time.
func (s *script) readFinally(p history.Partition, after, takes time.Duration) {
	for _, at := range []time.Duration{s.clock + after, s.clock + after + takes} {
		s.bounds = append(s.bounds, history.Bounds{
			Partition: p, Since: at, Time: at, LastStable: s.end(p), HighWatermark: s.end(p),
		})
	}
}

func TestCompactionExcusesOnlyWhatTheKeysAllow(t *testing.T) {
	const retention, soon, late = 10 * time.Second, time.Second, time.Minute
	unknown := func(key history.Key) func(*script) {
		return func(s *script) { s.unknown(p0, 1).Key = key }
	}
	withoutOffsets := func(s *script) {
		for i := range s.sends {
			s.sends[i].Offset = history.None
		}
	}
	overlapping := func(s *script) {
		withoutOffsets(s)
		s.sends[0].End = s.sends[2].End
	}
	aborted := func(s *script) {
		s.sends[2].Txn = 1
		s.txn(1, history.TxnAborted)
	}
	// The log has the values of key 1 at offsets 0 and 2, key 2 at 1 with its tombstone at 3, and key 3 at 4.
	for _, test := range []struct {
		name         string
		removed      []int64
		after, takes time.Duration
		change       func(*script)
		want         counts
		doubt        bool
	}{
		{name: "nothing is removed", after: late},
		{name: "old values are removed", removed: []int64{0, 1}, after: soon},
		{name: "a tombstone expires", removed: []int64{0, 1, 3}, after: late},
		{name: "it expires during the read", removed: []int64{1, 3}, after: soon, takes: late},
		{name: "it goes too soon", removed: []int64{1, 3}, after: soon, want: counts{LostWrite: 1}},
		{name: "it goes too soon and alone", removed: []int64{3}, after: soon, want: counts{LostWrite: 1, StaleKey: 1}},
		{name: "a deleted key is back", removed: []int64{3}, after: late, want: counts{StaleKey: 1}},
		{name: "a slow read may see that", removed: []int64{3}, after: late, takes: retention / 2, doubt: true},
		{name: "the older value is kept", removed: []int64{2}, after: late, want: counts{LostWrite: 1, StaleKey: 1}},
		{name: "both values go", removed: []int64{0, 2}, after: late, want: counts{LostWrite: 1}},
		{name: "a key that is written once goes", removed: []int64{4}, after: late, want: counts{LostWrite: 1}},
		{"an unread value replaces nothing", []int64{4}, late, 0, unknown(value(3)), counts{LostWrite: 1}, false},
		{"an unknown tombstone may have expired", []int64{4}, late, 0, unknown(tombstone(3)), nil, false},
		{"but not yet", []int64{4}, soon, 0, unknown(tombstone(3)), counts{LostWrite: 1}, false},
		{"or it never arrived", nil, late, 0, unknown(tombstone(3)), nil, false},
		{"an aborted write replaces nothing", []int64{0, 2}, late, 0, aborted, counts{LostWrite: 1}, false},
		{"without offsets, the right ones go", []int64{0, 1, 3}, late, 0, withoutOffsets, nil, false},
		{"or a wrong one", []int64{2}, late, 0, withoutOffsets, counts{LostWrite: 1, StaleKey: 1}, false},
		{"either of two concurrent writes may win", []int64{2}, late, 0, overlapping, nil, false},
		{"but one must", []int64{0, 2}, late, 0, overlapping, counts{LostWrite: 2}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScript()
			s.compactTopic(p0, retention)
			s.keyed(p0, value(1), value(2), value(1), tombstone(2), value(3), value(4))
			if test.change != nil {
				test.change(s)
			}
			s.remove(p0, test.removed...)
			s.readFinally(p0, test.after, test.takes+time.Millisecond)
			switch {
			case test.doubt:
				s.wantResult(t, counts{}, reason.KeysNotJudged)
			case len(test.want) > 0:
				s.wantResult(t, test.want, reason.Anomaly)
			default:
				s.wantResult(t, counts{})
			}
		})
	}
}

func TestDeleteRetentionIsBlamedOnlyIfAReplicaWasAwayThatLong(t *testing.T) {
	for away, want := range map[time.Duration]string{time.Minute: "delete.retention.ms", time.Second: ""} {
		s := newScript()
		s.compactTopic(p0, 10*time.Second)
		s.keyed(p0, value(1), tombstone(1), value(2))
		s.remove(p0, 1)
		replicas := []int32{1, 2, 3}
		for _, isr := range [][]int32{replicas[1:], replicas} {
			state := history.PartitionState{Partition: p0, Leader: isr[0], Replicas: replicas, ISR: isr}
			s.event(history.Event{State: &state})
			s.clock += away
		}
		s.readFinally(p0, time.Minute, time.Millisecond)
		if cause := s.check(t).Cause; cause.Setting != want || (want == "") != (cause.Class == BrokenPromise) {
			t.Errorf("away for %s: got %+v", away, cause)
		}
	}
}
