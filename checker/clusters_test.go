package checker

import (
	"slices"
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

var standby = history.Partition{Cluster: "standby", Topic: "t"}

// mirroredScript has five writes to p0, and their copies at other offsets of the standby.
func mirroredScript() *script {
	s := newScript()
	s.kept(p0, 5)
	for _, r := range s.finals[p0] {
		s.final(standby, r.Offset+10, r.Value)
	}
	return s
}

func TestTopicsOfOneNameInTwoClustersAreTwoLogs(t *testing.T) {
	s := newScript()
	s.kept(p0, 3)
	s.kept(standby, 3)
	s.wantResult(t, counts{}, reason.MirroringNotJudged)

	s.acked(standby, 3, 1)
	s.wantResult(t, counts{LostWrite: 1}, reason.Anomaly, reason.MirroringNotJudged)
	r := s.check(t)
	if r.Anomalies[0].Evidence[0].Partition != standby || r.Cause.Class != SettingsUnknown {
		t.Errorf("got %+v", r.Anomalies[0])
	}
}

func TestOneNamedClusterIsJudgedInFull(t *testing.T) {
	s := newScript()
	s.kept(standby, 3)
	s.wantResult(t, counts{})
}

func TestEachClusterHasItsOwnTopicSettings(t *testing.T) {
	s := newScript()
	s.run.Topics = []history.Topic{
		{Name: "t", Config: map[string]string{"cleanup.policy": "delete"}},
		{Name: "t", Cluster: "standby", Config: map[string]string{"cleanup.policy": "compact"}},
	}
	for _, p := range []history.Partition{p0, standby} {
		s.kept(p, 3)
		s.finals[p] = slices.Delete(s.finals[p], 1, 2)
	}
	s.wantResult(t, counts{LostWrite: 1}, reason.Anomaly, reason.MirroringNotJudged)
}

func TestMirroredRecords(t *testing.T) {
	doubted := []reason.Code{reason.MirroringNotJudged}
	failed := []reason.Code{reason.Anomaly, reason.MirroringNotJudged}
	for _, test := range []struct {
		name   string
		change func(*script)
		want   counts
		codes  []reason.Code
	}{
		{"copies are no phantoms", func(*script) {}, counts{}, doubted},
		{"a gap among the copies does not pass", func(s *script) {
			s.finals[standby] = slices.Delete(s.finals[standby], 2, 3)
		}, counts{}, doubted},
		{"a copy does not hide a loss", func(s *script) {
			s.finals[p0] = s.finals[p0][:4]
		}, counts{LostWrite: 1}, failed},
		{"a second copy is a duplicate", func(s *script) { s.final(standby, 15, 1000) }, counts{Duplicate: 1}, failed},
		{"a value that nobody sent is a phantom", func(s *script) {
			s.final(standby, 15, 7)
		}, counts{Phantom: 1}, failed},
		{"a group resumes on the standby", func(s *script) {
			s.process(history.None, s.finals[p0][:3]...)
			s.answers = []history.Committed{
				{Group: "g", Partition: p0, Offset: 3, Final: true},
				{Group: "g", Partition: standby, Offset: 13, Final: true},
			}
		}, counts{}, doubted},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := mirroredScript()
			test.change(s)
			s.wantResult(t, test.want, test.codes...)
		})
	}
}

func TestCopyIsNoPhantomIfItsSendMayBeCutFromTheFile(t *testing.T) {
	s := mirroredScript()
	s.sends = s.sends[:4]
	s.finals[p0] = nil
	s.unended[p0] = true
	r := checkText(t, s.export(t))
	if r.Verdict != Inconclusive || r.Linearizability.Verdict == Violated {
		t.Errorf("%s: %q", r.Verdict, r.Reasons)
	}
}

func TestClusterThatWasNeverReadPreventsAPass(t *testing.T) {
	s := newScript()
	s.run.Nodes = []history.Node{{ID: 1}, {ID: 1, Cluster: "standby"}}
	s.kept(p0, 3)
	if r := s.check(t); r.Verdict != Inconclusive || !reason.Has(r.Why, reason.MirroringNotJudged) {
		t.Errorf("%s: %q", r.Verdict, r.Reasons)
	}
}
