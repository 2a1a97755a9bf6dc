package workloads

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

func TestAWriteFailsAtTheProducersTimeLimits(t *testing.T) {
	for reason, limit := range map[string]func(*Spec){
		"delivery timeout": func(s *Spec) { s.DeliveryTimeout = time.Second },
		"buffer full": func(s *Spec) {
			s.Outstanding = 100
			s.MaxBlock = new(5 * time.Millisecond)
		},
	} {
		t.Run(reason, func(t *testing.T) {
			spec := testSpec(Append)
			limit(&spec)
			f := startFixture(t, spec)
			var healed atomic.Bool
			f.cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				if healed.Load() {
					return nil, nil, false
				}
				f.cluster.KeepControl()
				return forgedReply(request, kerr.RequestTimedOut.Code), nil, true
			})
			before := f.Counts()
			f.await(func(c Counts) bool { return c.Unknown >= before.Unknown+10 })
			healed.Store(true)
			during := f.Counts()
			f.await(func(c Counts) bool { return c.Acked >= during.Acked+200 })

			result, saved := f.judge()
			failed := 0
			must(t, saved.Scan(t.Context(), history.Visitor{Send: func(send history.Send) {
				if send.Error == reason && send.Outcome == history.Unknown {
					failed++
				}
			}}))
			if failed == 0 || result.Verdict != checker.Pass {
				t.Errorf("%d writes failed for that reason, and the result is %+v", failed, result)
			}
		})
	}
}
