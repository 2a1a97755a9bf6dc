package workloads

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
)

func TestHealthyBrokerPasses(t *testing.T) {
	for _, kind := range []string{Append, Group, Transaction, Pipeline} {
		t.Run(kind, func(t *testing.T) {
			f := startFixture(t, testSpec(kind))
			result, saved := f.judge()
			counts := f.Counts()
			idleGroup := f.spec.Grouped() && counts.Processed == 0
			if result.Verdict != checker.Pass || result.Writes.Acked != counts.Acked || idleGroup {
				t.Errorf("got %+v after %+v", result, counts)
			}
			must(t, saved.Scan(t.Context(), history.Visitor{Send: func(send history.Send) {
				if send.Outcome == history.Acked && !send.Sentinel && send.Broker != brokerID {
					t.Fatalf("%+v does not name the broker that acknowledged it", send)
				}
			}}))
		})
	}
}

func TestForgedAckIsCaught(t *testing.T) {
	spec := testSpec(Append)
	spec.Acks = "1"
	f := startFixture(t, spec)
	f.answerNextWrite(0)
	if result, _ := f.judge(); result.Verdict != checker.Fail || result.Count(checker.LostWrite) == 0 {
		t.Errorf("got %+v", result)
	}
}

func TestAcksZeroAcknowledgesNothing(t *testing.T) {
	spec := testSpec(Append)
	spec.Acks = "0"
	result, _ := startFixture(t, spec).judge()
	if result.Verdict != checker.Inconclusive || result.Writes.Acked != 0 || result.Writes.Unknown == 0 {
		t.Errorf("got %+v", result)
	}
}

// A refusal that overlaps a request with another outcome is recorded as unknown, so one alone may not show.
func TestWritesThatAreRejectedAreRefused(t *testing.T) {
	spec := testSpec(Append)
	spec.Retries = new(0)
	f := startFixture(t, spec)
	var rejecting atomic.Bool
	rejecting.Store(true)
	f.cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		f.cluster.KeepControl()
		return forgedReply(request, kerr.NotEnoughReplicas.Code), nil, rejecting.Load()
	})
	f.await(func(c Counts) bool { return c.Refused > 0 })
	rejecting.Store(false)
	if result, _ := f.judge(); result.Verdict != checker.Pass || result.Writes.Refused == 0 {
		t.Errorf("got %+v", result)
	}
}

func TestNotRefusedIfAnAttemptCanHaveLanded(t *testing.T) {
	for name, answers := range map[string][]*kerr.Error{
		"rejected after the append":    {kerr.NotEnoughReplicasAfterAppend},
		"leadership lost":              {kerr.NotLeaderForPartition},
		"timed out, and then rejected": {kerr.RequestTimedOut, kerr.NotEnoughReplicas},
	} {
		t.Run(name, func(t *testing.T) {
			spec := testSpec(Append)
			spec.Retries = new(len(answers) - 1)
			f := startFixture(t, spec)
			for _, answer := range answers {
				f.answerNextWrite(answer.Code)
			}
			_, saved := f.judge()
			var failed []history.Send
			must(t, saved.Scan(t.Context(), history.Visitor{Send: func(send history.Send) {
				if send.Outcome != history.Acked {
					failed = append(failed, send)
				}
			}}))
			if len(failed) == 0 || failed[0].Outcome != history.Unknown {
				t.Errorf("the writes that failed are %+v", failed[:min(3, len(failed))])
			}
		})
	}
}

func TestTheDeprecatedFieldsOfEnvStillConnect(t *testing.T) {
	spec := testSpec(Append)
	f, env := newFixture(t, spec, history.Run{}, nil)
	env.Seeds = env.Connection.Seeds
	env.Dial = env.Connection.Dial
	env.Login = []kgo.Opt{kgo.SoftwareNameAndVersion("kgo", "from-login")}
	env.Bootstrap = []string{"127.0.0.1:1"}
	env.Connection = backend.Connection{}
	f = f.with(Start(spec, env))
	result, saved := f.judge()
	if result.Verdict != checker.Pass || saved.Clients[1].Version != "from-login" {
		t.Errorf("got %+v from %+v", result, saved.Clients)
	}
	f.spec.Command = []string{"true"}
	if !slices.Contains(f.command(nil).Env, "ACKPROOF_BOOTSTRAP=127.0.0.1:1") {
		t.Error("a command would not be given the bootstrap address")
	}
}
