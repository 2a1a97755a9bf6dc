package checker

import (
	"testing"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// shareScript has three records, of which a member processes the given ones, in that order.
func shareScript(pairs ...int64) *script {
	s := newScript()
	s.run.Workload.Kind = "share"
	s.clients = []history.Client{{ID: 7, ShareGroup: "g"}}
	s.kept(p0, 3)
	s.process(history.None, s.poll(7, p0, pairs...).Records...)
	return s
}

func TestShareGroupMayDeliverInAnyOrderAndAgain(t *testing.T) {
	s := shareScript(2, 1002, 0, 1000, 1, 1001, 0, 1000)
	s.wantResult(t, counts{}, reason.GroupNotJudged)
	s.answer(1, true)
	s.wantResult(t, counts{})
}

func TestShareGroupMustProcessEveryRecord(t *testing.T) {
	s := shareScript(0, 1000, 2, 1002)
	s.answer(1, true)
	s.wantResult(t, counts{}, reason.ShareGroupNotJudged)

	s.answers[0].Offset = 3
	s.wantResult(t, counts{Unprocessed: 1}, reason.Anomaly)

	for range defaultDeliveryLimit {
		s.poll(7, p0, 1, 1001)
	}
	s.wantResult(t, counts{}, reason.ShareGroupNotJudged)
}

func TestRecordThatAShareGroupAcceptedMustStay(t *testing.T) {
	s := shareScript(0, 1000, 1, 1001, 2, 1002)
	s.answer(3, true)
	s.remove(p0, 1)
	s.wantResult(t, counts{LostWrite: 1, VanishedRead: 1}, reason.Anomaly)
}

func TestShareGroupThatLeftOutAPartitionDoesNotPass(t *testing.T) {
	s := shareScript(0, 1000, 1, 1001, 2, 1002)
	s.answer(3, true)
	s.kept(p1, 1)
	s.wantResult(t, counts{}, reason.ShareGroupNotJudged)
}
