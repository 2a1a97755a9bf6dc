package kafkawire

import (
	"context"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// These are the special timestamps of a ListOffsets request.
const (
	LatestOffset        = -1
	EarliestOffset      = -2
	EarliestLocalOffset = -4
)

// DebuggingReplica is the replica ID that a broker answers from its own log, whether or not it leads.
const DebuggingReplica = -2

// OffsetQuery asks for one offset of one partition.
type OffsetQuery struct {
	Topic     string
	Partition int32
	Timestamp int64
	// ReadCommitted makes the latest offset the last stable one.
	ReadCommitted bool
	// AnyReplica lets a follower answer, and makes the latest offset the end of its log.
	AnyReplica bool
}

// ListOffset sends the query. Like Kafka, it gives the offset -1 with an error.
func ListOffset(ctx context.Context, via kmsg.Requestor, query OffsetQuery) (int64, error) {
	request := kmsg.NewPtrListOffsetsRequest()
	if query.ReadCommitted {
		request.IsolationLevel = 1
	}
	if query.AnyReplica {
		request.ReplicaID = DebuggingReplica
	}
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Partition, partition.Timestamp = query.Partition, query.Timestamp
	request.Topics = []kmsg.ListOffsetsRequestTopic{
		{Topic: query.Topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}},
	}
	reply, err := request.RequestWith(ctx, via)
	if err != nil {
		return -1, err
	}
	if len(reply.Topics) != 1 || len(reply.Topics[0].Partitions) != 1 {
		return -1, ErrEmptyAnswer
	}
	answer := reply.Topics[0].Partitions[0]
	return answer.Offset, kerr.ErrorForCode(answer.ErrorCode)
}
