package workloads

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

var errCrashed = errors.New("the member crashed")

// pipelinePattern appends records, and has a consumer group write one output for each of them, exactly once.
func pipelinePattern() pattern {
	return pattern{produce: appendRecords, consume: (*member).transform, transactional: true, hasOutputTopic: true}
}

// transform runs a member of the pipeline. After any error it starts a new session, which fences the old one.
func (m *member) transform() error {
	for m.leaving.Err() == nil && m.aborted.Err() == nil {
		if err := m.runSession(); err != nil {
			return err
		}
		clock.Sleep(m.leaving, retryBackoff)
	}
	return nil
}

// runSession transforms batches until one fails. It returns an error only if the session cannot be created.
func (m *member) runSession() error {
	p := m.newProducer(m.env.Topics[1].Name)
	session, err := m.newSession(p)
	if err != nil {
		return err
	}
	defer p.close(session.Client())
	// An idempotent write ignores its context, so only closing the session ends it.
	cancelClose := context.AfterFunc(m.aborted, session.Close)
	defer cancelClose()
	transactions := 0
	for m.leaving.Err() == nil {
		polls := m.poll(session.PollRecords)
		if len(polls) == 0 {
			continue
		}
		transactions++
		commit := m.draining() || m.spec.commits(transactions)
		if err := m.transformBatch(session, p, polls, commit); err != nil {
			break
		}
	}
	return nil
}

// newSession returns one client that both consumes as the member and writes as p.
func (m *member) newSession(p *producer) (*kgo.GroupTransactSession, error) {
	watch := func(broker int32, request kafkawire.Request) kafkawire.OnReply {
		if onReply := p.attempts.watch(broker, request); onReply != nil {
			return onReply
		}
		return m.watchOffsets(broker, request)
	}
	transactionalID := m.transactionalID(m.index)
	options := slices.Concat(m.clientOptions(m.aborted, p.id, watch), m.spec.producerOptions(), m.groupOptions())
	options = append(options, kgo.TransactionalID(transactionalID), kgo.TransactionTimeout(m.spec.TransactionTimeout))
	session, err := kgo.NewGroupTransactSession(options...)
	if err != nil {
		return nil, err
	}
	p.identify(session.Client(), transactionalID)
	m.identify(session.Client(), history.Client{
		ID: m.id, Isolation: history.ReadCommitted, Commit: history.CommitsInTransactions,
	})
	return session, nil
}

// transformBatch writes one output for each input, and commits both the outputs and the group's offsets, or neither.
func (m *member) transformBatch(
	session *kgo.GroupTransactSession, p *producer, polls []history.Poll, commit bool,
) error {
	if err := session.Begin(); err != nil {
		return err
	}
	txn := history.Txn{ID: m.nextID(), Outcome: history.TxnAborted}
	defer func() { m.env.Recorder.Txn(txn) }()
	var writeFailed atomic.Bool
	onOutcome := func(err error) {
		if err != nil {
			writeFailed.Store(true)
		}
	}
	writeOutput := func() { p.send(session.Client(), m.now(), 0, txn.ID, onOutcome) }
	if !m.process(polls, txn.ID, writeOutput) {
		return errCrashed
	}
	p.open.Wait()
	commit = commit && !writeFailed.Load()
	start := m.now()
	committed, err := session.End(m.aborted, kgo.TransactionEndTry(commit))
	offsets := history.Commit{Group: m.name, Start: start, End: m.now(), Txn: txn.ID}
	switch {
	case committed && err == nil:
		txn.Outcome = history.TxnCommitted
		offsets.Outcome = history.Acked
	case commit:
		// When franz-go reports an abort, a commit that it tried first may still have succeeded.
		txn.Outcome = history.TxnUnknown
	}
	if commit {
		m.recordCommits(offsets, polls)
	}
	if txn.Outcome != history.TxnCommitted {
		// The session goes back to the committed offsets, on every partition.
		for polled := range m.Counts().PolledTo {
			m.expectSeeks(polled.Index)
		}
	}
	return err
}

// recordCommits records a transaction's offset commit once for each partition of its batch.
func (m *member) recordCommits(commit history.Commit, polls []history.Poll) {
	for _, poll := range polls {
		commit.Partition = poll.Partition
		commit.Offset = nextOffset(poll)
		m.recordCommit(commit)
	}
}
