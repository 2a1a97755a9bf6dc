package workloads

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

// maxBuffered is how many writes a producer may have waiting for their answer.
func (s Spec) maxBuffered() int { return min(s.Outstanding, max(1, 64<<20/s.Size)) }

// handOver gives a record to the client. If the client's buffer stays full for MaxBlock, the write fails.
func (s *Spec) handOver(client *kgo.Client, record *kgo.Record, promise func(*kgo.Record, error)) {
	if s.MaxBlock == nil {
		client.Produce(context.Background(), record, promise)
		return
	}
	// A context with a deadline would also cancel the record after it was buffered, which max.block.ms does not.
	deadline := time.Now().Add(*s.MaxBlock)
	for client.BufferedProduceRecords() >= int64(s.maxBuffered()) && time.Now().Before(deadline) {
		time.Sleep(time.Millisecond)
	}
	client.TryProduce(context.Background(), record, promise)
}
