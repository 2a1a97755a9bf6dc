package workloads

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// startOnTopic starts one producer, and no consumer, on a topic with these settings.
func startOnTopic(t *testing.T, config map[string]string, allow ...string) fixture {
	spec := testSpec(Append)
	spec.Consumers = 0
	described := history.Workload{UniqueKeys: true, TransactionDeadline: time.Second}
	f, env := newFixture(t, spec, history.Run{Workload: described, Allow: allow}, config)
	// These two bring the workload's own transaction deadline down to that second.
	spec.TransactionTimeout = 0
	env.TransactionSweep = -time.Second
	return f.with(Start(spec, env))
}

func TestRetentionDuringTheFinalReadIsNotLoss(t *testing.T) {
	f := startOnTopic(t, map[string]string{"retention.ms": "0"})
	var deleted atomic.Bool
	f.cluster.ControlKey(kmsg.Fetch.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		if !deleted.Swap(true) {
			f.cluster.SleepControl(func() {
				if err := f.cluster.DeleteRecords("t", 0, 40); err != nil {
					t.Error(err)
				}
			})
		}
		return nil, nil, false
	})
	if result, _ := f.judge(); result.Verdict != checker.Pass || result.Writes.Excused != 40 {
		t.Errorf("got %+v", result)
	}
}

func TestCompactedTopicIsCompactedBeforeTheFinalRead(t *testing.T) {
	config := map[string]string{"cleanup.policy": "compact"}
	f := startOnTopic(t, config)
	must(t, finalReader{client: f.plainClient()}.setTopicConfig(t.Context(), "t", config))
	if result, _ := f.judge(); result.Verdict != checker.Pass || result.Writes.Excused != 0 {
		t.Errorf("got %+v", result)
	}
}

func TestCleanerThatNeverRunsIsNoticed(t *testing.T) {
	f := startOnTopic(t, nil)
	reader := finalReader{Workload: f.Workload, client: f.plainClient(), progress: func() {}}
	partitions := []history.Partition{{Topic: "t"}}
	if err := reader.compactTopic(t.Context(), f.env.Topics[0], partitions, 3*probeInterval); err == nil {
		t.Error("the cleaner was seen to run on a topic that is not compacted")
	}
}

func TestFinalReadGetsPastAHangingTransaction(t *testing.T) {
	f := startOnTopic(t, nil, checker.HangingTransaction)
	write := func(txn history.Txn) *kgo.Client {
		transactionalID := f.transactionalID(int(txn.ID))
		client := f.plainClient(kgo.TransactionalID(transactionalID), kgo.TransactionTimeout(5*time.Minute))
		must(t, client.BeginTransaction())
		p := f.newProducer("t")
		p.send(client, f.now(), 0, txn.ID, nil)
		p.open.Wait()
		f.env.Recorder.Txn(txn)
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

	result, _ := f.judge()
	foundBoth := result.Count(checker.HangingTransaction) == 1 && result.Count(checker.LostWrite) == 1
	if !foundBoth || len(result.Anomalies) != 2 || result.Doubts != 0 {
		t.Errorf("got %+v", result)
	}
}
