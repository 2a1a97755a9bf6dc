package reconcile

import (
	"fmt"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
)

// attempt is one attempt to append a batch, with the write that each of its records belongs to.
type attempt struct {
	*capture.Produce
	// fed says that ackproof sent it, for the application to consume.
	fed    bool
	txn    *transaction
	writes []*write
}

func (a *attempt) idempotent() bool { return a.Producer.ID != history.None }

// write is one record that a client gave to its producer, with all the attempts to append it.
type write struct {
	value int64
	// first and last are its first and its latest attempt, and acked is the first that was acknowledged, or nil.
	first, last, acked *attempt
	// index is its place in the first attempt.
	index int
	// offset is the acknowledged one, or else the first at which it was read, or history.None.
	offset int64
	// original is the first write of the same record. It is the write itself unless the record was sent again.
	original *write

	mayBeAppended, inFinalRead bool
}

func (w *write) id() string     { return w.first.ID(w.index) }
func (w *write) digest() uint64 { return w.first.Digests[w.index] }

func (w *write) outcome() history.Outcome {
	switch {
	case w.acked != nil:
		return history.Acked
	case w.mayBeAppended:
		return history.Unknown
	default:
		return history.Refused
	}
}

// failedBy says that by that time its producer had a reason to send the record again.
func (w *write) failedBy(at time.Duration) bool {
	unanswered := w.acked == nil && w.last.Acks != "0"
	return w.last.End <= at && (unanswered || w.first.txn.aborted())
}

// recordKey names one of the application's records: by its ID, or by its content if it has none.
type recordKey struct {
	topic  string
	id     string
	digest uint64
}

// batchKey names a batch of an idempotent producer, as a broker does.
type batchKey struct {
	partition history.Partition
	producer  capture.Producer
	sequence  int32
}

// writes holds every write. The value of a write is its place in all, counted from one.
type writes struct {
	all []*write
	// latest holds the latest write of each record.
	latest  map[recordKey]*write
	batches map[batchKey]*attempt

	// indistinct counts the writes that may be either a new record or an earlier one again.
	indistinct int64
	// trustsContent says that records with no ID and the same content are taken for one record.
	trustsContent bool
}

// findWrites takes attempts in the order of their starts. If the application turns out to send different records with
// the same content, then content cannot show a retry either, and each such attempt counts as a write of its own.
func findWrites(attempts []*attempt) *writes {
	ws := groupAttempts(attempts, true)
	if indistinct := ws.indistinct; indistinct > 0 {
		ws = groupAttempts(attempts, false)
		ws.indistinct = indistinct
	}
	return ws
}

func groupAttempts(attempts []*attempt, trustsContent bool) *writes {
	ws := &writes{latest: map[recordKey]*write{}, batches: map[batchKey]*attempt{}, trustsContent: trustsContent}
	for _, a := range attempts {
		ws.add(a)
	}
	return ws
}

func (ws *writes) add(a *attempt) {
	key := batchKey{a.Partition, a.Producer, a.Sequence}
	earlier := ws.batches[key]
	if a.idempotent() {
		ws.batches[key] = a
	}
	a.writes = make([]*write, len(a.Digests))
	// A client with a bug may use a sequence number again for other records. Those are new writes.
	retried := earlier != nil && slices.Equal(earlier.Digests, a.Digests)
	for i := range a.writes {
		if retried {
			a.writes[i] = earlier.writes[i]
		} else {
			a.writes[i] = ws.writeOf(a, i)
		}
		a.writes[i].addAttempt(a, i)
	}
}

// writeOf returns the write that the i-th record of an attempt retries, or a new one.
func (ws *writes) writeOf(a *attempt, i int) *write {
	key := recordKey{topic: a.Partition.Topic, id: a.ID(i)}
	if key.id == "" {
		key.digest = a.Digests[i]
	}
	earlier := ws.latest[key]
	switch {
	case earlier == nil:
	case key.id == "" && !ws.trustsContent:
		earlier = nil
	case earlier.last != a && earlier.failedBy(a.Start):
		if a.retries(earlier, i) {
			return earlier
		}
	case key.id == "":
		ws.indistinct++
	}
	w := &write{value: int64(len(ws.all) + 1), first: a, index: i, offset: history.None}
	w.original = w
	if earlier != nil {
		w.original = earlier.original
	}
	ws.all = append(ws.all, w)
	ws.latest[key] = w
	return w
}

// retries says that the i-th record is the producer's own retry of a failed write, and not the application's.
// An idempotent producer gives a write another sequence number only if it knows that the write was not appended.
func (a *attempt) retries(failed *write, i int) bool {
	same := a.Partition == failed.first.Partition && a.txn == failed.first.txn && a.Digests[i] == failed.digest()
	return same && failed.acked == nil && (!a.idempotent() || !failed.mayBeAppended)
}

func (w *write) addAttempt(a *attempt, i int) {
	w.last = a
	w.mayBeAppended = w.mayBeAppended || a.Outcome != history.Refused
	if a.Outcome == history.Acked && w.acked == nil {
		w.acked = a
		if a.Offset >= 0 {
			w.offset = a.Offset + int64(i)
		}
	}
}

// withValue returns nil for a value that was only read.
func (ws *writes) withValue(value int64) *write {
	if value > int64(len(ws.all)) {
		return nil
	}
	return ws.all[value-1]
}

// withID returns the first write of the record that has that ID in a topic, or nil.
func (ws *writes) withID(topic, id string) *write {
	if latest := ws.latest[recordKey{topic: topic, id: id}]; latest != nil && id != "" {
		return latest.original
	}
	return nil
}

func (r *Run) saveWrites(recorder *history.Recorder, clients *clients) {
	for _, w := range r.writes.all {
		send := w.send()
		send.Client = clients.producerOf(w.first)
		if w.acked == nil && w.id() == "" && !r.writes.trustsContent {
			// Which of several equal records is this one's is a guess, so it takes no part in its client's order.
			send.Client = 0
		}
		recorder.Send(send)
		if w.original != w {
			recorder.Resend(history.Resend{Value: w.value, First: w.original.value})
		}
		if w.id() != "" {
			logID(recorder, send.Start, w.value, w.id())
		}
	}
}

func (w *write) send() history.Send {
	send := history.Send{
		Partition: w.first.Partition,
		Value:     w.value,
		// The records of a batch start a nanosecond apart, so that they have an order.
		Start:   w.first.Start - time.Duration(len(w.first.Digests)-w.index),
		End:     w.last.End,
		Outcome: w.outcome(),
		Error:   w.last.Error,
		Txn:     w.first.txn.number(),
		Offset:  history.None,
		Broker:  history.None,
	}
	if w.acked != nil {
		send.End, send.Broker, send.Error = w.acked.End, w.acked.Broker, ""
		if w.acked.Offset >= 0 {
			send.Offset = w.offset
		}
	}
	return send
}

func logID(recorder *history.Recorder, at time.Duration, value int64, id string) {
	recorder.Log(history.RecordIDLog, at, fmt.Sprintf("%d %q", value, id))
}
