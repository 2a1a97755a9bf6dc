package workloads

import (
	"errors"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// These tests use kfake, so they show what our clients record, and nothing about Kafka.
type rig struct {
	*Workload
	t       *testing.T
	cluster *kfake.Cluster
	dir     string
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func startRig(t *testing.T, change func(*Spec)) rig {
	t.Parallel()
	spec := DefaultSpec()
	spec.Rate, spec.Linger, spec.Producers = 2000, time.Millisecond, 1
	change(&spec)
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, spec.Topics("t")...))
	must(t, err)
	t.Cleanup(cluster.Close)
	r := rig{t: t, cluster: cluster, dir: t.TempDir()}
	env := Env{
		Seeds: cluster.ListenAddrs(), Dial: new(net.Dialer).DialContext, Brokers: map[string]int32{cluster.ListenAddrs()[0]: 7},
		Started: time.Now(), MinSessionTimeout: 6 * time.Second,
	}
	for _, topic := range spec.Topics("t") {
		env.Topics = append(env.Topics, history.Topic{Name: topic, Replicas: [][]int32{{7}}})
	}
	env.Recorder, err = history.Create(r.dir, history.Run{Topics: env.Topics, Workload: history.Workload{Acks: spec.Acks}})
	must(t, err)
	r.Workload = Start(spec, env)
	t.Cleanup(r.Close)
	r.awaitWrites(50)
	return r
}

func (r rig) await(done func(Counts) bool) {
	r.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(r.Counts()); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			r.t.Fatalf("the workload stopped at %+v", r.Counts())
		}
	}
}

func (r rig) awaitWrites(more int64) {
	before := r.Counts()
	r.await(func(c Counts) bool { return c.Acked+c.Unknown >= before.Acked+before.Unknown+more })
}

// answerNextWrite forges the reply to one request, which the log never sees.
func (r rig) answerNextWrite(code int16) {
	r.cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return forgedReply(request, code), nil, true
	})
}

func forgedReply(request kmsg.Request, code int16) kmsg.Response {
	topic := request.(*kmsg.ProduceRequest).Topics[0]
	reply := request.ResponseKind().(*kmsg.ProduceResponse)
	partition := kmsg.NewProduceResponseTopicPartition()
	partition.ErrorCode, partition.BaseOffset = code, 1<<20
	reply.Topics = []kmsg.ProduceResponseTopic{{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{partition}}}
	return reply
}

func (r rig) judge() (checker.Result, *history.History) {
	r.t.Helper()
	r.awaitWrites(200)
	must(r.t, r.Drain(r.t.Context()))
	var partitions []history.Partition
	for _, topic := range r.env.Topics {
		partitions = append(partitions, history.Partition{Topic: topic.Name})
	}
	_, err := r.FinalRead(r.t.Context(), partitions, time.Minute)
	must(r.t, errors.Join(err, r.env.Recorder.Close()))
	saved, err := history.Open(r.dir)
	must(r.t, err)
	result, err := checker.Check(r.t.Context(), saved)
	must(r.t, err)
	return result, saved
}

func TestHonestBrokerPasses(t *testing.T) {
	for _, kind := range []string{Append, Group, Transaction, Pipeline} {
		t.Run(kind, func(t *testing.T) {
			r := startRig(t, func(s *Spec) { s.Kind, s.Members = kind, 1 })
			result, saved := r.judge()
			if result.Verdict != checker.Pass || result.Writes.Acked != r.Counts().Acked || r.spec.Grouped() && r.Counts().Processed == 0 {
				t.Errorf("got %+v after %+v", result, r.Counts())
			}
			must(t, saved.Scan(t.Context(), history.Visitor{Send: func(send history.Send) {
				if send.Outcome == history.Acked && !send.Sentinel && send.Broker != 7 {
					t.Fatalf("%+v does not name the broker that acknowledged it", send)
				}
			}}))
		})
	}
}

func TestForgedAckIsCaught(t *testing.T) {
	r := startRig(t, func(s *Spec) { s.Acks = "1" })
	r.answerNextWrite(0)
	if result, _ := r.judge(); result.Verdict != checker.Fail || result.Count(checker.LostWrite) == 0 {
		t.Errorf("got %+v", result)
	}
}

func TestAcksZeroAcknowledgesNothing(t *testing.T) {
	result, _ := startRig(t, func(s *Spec) { s.Acks = "0" }).judge()
	if result.Verdict != checker.Inconclusive || result.Writes.Acked != 0 || result.Writes.Unknown == 0 {
		t.Errorf("got %+v", result)
	}
}

// A refusal that overlaps a request with another outcome is recorded as unknown, so one alone may not show.
func TestWritesThatAreTurnedAwayAreRefused(t *testing.T) {
	r := startRig(t, func(s *Spec) { s.Retries = new(0) })
	var turningAway atomic.Bool
	turningAway.Store(true)
	r.cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		r.cluster.KeepControl()
		return forgedReply(request, kerr.NotEnoughReplicas.Code), nil, turningAway.Load()
	})
	r.await(func(c Counts) bool { return c.Refused > 0 })
	turningAway.Store(false)
	if result, _ := r.judge(); result.Verdict != checker.Pass || result.Writes.Refused == 0 {
		t.Errorf("got %+v", result)
	}
}

func TestNotRefusedIfAnAttemptCanHaveLanded(t *testing.T) {
	for name, answers := range map[string][]*kerr.Error{
		"rejected after the append":       {kerr.NotEnoughReplicasAfterAppend},
		"leadership lost":                 {kerr.NotLeaderForPartition},
		"timed out, and then turned away": {kerr.RequestTimedOut, kerr.NotEnoughReplicas},
	} {
		t.Run(name, func(t *testing.T) {
			r := startRig(t, func(s *Spec) { s.Retries = new(len(answers) - 1) })
			for _, answer := range answers {
				r.answerNextWrite(answer.Code)
			}
			_, saved := r.judge()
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

func TestPayload(t *testing.T) {
	payload := newPayload(100, rand.New(rand.NewPCG(1, 2)))
	stamp(payload, valueFor(3, 9))
	if value, ok := valueOf(payload, false); !ok || value != 3<<40|9 {
		t.Fatalf("got %d, %t", value, ok)
	}
	for i := range payload {
		payload[i] ^= 1
		if _, ok := valueOf(payload, true); ok {
			t.Errorf("a flipped bit in byte %d went unseen", i)
		}
		payload[i] ^= 1
	}
	if _, ok := valueOf([]byte("17"), false); ok {
		t.Error("a bare number passed for a payload of ours")
	}
	if value, ok := valueOf([]byte("17"), true); !ok || value != 17 {
		t.Errorf("another producer's 17 was read as %d, %t", value, ok)
	}
}
