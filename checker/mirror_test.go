package checker

import (
	"strings"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// mirrorOf has six writes to p0, and a standby that holds those at the given offsets of p0, in that order.
func mirrorOf(copied ...int) *script {
	s := newScript()
	s.run.Topics = []history.Topic{
		{Name: p0.Topic, Replicas: [][]int32{{1}}},
		{
			Name: standby.Topic, Cluster: standby.Cluster, Replicas: [][]int32{{1}},
			Source: &history.Source{TopicID: history.TopicID{Topic: p0.Topic}},
		},
	}
	s.kept(p0, 6)
	s.final(standby)
	for offset, original := range copied {
		s.final(standby, int64(offset), s.finals[p0][original].Value)
	}
	return s
}

func TestAMirrorMayLackOnlyATail(t *testing.T) {
	for name, test := range map[string]struct {
		copied []int
		want   counts
	}{
		"all":                     {[]int{0, 1, 2, 3, 4, 5}, counts{}},
		"a missing tail":          {[]int{0, 1, 2}, counts{}},
		"nothing yet":             {nil, counts{}},
		"a hole":                  {[]int{0, 3, 4}, counts{MirrorGap: 2}},
		"a missing start":         {[]int{1, 2}, counts{MirrorGap: 1}},
		"a swap":                  {[]int{0, 2, 1, 3}, counts{Reorder: 1}},
		"a restart":               {[]int{0, 1, 2, 1, 2, 3}, counts{Duplicate: 2}},
		"a restart, and one hole": {[]int{0, 1, 0, 1, 3}, counts{Duplicate: 2, MirrorGap: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			var codes []reason.Code
			if len(test.want) > 0 {
				codes = append(codes, reason.Anomaly)
			}
			mirrorOf(test.copied...).wantResult(t, test.want, codes...)
		})
	}
}

func TestAWriteThatWasNotAcknowledgedIsNoGap(t *testing.T) {
	s := mirrorOf(0, 1, 3)
	s.sends[2].Outcome, s.sends[2].Offset = history.Unknown, history.None
	s.wantResult(t, counts{})
}

func TestACopyOfNothingIsAPhantom(t *testing.T) {
	s := mirrorOf(0, 1)
	s.final(standby, 2, 999)
	s.wantResult(t, counts{Phantom: 1}, reason.Anomaly)
}

func TestAGapIsNotJudgedWhereItCouldNotBeSeen(t *testing.T) {
	unread := mirrorOf(0, 3)
	unread.unended[standby] = true
	unread.wantResult(t, counts{}, reason.FinalReadIncomplete)

	expired := mirrorOf(2, 3)
	expired.bounds = append(expired.bounds, history.Bounds{Partition: standby, LogStart: 1})
	expired.wantResult(t, counts{}, reason.MirroringNotJudged)
}

func TestOnlyAMirrorThatDeliversAtLeastOnceIsAllowedDuplicates(t *testing.T) {
	s := mirrorOf(0, 1, 1)
	s.run.Allow = []string{Duplicate}
	if r := s.check(t); r.Verdict != Pass || r.Cause.Setting != "exactly.once.source.support" {
		t.Errorf("at least once: got %+v", r)
	}

	s.run.Topics[1].Source.ExactlyOnce = true
	if r := s.check(t); r.Verdict != Fail || r.Cause.Class != BrokenPromise {
		t.Errorf("exactly once: got %+v", r)
	}

	byProducer := mirrorOf(0, 1)
	byProducer.run.Allow = []string{Duplicate}
	byProducer.final(p0, 6, byProducer.finals[p0][5].Value)
	if r := byProducer.check(t); r.Verdict != Fail {
		t.Errorf("doubled on the primary: got %+v", r)
	}
}

func TestATranslatedOffsetMaySkipNothing(t *testing.T) {
	resumedAt := func(offset int64) *script {
		s := mirrorOf(0, 1, 2, 3, 4)
		const member = 7
		s.clients = append(s.clients, history.Client{ID: member, Group: "g"})
		s.poll(member, p0, 0, s.finals[p0][0].Value, 1, s.finals[p0][1].Value)
		s.answers = append(s.answers, history.Committed{
			Group: "g", Partition: standby, Offset: offset, Start: s.tick(), End: s.tick(),
		})
		return s
	}
	resumedAt(1).wantResult(t, counts{})
	resumedAt(2).wantResult(t, counts{})
	resumedAt(4).wantResult(t, counts{Unprocessed: 2}, reason.Anomaly)

	failedBack := resumedAt(3)
	failedBack.poll(7, p0, 2, failedBack.finals[p0][2].Value)
	failedBack.wantResult(t, counts{Unprocessed: 1}, reason.Anomaly)

	// Under the identity policy, the copy takes new writes too.
	beyondTheCopy := resumedAt(2)
	beyondTheCopy.finals[standby] = beyondTheCopy.finals[standby][:2]
	beyondTheCopy.kept(standby, 2)
	beyondTheCopy.answers[0].Offset = 3
	beyondTheCopy.wantResult(t, counts{Unprocessed: 1}, reason.Anomaly)

	// The offset is right, but the consumer was reset to a later one.
	reset := resumedAt(2)
	reset.poll(7, standby, 3, reset.finals[p0][3].Value)
	reset.wantResult(t, counts{Unprocessed: 1}, reason.Anomaly)
}

func TestAMirroredHistorySaysThatItsCommitsWereNotJudged(t *testing.T) {
	s := mirrorOf(0, 1)
	s.answers = append(s.answers, history.Committed{Group: "g", Partition: p0, Start: s.tick(), End: s.tick()})
	if got := s.check(t).NotChecked; !strings.Contains(strings.Join(got, " "), "lost-commit") {
		t.Errorf("got %q", got)
	}
}
