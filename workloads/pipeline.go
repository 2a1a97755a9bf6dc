package workloads

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// transform is a member of the pipeline. After any error it starts a new session, which fences the old one.
func (m *member) transform() error {
	for m.staying.Err() == nil && m.alive.Err() == nil {
		if err := m.runSession(); err != nil {
			return err
		}
		clock.Sleep(m.staying, backoff)
	}
	return nil
}

func (m *member) runSession() error {
	p := m.newProducer(m.env.Topics[1].Name)
	p.noteTransactionalID(m.transactionalID(m.seat))
	watch := func(broker int32, request kafkawire.Request) kafkawire.OnReply {
		if onReply := p.attempts.watch(broker, request); onReply != nil {
			return onReply
		}
		return m.watchOffsets(broker, request)
	}
	options := append(append(m.options(m.alive, p.id, watch), m.spec.producerOptions()...), m.groupOptions()...)
	session, err := kgo.NewGroupTransactSession(append(options,
		kgo.TransactionalID(m.transactionalID(m.seat)), kgo.TransactionTimeout(m.spec.TransactionTimeout))...)
	if err != nil {
		return err
	}
	defer p.close(session.Client())
	defer context.AfterFunc(m.alive, session.Close)() // an idempotent write ignores its context
	for n := 1; m.staying.Err() == nil; {
		if polls := m.poll(session.PollRecords); len(polls) > 0 {
			if m.transformBatch(session, p, polls, m.hurried() || m.spec.AbortEvery == 0 || n%m.spec.AbortEvery != 0) != nil {
				break
			}
			n++
		}
	}
	return nil
}

// transformBatch writes one output for each input, and commits both the outputs and the group's offsets, or neither.
func (m *member) transformBatch(session *kgo.GroupTransactSession, p *producer, polls []history.Poll, commit bool) error {
	if err := session.Begin(); err != nil {
		return err
	}
	txn := history.Txn{ID: m.ids.Add(1), Outcome: history.TxnAborted}
	defer func() { m.env.Recorder.Txn(txn) }()
	var failed atomic.Bool
	survived := m.process(polls, txn.ID, func() {
		p.send(session.Client(), m.now(), 0, txn.ID, func(err error) { failed.CompareAndSwap(false, err != nil) })
	})
	if !survived {
		return errors.New("crashed")
	}
	p.open.Wait()
	commit = commit && !failed.Load()
	start := m.now()
	committed, err := session.End(m.alive, kgo.TransactionEndTry(commit))
	offsets := history.Commit{Group: m.name, Start: start, End: m.now(), Txn: txn.ID}
	switch {
	case committed && err == nil:
		txn.Outcome, offsets.Outcome = history.TxnCommitted, history.Acked
	case commit: // franz-go's "aborted" does not prove that a commit which it tried first did not land
		txn.Outcome = history.TxnUnknown
	}
	for _, poll := range polls {
		offsets.Partition, offsets.Offset = poll.Partition, poll.Records[len(poll.Records)-1].Offset+1
		if commit {
			m.env.Recorder.Commit(offsets)
		}
		if offsets.Outcome == history.Acked {
			m.sawCommitted(poll.Partition.Index, offsets.Offset)
		}
	}
	if txn.Outcome != history.TxnCommitted { // the session goes back to the committed offsets, on every partition
		m.assigned(m.alive, nil, map[string][]int32{m.topic(): m.polledPartitions()})
	}
	return err
}

func (m *member) polledPartitions() (indexes []int32) {
	for p := range m.Counts().PolledTo {
		indexes = append(indexes, p.Index)
	}
	return indexes
}
