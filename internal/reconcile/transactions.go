package reconcile

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
)

// transaction is one transaction of one producer. A nil one stands for work outside any.
type transaction struct {
	history.Txn
	start time.Duration
	// ending is set once the producer has asked to end it. The producer's next work then opens another.
	ending bool
}

func (t *transaction) number() int64 {
	if t == nil {
		return history.None
	}
	return t.ID
}

func (t *transaction) aborted() bool   { return t != nil && t.Outcome == history.TxnAborted }
func (t *transaction) committed() bool { return t == nil || t.Outcome == history.TxnCommitted }

// transactions holds every transaction. Kafka gives them no IDs, so they are told apart by a producer's requests.
type transactions struct {
	all []*transaction
	// byProducer holds each producer's transactions in their order.
	byProducer map[capture.Producer][]*transaction
}

// newTransactions takes a transaction as aborted if nobody asked to commit it, since Kafka commits nothing unasked.
// That is known only if every request was decoded.
func newTransactions(requests []capture.TxnRequest, sawAll bool) *transactions {
	withoutCommit := history.TxnUnknown
	if sawAll {
		withoutCommit = history.TxnAborted
	}
	ts := &transactions{byProducer: map[capture.Producer][]*transaction{}}
	slices.SortStableFunc(requests, func(a, b capture.TxnRequest) int { return cmp.Compare(a.Start, b.Start) })
	for _, request := range requests {
		last := ts.at(request.Producer, request.Start)
		switch {
		case request.Action == capture.TxnExtend && (last == nil || last.ending):
			txn := history.Txn{ID: int64(len(ts.all)), Outcome: withoutCommit}
			opened := &transaction{Txn: txn, start: request.Start}
			ts.all = append(ts.all, opened)
			ts.byProducer[request.Producer] = append(ts.byProducer[request.Producer], opened)
		case last == nil:
		case request.Action == capture.TxnAbort:
			last.ending = true
		case request.Action == capture.TxnCommit:
			last.askedToCommit(request.Outcome)
		}
	}
	return ts
}

// askedToCommit leaves the outcome unknown after any error, because an earlier attempt may have succeeded.
func (t *transaction) askedToCommit(answer history.Outcome) {
	t.ending = true
	if answer == history.Acked {
		t.Outcome = history.TxnCommitted
	} else if t.Outcome != history.TxnCommitted {
		t.Outcome = history.TxnUnknown
	}
}

// at returns the last transaction that a producer had opened by that time, or nil.
func (ts *transactions) at(producer capture.Producer, when time.Duration) *transaction {
	own := ts.byProducer[producer]
	opened := sort.Search(len(own), func(i int) bool { return own[i].start > when })
	if opened == 0 {
		return nil
	}
	return own[opened-1]
}

func (ts *transactions) save(recorder *history.Recorder) {
	for _, t := range ts.all {
		recorder.Txn(t.Txn)
	}
}
