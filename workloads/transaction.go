package workloads

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

var errGaveUp = errors.New("gave up on a write")

// TransactionalID is that of the first transactional producer, whose coordinator a fault can aim at.
func (w *Workload) TransactionalID() string { return w.transactionalID(0) }

func (w *Workload) transactionalID(index int) string {
	return fmt.Sprintf("%s-txn-%d", w.topic(), index)
}

// transact runs one producer's transactions. After any error it starts a new client, which fences the old one.
func (w *Workload) transact(index int) error {
	name := w.transactionalID(index)
	for w.writers.finishing.Err() == nil {
		ctx, kill := context.WithCancel(w.writers.aborted)
		p := w.newProducer(w.topic())
		p.noteTransactionalID(name)
		client, err := kgo.NewClient(p.options(ctx, kgo.TransactionalID(name), kgo.TransactionTimeout(w.spec.TransactionTimeout), kgo.ProducerLinger(0))...)
		if err != nil {
			kill()
			return err
		}
		pace := w.newPace()
		for n := 1; err == nil && w.writers.finishing.Err() == nil; n++ {
			err = p.transaction(ctx, client, pace, w.spec.AbortEvery == 0 || n%w.spec.AbortEvery != 0)
		}
		if errors.Is(err, errGaveUp) {
			id, epoch, _ := client.ProducerID(ctx) // loaded before the first write; without it the abort just fails
			kill()
			w.abortUnfenced(name, id, epoch)
			name = fmt.Sprintf("%s-%d", w.transactionalID(index), p.id)
		}
		kill()
		p.close(client)
		clock.Sleep(w.writers.finishing, backoff)
	}
	return nil
}

// transaction waits for each write before the next, so that a fault can fall between any two.
func (p *producer) transaction(ctx context.Context, client *kgo.Client, pace *pace, commit bool) error {
	if err := client.BeginTransaction(); err != nil {
		return err
	}
	// Kafka commits nothing unless it is asked to, so this stands even if the abort is never answered.
	txn := history.Txn{ID: p.w.ids.Add(1), Outcome: history.TxnAborted}
	defer func() { p.w.env.Recorder.Txn(txn) }()
	for range p.w.spec.TransactionSize {
		now, _, _ := pace.next()
		ended := make(chan error, 1)
		p.send(client, now, 0, txn.ID, func(err error) { ended <- err })
		var overdue <-chan time.Time
		if p.w.spec.GiveUp > 0 && p.sent > int64(p.w.spec.TransactionSize) { // the first also waits for a coordinator
			overdue = time.After(p.w.spec.GiveUp)
		}
		select {
		case err := <-ended:
			if err != nil { // a commit would succeed, without this write
				return errors.Join(err, client.EndTransaction(ctx, kgo.TryAbort))
			}
		case <-overdue:
			return errGaveUp
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := client.EndTransaction(ctx, kgo.TransactionEndTry(commit))
	if commit {
		if txn.Outcome = history.TxnCommitted; err != nil {
			txn.Outcome = history.TxnUnknown
		}
	}
	return err
}

// abortUnfenced sends the last version of EndTxn that leaves the producer's epoch as it is.
// If that fails, the coordinator aborts the transaction when it times out.
func (w *Workload) abortUnfenced(name string, id int64, epoch int16) {
	ctx, cancel := context.WithTimeout(w.writers.aborted, w.spec.TransactionTimeout)
	defer cancel()
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.EndTxn.Int16(), 3)
	client, err := kgo.NewClient(append(w.options(ctx, w.ids.Add(1), nil), kgo.MaxVersions(versions))...)
	if err != nil {
		w.tally.fail(err)
		return
	}
	defer client.Close()
	request := &kmsg.EndTxnRequest{TransactionalID: name, ProducerID: id, ProducerEpoch: epoch}
	for {
		reply, err := request.RequestWith(ctx, client)
		if err == nil && reply.ErrorCode != kerr.ConcurrentTransactions.Code || !clock.Sleep(ctx, backoff) {
			return
		}
	}
}
