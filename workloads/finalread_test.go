package workloads

import (
	"context"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// startOnTopic starts one producer, and no consumer, on a topic with these settings.
func startOnTopic(t *testing.T, config map[string]string, allow ...string) rig {
	t.Parallel()
	spec := DefaultSpec()
	spec.Rate, spec.Linger, spec.Producers, spec.Consumers, spec.TransactionTimeout = 2000, time.Millisecond, 1, 0, 0
	cluster, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "t"),
		kfake.BrokerConfigs(map[string]string{"log.cleaner.backoff.ms": "100"}))
	must(t, err)
	t.Cleanup(cluster.Close)
	r := rig{t: t, cluster: cluster, dir: t.TempDir()}
	env := Env{
		Seeds: cluster.ListenAddrs(), Dial: new(net.Dialer).DialContext, Started: time.Now(),
		Topics: []history.Topic{{Name: "t", Replicas: [][]int32{{0}}, Config: config}},
	}
	described := history.Workload{Acks: spec.Acks, UniqueKeys: true, TransactionDeadline: time.Second}
	env.Recorder, err = history.Create(r.dir, history.Run{Topics: env.Topics, Workload: described, Allow: allow})
	must(t, err)
	r.Workload = Start(spec, env)
	t.Cleanup(r.Close)
	r.awaitWrites(50)
	return r
}

func (r rig) newClient(options ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(options, kgo.SeedBrokers(r.env.Seeds...))...)
	must(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

func TestRetentionDuringTheFinalReadIsNotLoss(t *testing.T) {
	r := startOnTopic(t, map[string]string{"retention.ms": "0"})
	var deleted atomic.Bool
	r.cluster.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if !deleted.Swap(true) {
			r.cluster.SleepControl(func() {
				if err := r.cluster.DeleteRecords("t", 0, 40); err != nil {
					t.Error(err)
				}
			})
		}
		return nil, nil, false
	})
	if result, _ := r.judge(); result.Verdict != checker.Pass || result.Writes.Excused != 40 {
		t.Errorf("got %+v", result)
	}
}

func TestCompactedTopicIsCompactedBeforeTheFinalRead(t *testing.T) {
	config := map[string]string{"cleanup.policy": "compact"}
	r := startOnTopic(t, config)
	must(t, finalReader{client: r.newClient()}.setTopicConfig(t.Context(), "t", config))
	if result, _ := r.judge(); result.Verdict != checker.Pass || result.Writes.Excused != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestCleanerThatNeverRunsIsNoticed(t *testing.T) {
	r := startOnTopic(t, nil)
	reader := finalReader{Workload: r.Workload, client: r.newClient(), progress: func() {}}
	if err := reader.compactTopic(t.Context(), r.env.Topics[0], []history.Partition{{Topic: "t"}}, 3*probeInterval); err == nil {
		t.Error("a topic that is not compacted was seen to be")
	}
}

func TestFinalReadGetsPastAHangingTransaction(t *testing.T) {
	r := startOnTopic(t, nil, checker.HangingTransaction)
	write := func(txn history.Txn) *kgo.Client {
		client := r.newClient(kgo.TransactionalID(r.transactionalID(int(txn.ID))), kgo.TransactionTimeout(5*time.Minute))
		must(t, client.BeginTransaction())
		p := r.newProducer("t")
		p.send(client, r.now(), 0, txn.ID, nil)
		p.open.Wait()
		r.env.Recorder.Txn(txn)
		return client
	}
	end := func(client *kgo.Client, how kgo.TransactionEndTry) {
		must(t, client.EndTransaction(context.Background(), how))
	}
	abortedLate := write(history.Txn{ID: 1, Outcome: history.TxnAborted})
	write(history.Txn{ID: 2, Outcome: history.TxnAborted})
	end(abortedLate, kgo.TryAbort)
	end(write(history.Txn{ID: 3, Outcome: history.TxnCommitted}), kgo.TryCommit)
	// The client takes this one for committed, so its abort is a loss behind the hanging transaction.
	end(write(history.Txn{ID: 4, Outcome: history.TxnCommitted}), kgo.TryAbort)

	result, _ := r.judge()
	if len(result.Anomalies) != 2 || result.Count(checker.HangingTransaction) != 1 || result.Count(checker.LostWrite) != 1 || result.Doubts != 0 {
		t.Errorf("got %+v", result)
	}
}
