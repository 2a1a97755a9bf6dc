package workloads

import (
	"net"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/goleak"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const brokerID = 7

// fixture is a workload on a kfake cluster. So these tests show what our clients record, and nothing about Kafka.
type fixture struct {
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

// testSpec is one fast producer, and one member if the kind has a group.
func testSpec(kind string) Spec {
	spec := DefaultSpec()
	spec.Kind = kind
	spec.Rate = 2000
	spec.Linger = time.Millisecond
	spec.Producers = 1
	spec.Members = 1
	return spec
}

// newFixture starts a cluster and a recording of the run, and returns the environment for a workload on them.
func newFixture(t *testing.T, spec Spec, run history.Run, topicConfig map[string]string) (fixture, Env) {
	t.Parallel()
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, spec.Topics("t")...),
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": "100"}))
	must(t, err)
	t.Cleanup(cluster.Close)
	f := fixture{t: t, cluster: cluster, dir: t.TempDir()}
	env := Env{
		Connection:        backend.Connection{Seeds: cluster.ListenAddrs(), Dial: new(net.Dialer).DialContext},
		Brokers:           map[string]int32{cluster.ListenAddrs()[0]: brokerID},
		Started:           time.Now(),
		MinSessionTimeout: 6 * time.Second,
	}
	for _, name := range spec.Topics("t") {
		env.Topics = append(env.Topics, history.Topic{Name: name, Replicas: [][]int32{{brokerID}}, Config: topicConfig})
	}
	run.Topics = env.Topics
	run.Workload.Acks = spec.Acks
	env.Recorder, err = history.Create(f.dir, run)
	must(t, err)
	t.Cleanup(func() { _ = env.Recorder.Close() }) // Most tests have closed it already.
	return f, env
}

// with returns the fixture with its workload, once that has written something.
func (f fixture) with(w *Workload) fixture {
	f.Workload = w
	f.t.Cleanup(w.Close)
	f.awaitWrites(50)
	return f
}

func startFixture(t *testing.T, spec Spec) fixture {
	f, env := newFixture(t, spec, history.Run{}, nil)
	return f.with(Start(spec, env))
}

func (f fixture) plainClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(f.cluster.ListenAddrs()...))...)
	must(f.t, err)
	f.t.Cleanup(client.Close)
	return client
}

func (f fixture) await(done func(Counts) bool) {
	f.t.Helper()
	deadline := time.Now().Add(time.Minute)
	for !done(f.Counts()) {
		if time.Now().After(deadline) {
			f.t.Fatalf("the workload stopped at %+v", f.Counts())
		}
		time.Sleep(time.Millisecond)
	}
}

func (f fixture) awaitWrites(more int64) {
	before := f.Counts()
	f.await(func(c Counts) bool { return c.Acked+c.Unknown >= before.Acked+before.Unknown+more })
}

// answerNextWrite forges the reply to one request, which the log never sees.
func (f fixture) answerNextWrite(code int16) {
	f.cluster.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		return forgedReply(request, code), nil, true
	})
}

func forgedReply(request kmsg.Request, code int16) kmsg.Response {
	topic := request.(*kmsg.ProduceRequest).Topics[0]
	reply := request.ResponseKind().(*kmsg.ProduceResponse)
	partition := kmsg.NewProduceResponseTopicPartition()
	partition.ErrorCode = code
	partition.BaseOffset = 1 << 20
	reply.Topics = []kmsg.ProduceResponseTopic{
		{Topic: topic.Topic, TopicID: topic.TopicID, Partitions: []kmsg.ProduceResponseTopicPartition{partition}},
	}
	return reply
}

// judge ends the workload as a run does, and checks its history.
func (f fixture) judge() (checker.Result, *history.History) {
	f.t.Helper()
	f.awaitWrites(200)
	must(f.t, f.Drain(f.t.Context()))
	var partitions []history.Partition
	for _, topic := range f.env.Topics {
		partitions = append(partitions, history.Partition{Topic: topic.Name})
	}
	_, err := f.FinalRead(f.t.Context(), partitions, time.Minute)
	must(f.t, err)
	saved := f.save()
	result, err := checker.Check(f.t.Context(), saved)
	must(f.t, err)
	return result, saved
}

// save ends the recording, and opens the history.
func (f fixture) save() *history.History {
	f.t.Helper()
	must(f.t, f.env.Recorder.Close())
	saved, err := history.Open(f.dir)
	must(f.t, err)
	f.t.Cleanup(func() { must(f.t, saved.Close()) })
	return saved
}
