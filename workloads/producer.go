package workloads

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
)

// producer hands numbered records to one client, and records the outcome of each.
type producer struct {
	w        *Workload
	id       int64
	topic    string
	keyed    bool
	attempts attempts
	random   *rand.Rand
	sent     int64
	open     sync.WaitGroup // writes with no outcome yet
	// names are what the brokers call this client in their logs.
	names history.Client

	// Writes are used again, so that a write costs no allocation. The sender takes all the spent ones at once.
	spare []*write
	mu    sync.Mutex
	spent []*write
}

type write struct {
	record  kgo.Record
	payload []byte
	promise func(*kgo.Record, error)
	done    func(error)

	value, txn  int64
	start, late time.Duration
}

func (w *Workload) newProducer(topic string) *producer {
	id := w.ids.Add(1)
	return &producer{
		w: w, id: id, topic: topic, keyed: w.needsKeys(), attempts: attempts{w: w},
		random: rand.New(rand.NewPCG(uint64(w.env.Seed), uint64(id))),
		names:  history.Client{ID: id},
	}
}

func (p *producer) options(ctx context.Context, more ...kgo.Opt) []kgo.Opt {
	return append(append(p.w.options(ctx, p.id, p.attempts.watch), p.w.spec.producerOptions()...), more...)
}

// produce keeps the pipeline full at the workload's rate until the writers are told to finish.
func (w *Workload) produce() error {
	p := w.newProducer(w.topic())
	client, err := kgo.NewClient(p.options(w.writers.aborted)...)
	if err != nil {
		return err
	}
	defer p.close(client)
	for pace := w.newPace(); ; {
		now, late, more := pace.next()
		if !more {
			_ = client.Flush(w.writers.aborted) // what it leaves open, close records as unknown
			w.limit.rest(w.writers.aborted)
			return nil
		}
		p.send(client, now, late, history.None, nil)
	}
}

func (p *producer) close(client *kgo.Client) {
	client.Close()
	p.open.Wait()
}

// send starts a write. done, if any, is called after its outcome is recorded.
func (p *producer) send(client *kgo.Client, now, late time.Duration, txn int64, done func(error)) {
	next := p.nextWrite()
	next.value, next.txn, next.start, next.late, next.done = valueFor(p.id, p.sent), txn, now, late, done
	p.sent++
	stamp(next.payload, next.value)
	next.record = kgo.Record{Topic: p.topic, Value: next.payload, Timestamp: p.w.env.Started.Add(now)}
	if p.keyed {
		next.record.Key = next.payload[checksumEnd:valueEnd]
	}
	p.open.Add(1)
	p.w.spec.handOver(client, &next.record, next.promise)
}

func (p *producer) nextWrite() *write {
	if len(p.spare) == 0 {
		p.mu.Lock()
		p.spare, p.spent = p.spent, p.spare
		p.mu.Unlock()
	}
	if last := len(p.spare) - 1; last >= 0 {
		next := p.spare[last]
		p.spare = p.spare[:last]
		return next
	}
	fresh := &write{payload: newPayload(p.w.spec.Size, p.random)}
	fresh.promise = func(_ *kgo.Record, err error) { p.finish(fresh, err) }
	return fresh
}

func (p *producer) finish(ended *write, err error) {
	send := history.Send{
		Client: p.id, Partition: history.Partition{Topic: p.topic, Index: max(0, ended.record.Partition)}, Value: ended.value,
		Start: ended.start, End: p.w.now(), Late: ended.late, Txn: ended.txn, Offset: history.None, Broker: history.None,
	}
	switch {
	case err != nil:
		if send.Error = reasonOf(err); p.attempts.refused(ended.start, err) {
			send.Outcome = history.Refused
		}
	case p.w.spec.Acks != "0": // with acks=0, success means only that the bytes left
		send.Outcome, send.Offset = history.Acked, ended.record.Offset
		send.Broker = p.attempts.brokerOf(ended.record.Partition, ended.record.Offset)
	}
	if err == nil {
		p.noteProducerID(ended.record.ProducerID)
	}
	p.w.recordSend(send)
	p.w.limit.release(send.End)
	if ended.done != nil {
		ended.done(err)
	}
	if err == nil { // franz-go may still be reading a record that it failed
		p.mu.Lock()
		p.spent = append(p.spent, ended)
		p.mu.Unlock()
	}
	p.open.Done()
}
