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

// lastUnfencedEndTxn is the last version of EndTxn that leaves the producer's epoch as it is.
const lastUnfencedEndTxn = 3

var errGaveUp = errors.New("the producer gave up on a write")

// transactionPattern writes transactions over several partitions, and aborts some of them.
func transactionPattern() pattern {
	return pattern{produce: writeTransactions, transactional: true}
}

// TransactionalID is that of the first transactional producer, whose coordinator can be a fault's target.
func (w *Workload) TransactionalID() string { return w.transactionalID(0) }

func (w *Workload) transactionalID(index int) string {
	return fmt.Sprintf("%s-txn-%d", w.topic(), index)
}

// writeTransactions runs one producer. After any error it starts a new client, which fences the old one.
func writeTransactions(w *Workload, index int) error {
	transactionalID := w.transactionalID(index)
	for w.producers.finishing.Err() == nil {
		p := w.newProducer(w.topic())
		gaveUp, err := p.transactUntilError(transactionalID)
		if err != nil {
			return err
		}
		if gaveUp {
			// Under a new transactional ID, the next client does not fence the write that was given up.
			transactionalID = fmt.Sprintf("%s-%d", w.transactionalID(index), p.id)
		}
		clock.Sleep(w.producers.finishing, retryBackoff)
	}
	return nil
}

// transactUntilError runs transactions on one client. It returns an error only if the client cannot be created.
func (p *producer) transactUntilError(transactionalID string) (gaveUp bool, err error) {
	w := p.w
	ctx, disconnect := context.WithCancel(w.producers.aborted)
	client, err := kgo.NewClient(p.options(ctx,
		kgo.TransactionalID(transactionalID),
		kgo.TransactionTimeout(w.spec.TransactionTimeout),
		kgo.ProducerLinger(0),
	)...)
	if err != nil {
		disconnect()
		return false, err
	}
	defer p.close(client)
	defer disconnect()
	p.identify(client, transactionalID)
	pace := w.newPace()
	for n := 1; w.producers.finishing.Err() == nil; n++ {
		err := p.transaction(ctx, client, pace, w.spec.commits(n))
		if errors.Is(err, errGaveUp) {
			// The ID was loaded before the first write. Without it the abort merely fails.
			producerID, epoch, _ := client.ProducerID(ctx)
			disconnect()
			w.abortUnfenced(transactionalID, producerID, epoch)
			return true, nil
		}
		if err != nil {
			break
		}
	}
	return false, nil
}

// transaction waits for each write before the next, so that a fault can fall between any two.
func (p *producer) transaction(ctx context.Context, client *kgo.Client, pace *pace, commit bool) error {
	if err := client.BeginTransaction(); err != nil {
		return err
	}
	// Kafka commits nothing unless it is asked to, so this outcome stands even if the abort is never answered.
	txn := history.Txn{ID: p.w.nextID(), Outcome: history.TxnAborted}
	defer func() { p.w.env.Recorder.Txn(txn) }()
	for range p.w.spec.TransactionSize {
		now, _, _ := pace.next()
		ended := make(chan error, 1)
		p.send(client, now, 0, txn.ID, func(err error) { ended <- err })
		select {
		case err := <-ended:
			if err != nil {
				// A commit would succeed, and lack this write.
				return errors.Join(err, client.EndTransaction(ctx, kgo.TryAbort))
			}
		case <-p.giveUpTimer():
			return errGaveUp
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	err := client.EndTransaction(ctx, kgo.TransactionEndTry(commit))
	switch {
	case commit && err == nil:
		txn.Outcome = history.TxnCommitted
	case commit:
		txn.Outcome = history.TxnUnknown
	}
	return err
}

// giveUpTimer fires when the latest write has taken too long. It never fires in a client's first transaction,
// which also waits for a coordinator.
func (p *producer) giveUpTimer() <-chan time.Time {
	if p.w.spec.GiveUp > 0 && p.sent > int64(p.w.spec.TransactionSize) {
		return time.After(p.w.spec.GiveUp)
	}
	return nil
}

// abortUnfenced aborts a transaction, and leaves the producer's epoch as it is.
// If that fails, the coordinator aborts the transaction when it times out.
func (w *Workload) abortUnfenced(transactionalID string, producerID int64, epoch int16) {
	ctx, cancel := context.WithTimeout(w.producers.aborted, w.spec.TransactionTimeout)
	defer cancel()
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.EndTxn.Int16(), lastUnfencedEndTxn)
	client, err := w.newClient(ctx, w.nextID(), kgo.MaxVersions(versions))
	if err != nil {
		w.counters.fail(err)
		return
	}
	defer client.Close()
	request := &kmsg.EndTxnRequest{TransactionalID: transactionalID, ProducerID: producerID, ProducerEpoch: epoch}
	for {
		reply, err := request.RequestWith(ctx, client)
		if err == nil && reply.ErrorCode != kerr.ConcurrentTransactions.Code {
			return
		}
		if !clock.Sleep(ctx, retryBackoff) {
			return
		}
	}
}
