package workloads

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
)

// franz-go's defaults for these are seconds long, and would be most of any outage that a run measures.
const (
	retryBackoff   = 100 * time.Millisecond
	metadataMaxAge = 2 * time.Second
	// replyMargin is how long a client waits for a reply beyond the time that the request gives the broker.
	replyMargin = time.Second
)

// maxBufferedBytes bounds the payloads that one producer holds.
const maxBufferedBytes = 64 << 20

const franzName = "franz-go"

var acksByName = map[string]kgo.Acks{"0": kgo.NoAck(), "1": kgo.LeaderAck(), "all": kgo.AllISRAcks()}

var codecsByName = map[string]kgo.CompressionCodec{
	"none":   kgo.NoCompression(),
	"gzip":   kgo.GzipCompression(),
	"snappy": kgo.SnappyCompression(),
	"lz4":    kgo.Lz4Compression(),
	"zstd":   kgo.ZstdCompression(),
}

// franzClient produces with franz-go, inside this process.
func franzClient() producerClient {
	return producerClient{start: startFranzProducers, describe: describeFranz}
}

func startFranzProducers(w *Workload) {
	if w.pattern.obeysMaxRate && w.env.MaxRate > 0 {
		w.limit = newRateLimit(w.env.MaxRate)
	}
	for index := range w.spec.Producers {
		w.startClient(w.producers, "a producer", func() error { return w.pattern.produce(w, index) })
	}
}

func describeFranz(w *Workload, described *history.Workload) {
	s := w.spec
	described.Client = franzName
	described.Settings = map[string]string{
		"producers":        strconv.Itoa(s.Producers),
		"rate":             strconv.Itoa(s.Rate),
		"size":             strconv.Itoa(s.Size),
		"linger":           s.Linger.String(),
		"compression":      s.Compression,
		"request-timeout":  s.RequestTimeout.String(),
		"retry-backoff":    retryBackoff.String(),
		"metadata-max-age": metadataMaxAge.String(),
		"in-flight":        strconv.Itoa(s.inFlight()),
	}
	if s.Rack != "" {
		described.Settings["rack"] = s.Rack
	}
	if s.Retries != nil {
		described.Settings["retries"] = strconv.Itoa(*s.Retries)
	}
}

// clientOptions returns the options of every franz-go client, followed by more. The client stops when ctx ends.
func (w *Workload) clientOptions(ctx context.Context, id int64, watch watcher, more ...kgo.Opt) []kgo.Opt {
	common := w.env.Connection.Options(
		kgo.WithContext(ctx),
		kgo.Dialer(w.dialer(ctx, w.env.Connection.Dial, watch)),
		kgo.ClientID(fmt.Sprintf("%s-%d", w.topic(), id)),
		kgo.AlwaysRetryEOF(),
		kgo.MetadataMinAge(retryBackoff),
		kgo.MetadataMaxAge(metadataMaxAge),
		kgo.RequestTimeoutOverhead(replyMargin),
		kgo.RetryBackoffFn(func(int) time.Duration { return retryBackoff }),
		kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxWait(500*time.Millisecond),
		kgo.ProduceRequestTimeout(w.spec.RequestTimeout),
		kgo.UnknownTopicRetries(-1),
	)
	return append(common, more...)
}

// newClient returns a client with the common options and more, whose requests nobody watches.
func (w *Workload) newClient(ctx context.Context, id int64, more ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(w.clientOptions(ctx, id, nil, more...)...)
}

func (s Spec) producerOptions() []kgo.Opt {
	partitioner := roundRobin
	if s.pattern().repeatsKeys {
		partitioner = keepPartition
	}
	options := []kgo.Opt{
		kgo.RequiredAcks(acksByName[s.Acks]),
		kgo.ProducerBatchCompression(codecsByName[s.Compression]),
		kgo.ProducerLinger(s.Linger),
		kgo.ProducerBatchMaxBytes(int32(s.BatchBytes)),
		kgo.MaxBufferedRecords(s.maxBuffered()),
		kgo.RecordPartitioner(kgo.BasicConsistentPartitioner(partitioner)),
	}
	if !s.Idempotent() {
		options = append(options, kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(s.inFlight()))
	}
	if s.Retries != nil {
		options = append(options, kgo.RecordRetries(*s.Retries))
	}
	if s.DeliveryTimeout > 0 {
		// Like the Java client, franz-go then fails a write that is in flight too, and takes a new producer epoch.
		options = append(options,
			kgo.RecordDeliveryTimeout(s.DeliveryTimeout),
			kgo.AllowIdempotentProduceCancellation(),
		)
	}
	return options
}

// roundRobin takes a topic's partitions in turn, however many there are by now.
// franz-go's default partitioner would avoid a slow broker, and so hide its outage.
func roundRobin(string) func(*kgo.Record, int) int {
	turn := -1
	return func(_ *kgo.Record, partitions int) int {
		turn++
		return turn % partitions
	}
}

// inFlight is how many requests a producer may have waiting on one broker. With limited retries the default is 1,
// so that no request is half built when a write is declared refused.
func (s Spec) inFlight() int {
	switch {
	case s.InFlight > 0:
		return s.InFlight
	case s.Retries != nil:
		return 1
	default:
		return 5
	}
}

// maxBuffered is how many writes a producer may have waiting for their answer.
func (s Spec) maxBuffered() int { return min(s.Outstanding, max(1, maxBufferedBytes/s.Size)) }
