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
)

// A broker answers this replica ID from its own log, whether or not it leads.
const debuggingReplica = -2

// spanOffsets is how finely replicas are compared.
const spanOffsets = 1024

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Offsets are the bounds of one replica's log.
type Offsets struct {
	LogStart, HighWatermark, LogEnd int64
}

// Offsets asks the node about its own replica.
func (n *Node) Offsets(ctx context.Context, p history.Partition) (Offsets, error) {
	const latest = -1
	request := kmsg.NewPtrListOffsetsRequest()
	request.ReplicaID = debuggingReplica
	request.Topics = []kmsg.ListOffsetsRequestTopic{{Topic: p.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{
		{Partition: p.Index, CurrentLeaderEpoch: history.None, Timestamp: latest},
	}}}
	reply, err := request.RequestWith(ctx, n)
	if err != nil {
		return Offsets{}, err
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return Offsets{}, errors.New("an empty answer")
	}
	end := reply.Topics[0].Partitions[0]
	if err := kerr.ErrorForCode(end.ErrorCode); err != nil {
		return Offsets{}, err
	}
	fetched, err := n.fetch(ctx, p, end.Offset)
	return Offsets{fetched.LogStartOffset, fetched.HighWatermark, end.Offset}, err
}

// EpochEnd asks a partition's leader where a leader epoch ends in its log.
func (n *Node) EpochEnd(ctx context.Context, p history.Partition, epoch int32) (int64, error) {
	request := kmsg.NewPtrOffsetForLeaderEpochRequest()
	request.Topics = []kmsg.OffsetForLeaderEpochRequestTopic{{Topic: p.Topic, Partitions: []kmsg.OffsetForLeaderEpochRequestTopicPartition{
		{Partition: p.Index, CurrentLeaderEpoch: history.None, LeaderEpoch: epoch},
	}}}
	reply, err := request.RequestWith(ctx, n)
	if err != nil {
		return history.None, err
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return history.None, errors.New("an empty answer")
	}
	return reply.Topics[0].Partitions[0].EndOffset, kerr.ErrorForCode(reply.Topics[0].Partitions[0].ErrorCode)
}

func (n *Node) fetch(ctx context.Context, p history.Partition, offset int64) (none kmsg.FetchResponseTopicPartition, _ error) {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.Partition, partition.FetchOffset, partition.PartitionMaxBytes = p.Index, offset, 8<<20
	request := kmsg.NewPtrFetchRequest()
	request.ReplicaID, request.SessionEpoch = debuggingReplica, history.None
	request.Topics = []kmsg.FetchRequestTopic{{Topic: p.Topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	reply, err := request.RequestWith(ctx, n)
	if err != nil {
		return none, err
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return none, errors.Join(errors.New("an empty answer"), kerr.ErrorForCode(reply.ErrorCode))
	}
	return reply.Topics[0].Partitions[0], kerr.ErrorForCode(reply.Topics[0].Partitions[0].ErrorCode)
}

// ReadReplicas digests every replica's own copy of a partition, below an offset that all of them have.
// It gives up when a replica has given nothing new for patience.
func (c *Cluster) ReadReplicas(ctx context.Context, p history.Partition, below int64, patience time.Duration) ([]history.ReplicaLog, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(patience, func() { cancel(fmt.Errorf("no progress for %s", patience)) })
	defer stalled.Stop()
	state, _ := c.Partition(p)
	var from int64
	for _, id := range state.Replicas {
		err := Await(ctx, func() error {
			offsets, err := c.Node(id).Offsets(ctx, p)
			from = max(from, offsets.LogStart)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.Node(id).Name, err)
		}
	}
	var logs []history.ReplicaLog
	for _, id := range state.Replicas {
		log := history.ReplicaLog{Partition: p, Node: id, From: from, Below: below}
		for next := from; next < below; {
			// A follower serves nothing above its own high watermark, which trails the leader's.
			err := Await(ctx, func() error {
				fetched, err := c.Node(id).fetch(ctx, p, next)
				if reached := digest(&log, fetched.RecordBatches); reached > next {
					next = reached
					stalled.Reset(patience)
					return nil
				}
				return errors.Join(fmt.Errorf("nothing at offset %d", next), err)
			})
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.Node(id).Name, err)
			}
		}
		logs = append(logs, log)
	}
	return logs, nil
}

// digest adds whole batches to the log's spans, and returns the offset after the last.
// Followers copy batches byte for byte, the leader's epoch included.
func digest(log *history.ReplicaLog, batches []byte) (next int64) {
	const lengthAt, bodyAt, lastDeltaAt, header = 8, 12, 23, 27
	for len(batches) >= header {
		first := int64(binary.BigEndian.Uint64(batches))
		size := bodyAt + int(binary.BigEndian.Uint32(batches[lengthAt:]))
		if first >= log.Below {
			return log.Below
		}
		if size < header || size > len(batches) { // the broker cuts the last batch short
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
