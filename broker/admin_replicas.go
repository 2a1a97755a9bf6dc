package broker

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// spanOffsets is how many offsets one digest covers when replicas are compared.
const spanOffsets = 1024

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func (n *kafkaNode) Offsets(ctx context.Context, p history.Partition) (backend.Offsets, error) {
	end, err := kafkawire.ListOffset(ctx, n, kafkawire.OffsetQuery{
		Topic: p.Topic, Partition: p.Index, Timestamp: kafkawire.LatestOffset, AnyReplica: true,
	})
	if err != nil {
		return backend.Offsets{}, err
	}
	fetched, err := n.fetch(ctx, p, end)
	offsets := backend.Offsets{
		LogStart:      fetched.LogStartOffset,
		HighWatermark: fetched.HighWatermark,
		LogEnd:        end,
	}
	return offsets, err
}

func (n *kafkaNode) EpochEnd(ctx context.Context, p history.Partition, epoch int32) (int64, error) {
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{
		Topic: p.Topic,
		Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{
			{Partition: p.Index, CurrentLeaderEpoch: history.None, LeaderEpoch: epoch},
		},
	}}
	reply, err := request.RequestWith(ctx, n)
	if err != nil {
		return history.None, err
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return history.None, kafkawire.ErrEmptyAnswer
	}
	answer := reply.Topics[0].Partitions[0]
	return answer.EndOffset, kerr.ErrorForCode(answer.ErrorCode)
}

type fetchedPartition = kmsg.FetchResponseTopicPartition

func (n *kafkaNode) fetch(ctx context.Context, p history.Partition, offset int64) (fetchedPartition, error) {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition = p.Index
	partition.FetchOffset = offset
	partition.PartitionMaxBytes = 8 << 20
	request := kmsg.NewPtrFetchRequest()
	request.ReplicaID = kafkawire.DebuggingReplica
	request.SessionEpoch = history.None
	topic := kmsg.FetchRequestTopic{Topic: p.Topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}}
	request.Topics = []kmsg.FetchRequestTopic{topic}
	reply, err := request.RequestWith(ctx, n)
	if err != nil {
		return fetchedPartition{}, err
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return fetchedPartition{}, errors.Join(kafkawire.ErrEmptyAnswer, kerr.ErrorForCode(reply.ErrorCode))
	}
	answer := reply.Topics[0].Partitions[0]
	return answer, kerr.ErrorForCode(answer.ErrorCode)
}

func (c *kafkaCluster) ReadReplicas(
	ctx context.Context, p history.Partition, below int64, timeout time.Duration,
) ([]history.ReplicaLog, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(timeout, func() { cancel(fmt.Errorf("no progress for %s", timeout)) })
	defer stalled.Stop()
	state, known := c.Partition(p)
	if !known {
		return nil, fmt.Errorf("no broker knows %s", p)
	}
	var from int64 // Every replica has the log from this offset on.
	for _, id := range state.Replicas {
		err := Await(ctx, func() error {
			offsets, err := c.node(id).Offsets(ctx, p)
			from = max(from, offsets.LogStart)
			return err
		})
		if err != nil {
			return nil, onNode(c.node(id).Name, err)
		}
	}
	var logs []history.ReplicaLog
	for _, id := range state.Replicas {
		log := history.ReplicaLog{Partition: p, Node: id, From: from, Below: below}
		if err := c.node(id).digestLog(ctx, &log, func() { stalled.Reset(timeout) }); err != nil {
			return nil, onNode(c.node(id).Name, err)
		}
		logs = append(logs, log)
	}
	return logs, nil
}

// digestLog fills in the log's spans from the node's own replica.
func (n *kafkaNode) digestLog(ctx context.Context, log *history.ReplicaLog, progress func()) error {
	for next := log.From; next < log.Below; progress() {
		// A follower serves nothing above its own high watermark, which trails the leader's.
		err := Await(ctx, func() error {
			fetched, err := n.fetch(ctx, log.Partition, next)
			reached := digest(log, fetched.RecordBatches)
			if reached <= next {
				return errors.Join(fmt.Errorf("nothing at offset %d", next), err)
			}
			next = reached
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// digest adds whole batches to the log's spans, and returns the offset after the last.
// Followers copy batches byte for byte, the leader's epoch included.
func digest(log *history.ReplicaLog, batches []byte) (next int64) {
	// These are positions in the header of a record batch.
	const lengthAt, bodyAt, lastDeltaAt, header = 8, 12, 23, 27
	for len(batches) >= header {
		first := int64(binary.BigEndian.Uint64(batches))
		size := bodyAt + int(binary.BigEndian.Uint32(batches[lengthAt:]))
		if first >= log.Below {
			return log.Below
		}
		if size < header || size > len(batches) { // A broker may cut the last batch short.
			break
		}
		if n := len(log.Spans); n == 0 || log.Spans[n-1].First/spanOffsets != first/spanOffsets {
			log.Spans = append(log.Spans, history.Span{First: first})
		}
		span := &log.Spans[len(log.Spans)-1]
		span.Last = first + int64(binary.BigEndian.Uint32(batches[lastDeltaAt:]))
		span.Digest = uint64(crc32.Update(uint32(span.Digest), castagnoli, batches[:size]))
		next, batches = span.Last+1, batches[size:]
	}
	return next
}
