package broker

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
)

func (c *kafkaCluster) ElectLeaders(ctx context.Context, partitions []history.Partition, unclean bool) error {
	request := kmsg.NewPtrElectLeadersRequest()
	if unclean {
		request.ElectionType = 1
	}
	byTopic := map[string][]int32{}
	for _, p := range partitions {
		byTopic[p.Topic] = append(byTopic[p.Topic], p.Index)
	}
	for topic, indexes := range byTopic {
		request.Topics = append(request.Topics, kmsg.ElectLeadersRequestTopic{Topic: topic, Partitions: indexes})
	}
	return askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		reply, err := request.RequestWith(ctx, via)
		if err != nil {
			return err
		}
		err = kerr.ErrorForCode(reply.ErrorCode)
		for _, topic := range reply.Topics {
			for _, p := range topic.Partitions {
				if p.ErrorCode != kerr.ElectionNotNeeded.Code { // That code means that an earlier attempt got through.
					err = errors.Join(err, Refusal(p.ErrorCode, p.ErrorMessage))
				}
			}
		}
		return err
	})
}

func (c *kafkaCluster) Reassign(ctx context.Context, replicas map[history.Partition][]int32) error {
	byTopic := map[string][]kmsg.AlterPartitionAssignmentsRequestTopicPartition{}
	for p, ids := range replicas {
		move := kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: p.Index, Replicas: ids}
		byTopic[p.Topic] = append(byTopic[p.Topic], move)
	}
	request := kmsg.NewPtrAlterPartitionAssignmentsRequest()
	for name, moves := range byTopic {
		topic := kmsg.AlterPartitionAssignmentsRequestTopic{Topic: name, Partitions: moves}
		request.Topics = append(request.Topics, topic)
	}
	return askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		reply, err := request.RequestWith(ctx, via)
		if err != nil {
			return err
		}
		err = Refusal(reply.ErrorCode, reply.ErrorMessage)
		for _, topic := range reply.Topics {
			for _, p := range topic.Partitions {
				err = errors.Join(err, Refusal(p.ErrorCode, p.ErrorMessage))
			}
		}
		return err
	})
}

func (c *kafkaCluster) CreatePartitions(ctx context.Context, counts map[string]int) error {
	request := kmsg.NewPtrCreatePartitionsRequest()
	for topic, count := range counts {
		request.Topics = append(request.Topics, kmsg.CreatePartitionsRequestTopic{Topic: topic, Count: int32(count)})
	}
	return askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		reply, err := request.RequestWith(ctx, via)
		if err != nil {
			return err
		}
		for _, topic := range reply.Topics {
			if topic.ErrorCode != kerr.InvalidPartitions.Code { // That code means that an earlier attempt got through.
				err = errors.Join(err, Refusal(topic.ErrorCode, topic.ErrorMessage))
			}
		}
		return err
	})
}
