package known

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
)

// evidence is the part of a history that the brokers' lines can be about.
type evidence struct {
	*history.History
	logs
	// producersRecorded says that the run recorded the IDs by which the brokers know its clients.
	producersRecorded bool
	// pending are the writes outside transactions that were unanswered at some rejection.
	pending []history.Send
	// transactions are those with writes, in the order in which they started.
	transactions []*transaction
	// offsets says where the final read has each of these writes, by value. For a pending write it also has where it
	// was acknowledged or polled, because compaction or retention may have removed a copy since.
	offsets map[int64][]int64
	// complete holds the partitions whose final read reached its end.
	complete map[history.Partition]bool
	bounds   map[history.Partition]history.Bounds
	// processedBy holds the transactions that processed each input of a pipeline.
	processedBy map[partitionRecord][]*transaction
	// finalCommit holds a pipeline's committed offsets after healing.
	finalCommit map[history.Partition]int64
}

type transaction struct {
	id, client int64
	outcome    history.TxnOutcome
	// transactionalID is empty if the run did not record it.
	transactionalID string
	// writes are in the order in which they started.
	writes []history.Send
	inputs []partitionRecord
	// next is the same producer's next transaction, or nil.
	next *transaction
}

func readEvidence(ctx context.Context, h *history.History, found logs) (*evidence, error) {
	e := &evidence{
		History: h, logs: found,
		offsets: map[int64][]int64{}, complete: map[history.Partition]bool{},
		bounds: map[history.Partition]history.Bounds{}, processedBy: map[partitionRecord][]*transaction{},
		finalCommit: map[history.Partition]int64{},
	}
	for _, c := range h.Clients {
		if len(c.ProducerIDs) > 0 || c.TransactionalID != "" {
			e.producersRecorded = true
		}
	}
	byID := map[int64]*transaction{}
	txn := func(id int64) *transaction {
		if byID[id] == nil {
			byID[id] = &transaction{id: id}
		}
		return byID[id]
	}
	sentTo := map[int64]history.Partition{}
	err := h.Scan(ctx, history.Visitor{
		Send: func(s history.Send) {
			if s.Txn != history.None {
				txn(s.Txn).writes = append(txn(s.Txn).writes, s)
				sentTo[s.Value] = s.Partition
			} else if slices.ContainsFunc(e.rejections, func(r rejection) bool { return unansweredAt(s, r.Time) }) {
				e.pending = append(e.pending, s)
				sentTo[s.Value] = s.Partition
			}
		},
		Txn: func(t history.Txn) { txn(t.ID).outcome = t.Outcome },
		Processed: func(p history.Processed) {
			if p.Txn == history.None {
				return
			}
			t := txn(p.Txn)
			for _, r := range p.Records {
				input := partitionRecord{p.Partition, r}
				t.inputs = append(t.inputs, input)
				e.processedBy[input] = append(e.processedBy[input], t)
			}
		},
		Committed: func(c history.Committed) {
			if c.Final {
				e.finalCommit[c.Partition] = c.Offset
			}
		},
		FinalEnd: func(f history.FinalEnd) { e.complete[f.Partition] = true },
		Bounds:   func(b history.Bounds) { e.bounds[b.Partition] = b },
	})
	if err != nil {
		return nil, err
	}
	e.orderTransactions(slices.Collect(maps.Values(byID)))
	return e, e.readOffsets(ctx, sentTo)
}

// readOffsets finds where each value of sentTo was read, in the partition to which it was sent.
func (e *evidence) readOffsets(ctx context.Context, sentTo map[int64]history.Partition) error {
	note := func(p history.Partition, r history.Record) {
		if sentTo[r.Value] == p && !slices.Contains(e.offsets[r.Value], r.Offset) {
			e.offsets[r.Value] = append(e.offsets[r.Value], r.Offset)
		}
	}
	isPending := map[int64]bool{}
	for _, w := range e.pending {
		isPending[w.Value] = true
		if w.Offset != history.None {
			note(w.Partition, history.Record{Offset: w.Offset, Value: w.Value})
		}
	}
	return e.Scan(ctx, history.Visitor{
		Final: func(f history.Final) {
			for _, r := range f.Records {
				note(f.Partition, r)
			}
		},
		Poll: func(p history.Poll) {
			for _, r := range p.Records {
				if isPending[r.Value] {
					note(p.Partition, r)
				}
			}
		},
	})
}

// orderTransactions sorts the transactions that have writes, and links each to its producer's next one.
func (e *evidence) orderTransactions(all []*transaction) {
	e.transactions = slices.DeleteFunc(all, func(t *transaction) bool { return len(t.writes) == 0 })
	for _, t := range e.transactions {
		slices.SortStableFunc(t.writes, func(a, b history.Send) int { return cmp.Compare(a.Start, b.Start) })
		t.client = t.writes[0].Client
		t.transactionalID = e.Clients[t.client].TransactionalID
	}
	slices.SortFunc(e.transactions, func(a, b *transaction) int {
		return cmp.Or(cmp.Compare(a.writes[0].Start, b.writes[0].Start), cmp.Compare(a.id, b.id))
	})
	type producer struct {
		transactionalID string
		client          int64
	}
	last := map[producer]*transaction{}
	for _, t := range e.transactions {
		p := producer{transactionalID: t.transactionalID}
		if t.transactionalID == "" {
			p.client = t.client
		}
		if last[p] != nil {
			last[p].next = t
		}
		last[p] = t
	}
}

// unansweredAt says whether a write was waiting for its outcome when a line was logged.
func unansweredAt(s history.Send, logged time.Duration) bool {
	return s.Start <= logged && logged <= s.End+logDelay
}

// openAt says whether the coordinator can still have been working on the transaction when a line was logged.
func (t *transaction) openAt(logged time.Duration) bool {
	return t.writes[0].Start <= logged && logged-logDelay <= t.endedBy()
}

// endedBy returns the first acknowledgement of a later transaction, which the coordinator allows only after this one.
func (t *transaction) endedBy() time.Duration {
	for next := t.next; next != nil; next = next.next {
		for _, w := range next.writes {
			if w.Outcome == history.Acked {
				return w.End
			}
		}
	}
	if t.transactionalID == "" {
		// Another client may have taken the producer over, and the run does not say which.
		return t.writes[len(t.writes)-1].End + time.Minute
	}
	return math.MaxInt64
}

// writesTo returns the transaction's writes to the partition of that name.
func (t *transaction) writesTo(partition string) []history.Send {
	return slices.DeleteFunc(slices.Clone(t.writes), func(w history.Send) bool {
		return w.Partition.String() != partition
	})
}

// partitions returns where the transaction read and wrote.
func (t *transaction) partitions() []history.Partition {
	var all []history.Partition
	for _, w := range t.writes {
		all = append(all, w.Partition)
	}
	for _, input := range t.inputs {
		all = append(all, input.partition)
	}
	slices.SortFunc(all, history.Partition.Compare)
	return slices.Compact(all)
}

func (e *evidence) visible(w history.Send) bool { return len(e.offsets[w.Value]) > 0 }
