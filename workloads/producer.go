package workloads

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
)

// producer gives numbered records to one franz-go client, and records the outcome of each.
type producer struct {
	w        *Workload
	id       int64
	identity history.Client
	topic    string
	keyed    bool
	attempts attempts
	random   *rand.Rand
	sent     int64
	// open counts the writes that have no outcome yet.
	open sync.WaitGroup

	// Writes are reused, so that a write costs no allocation. Promises put them in finished, under mu.
	// The sender takes them from free, which needs no lock, and swaps the two lists when free is empty.
	free     []*write
	mu       sync.Mutex
	finished []*write
}

// write is one record on its way to the cluster.
type write struct {
	record  kgo.Record
	payload []byte
	promise func(*kgo.Record, error)
	done    func(error)

	value, txn  int64
	start, late time.Duration

	// These are set only in the keyed pattern. deletable says that the key may be deleted later, and deletes is the
	// key that this tombstone deletes for good.
	key       history.Key
	deletable bool
	deletes   *deletableKey
}

func (w *Workload) newProducer(topic string) *producer {
	id := w.nextID()
	return &producer{
		w: w, id: id, topic: topic, keyed: w.needsKeys(), attempts: attempts{w: w},
		random: rand.New(rand.NewPCG(uint64(w.env.Seed), uint64(id))),
	}
}

func (p *producer) options(ctx context.Context, more ...kgo.Opt) []kgo.Opt {
	return slices.Concat(p.w.clientOptions(ctx, p.id, p.attempts.watch), p.w.spec.producerOptions(), more)
}

// close returns when every write has its outcome recorded.
func (p *producer) close(client *kgo.Client) {
	client.Close()
	p.open.Wait()
}

// send starts a write. Unless done is nil, it is called after the outcome is recorded.
func (p *producer) send(client *kgo.Client, now, late time.Duration, txn int64, done func(error)) {
	next := p.nextWrite()
	next.value = valueFor(p.id, p.sent)
	next.txn = txn
	next.start = now
	next.late = late
	next.done = done
	p.sent++
	setValue(next.payload, next.value)
	next.record = kgo.Record{Topic: p.topic, Value: next.payload, Timestamp: p.w.env.Started.Add(now)}
	if p.keyed {
		next.record.Key = next.payload[checksumEnd:valueEnd]
	}
	if p.w.pattern.repeatsKeys {
		p.chooseKey(next)
	}
	p.open.Add(1)
	p.enqueue(client, next)
}

// enqueue puts a write in the client's buffer. If the buffer stays full for MaxBlock, the write fails.
func (p *producer) enqueue(client *kgo.Client, next *write) {
	spec := &p.w.spec
	if spec.MaxBlock == nil {
		client.Produce(context.Background(), &next.record, next.promise)
		return
	}
	// A context with a deadline would also cancel the record after it was buffered, which max.block.ms does not.
	deadline := time.Now().Add(*spec.MaxBlock)
	for client.BufferedProduceRecords() >= int64(spec.maxBuffered()) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	client.TryProduce(context.Background(), &next.record, next.promise)
}

func (p *producer) nextWrite() *write {
	if len(p.free) == 0 {
		p.mu.Lock()
		p.free, p.finished = p.finished, p.free
		p.mu.Unlock()
	}
	if last := len(p.free) - 1; last >= 0 {
		next := p.free[last]
		p.free = p.free[:last]
		return next
	}
	fresh := &write{payload: newPayload(p.w.spec.Size, p.random)}
	fresh.promise = func(_ *kgo.Record, err error) { p.finish(fresh, err) }
	return fresh
}

// finish records the outcome of a write.
func (p *producer) finish(ended *write, err error) {
	record := &ended.record
	send := history.Send{
		Client:    p.id,
		Partition: p.w.partition(p.topic, max(0, record.Partition)),
		Value:     ended.value,
		Start:     ended.start,
		End:       p.w.now(),
		Late:      ended.late,
		Txn:       ended.txn,
		Offset:    history.None,
		Broker:    history.None,
		Key:       ended.key,
	}
	switch {
	case err != nil:
		send.Error = errorName(err)
		if p.attempts.refused(ended.start, err) {
			send.Outcome = history.Refused
		}
	case p.w.spec.Acks != "0": // With acks=0, success means only that the bytes were sent.
		send.Outcome = history.Acked
		send.Offset = record.Offset
		send.Broker = p.attempts.brokerOf(record.Partition, record.Offset)
		if ended.deletable || ended.deletes != nil {
			p.w.deletions.noteAcked(ended, send)
		}
	}
	if err == nil {
		p.recordProducerID(record.ProducerID)
	}
	p.w.recordSend(send)
	p.w.limit.release(send.End)
	if ended.done != nil {
		ended.done(err)
	}
	// A failed write is not reused, because franz-go may still be reading its record.
	if err == nil {
		p.mu.Lock()
		p.finished = append(p.finished, ended)
		p.mu.Unlock()
	}
	p.open.Done()
}
