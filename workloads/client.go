package workloads

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// franz-go's defaults for these are seconds long, and would be most of any outage that a run measures.
const (
	backoff        = 100 * time.Millisecond
	metadataMaxAge = 2 * time.Second
	replyMargin    = time.Second // on top of the time that a request gives the broker
)

// watcher looks at the requests that a client sends to one broker.
type watcher func(broker int32, request kafkawire.Request) kafkawire.OnReply

// options are those of every client. When ctx ends, the client's connections drop as if its process had died.
func (w *Workload) options(ctx context.Context, client int64, watch watcher) []kgo.Opt {
	connect := backingOff(w.env.Dial)
	dial := func(dialing context.Context, network, address string) (net.Conn, error) {
		if ctx.Err() != nil {
			return nil, kgo.ErrClientClosed
		}
		dialing, cancel := context.WithTimeout(dialing, w.spec.RequestTimeout)
		defer cancel()
		conn, err := connect(dialing, network, address)
		if err != nil {
			return nil, err
		}
		if broker, known := w.env.Brokers[address]; watch != nil {
			if !known {
				broker = history.None
			}
			conn = kafkawire.Tap(conn, func(request kafkawire.Request) kafkawire.OnReply { return watch(broker, request) })
		}
		return mortal{conn, context.AfterFunc(ctx, func() { conn.Close() })}, nil
	}
	return slices.Concat(w.env.Login, []kgo.Opt{
		kgo.WithContext(ctx), kgo.SeedBrokers(w.env.Seeds...), kgo.Dialer(dial),
		kgo.ClientID(fmt.Sprintf("%s-%d", w.topic(), client)), kgo.DisableClientMetrics(), kgo.AlwaysRetryEOF(),
		kgo.MetadataMinAge(backoff), kgo.MetadataMaxAge(metadataMaxAge), kgo.RequestTimeoutOverhead(replyMargin),
		kgo.RetryBackoffFn(func(int) time.Duration { return backoff }),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.FetchMaxWait(500 * time.Millisecond),
		kgo.ProduceRequestTimeout(w.spec.RequestTimeout), kgo.UnknownTopicRetries(-1),
	})
}

// backingOff repeats a dial's time-out for a moment, as the Java client fails all that waited for one connection.
// franz-go dials again for each queued request in turn, and a partition cannot move to its new leader until all have failed.
func backingOff(dial Dialer) Dialer {
	type failure struct {
		at  time.Time
		err error
	}
	var mu sync.Mutex
	failures := map[string]failure{}
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		mu.Lock()
		last := failures[address]
		mu.Unlock()
		if time.Since(last.at) < backoff/2 {
			return nil, last.err
		}
		conn, err := dial(ctx, network, address)
		if err != nil && !errors.Is(ctx.Err(), context.Canceled) {
			mu.Lock()
			defer mu.Unlock()
			failures[address] = failure{time.Now(), err}
		}
		return conn, err
	}
}

type mortal struct {
	net.Conn
	spare func() bool
}

func (m mortal) Close() error {
	m.spare()
	return m.Conn.Close()
}

// inFlight is by default 1 with limited retries, so that no request is half built when a write is declared refused.
func (s Spec) inFlight() int {
	if s.InFlight > 0 {
		return s.InFlight
	}
	if s.Retries != nil {
		return 1
	}
	return 5
}

func (s Spec) producerOptions() []kgo.Opt {
	acks := map[string]kgo.Acks{"0": kgo.NoAck(), "1": kgo.LeaderAck(), "all": kgo.AllISRAcks()}
	codecs := map[string]kgo.CompressionCodec{
		"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
		"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
	}
	options := []kgo.Opt{
		kgo.RequiredAcks(acks[s.Acks]), kgo.ProducerBatchCompression(codecs[s.Compression]),
		kgo.ProducerLinger(s.Linger), kgo.ProducerBatchMaxBytes(int32(s.BatchBytes)),
		kgo.MaxBufferedRecords(s.maxBuffered()),
		// In turn, over however many partitions there are by now. The default would steer round a sick broker.
		kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(func(string) func(*kgo.Record, int) int {
			turn := -1
			return func(_ *kgo.Record, partitions int) int {
				turn++
				return turn % partitions
			}
		})),
	}
	if !s.Idempotent() {
		options = append(options, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(s.inFlight()))
	}
	if s.Retries != nil {
		options = append(options, kgo.RecordRetries(*s.Retries))
	}
	if s.DeliveryTimeout > 0 {
		// Like the Java client, franz-go then fails a write that is in flight too, and takes a new producer epoch.
		options = append(options, kgo.RecordDeliveryTimeout(s.DeliveryTimeout), kgo.AllowIdempotentProduceCancellation())
	}
	return options
}

// reasonOf names an error briefly enough to count by.
func reasonOf(err error) string {
	if code, ok := errors.AsType[*kerr.Error](err); ok {
		return code.Message
	}
	switch {
	case errors.Is(err, kgo.ErrClientClosed), errors.Is(err, context.Canceled):
		return "client closed"
	case errors.Is(err, kgo.ErrRecordRetries):
		return "out of retries"
	case errors.Is(err, kgo.ErrRecordTimeout):
		return "delivery timeout"
	case errors.Is(err, kgo.ErrMaxBuffered):
		return "buffer full"
	default:
		return "client error"
	}
}
