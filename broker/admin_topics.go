package broker

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/kafkawire"
)

// TopicSpec is a topic to create: on the given Replicas, or else where Kafka puts it.
type TopicSpec backend.TopicSpec

// Request is the topic as a CreateTopics request names it.
func (t TopicSpec) Request() kmsg.CreateTopicsRequestTopic {
	topic := kmsg.CreateTopicsRequestTopic{
		Topic:             t.Name,
		NumPartitions:     int32(t.Partitions),
		ReplicationFactor: int16(t.Replication),
	}
	for i, replicas := range t.Replicas {
		topic.NumPartitions, topic.ReplicationFactor = -1, -1
		assignment := kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: replicas}
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, assignment)
	}
	for key, value := range t.Config {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	return topic
}

// CreateTopics waits until a broker knows the topics, and returns them with their effective settings.
func (c *Cluster) CreateTopics(ctx context.Context, specs ...TopicSpec) ([]history.Topic, error) {
	var converted []backend.TopicSpec
	for _, spec := range specs {
		converted = append(converted, backend.TopicSpec(spec))
	}
	return c.clusterBackend.CreateTopics(ctx, converted...)
}

func (c *kafkaCluster) CreateTopics(ctx context.Context, specs ...backend.TopicSpec) ([]history.Topic, error) {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.TimeoutMillis = int32(requestTimeout.Milliseconds())
	for _, spec := range specs {
		request.Topics = append(request.Topics, TopicSpec(spec).Request())
	}
	attempts := 0
	err := askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		attempts++
		reply, err := request.RequestWith(ctx, via)
		if err != nil {
			return err
		}
		for _, topic := range reply.Topics {
			createdEarlier := attempts > 1 && topic.ErrorCode == kerr.TopicAlreadyExists.Code
			if topic.ErrorCode != 0 && !createdEarlier {
				return fmt.Errorf("create topic %s: %w", topic.Topic, Refusal(topic.ErrorCode, topic.ErrorMessage))
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return c.describeTopics(ctx, specs)
}

func (c *kafkaCluster) describeTopics(ctx context.Context, specs []backend.TopicSpec) ([]history.Topic, error) {
	var topics []history.Topic
	for _, spec := range specs {
		topic, err := c.DescribeTopic(ctx, spec.Name)
		if err != nil {
			return nil, err
		}
		topics = append(topics, topic)
	}
	return topics, nil
}

func (c *kafkaCluster) DescribeTopic(ctx context.Context, name string) (history.Topic, error) {
	topic := history.Topic{Name: name}
	err := askAny(ctx, c.brokers(), func(via *kafkaNode) (err error) {
		topic.Replicas = nil
		for _, state := range partitionsOf(c, name) {
			topic.Replicas = append(topic.Replicas, state.Replicas)
		}
		if topic.Replicas == nil {
			return fmt.Errorf("no broker knows topic %s", name)
		}
		topic.Config, _, err = ReadConfig(ctx, via, kmsg.ConfigResourceTypeTopic, name)
		return err
	})
	return topic, err
}

func (c *kafkaCluster) DeleteTopics(ctx context.Context) error {
	return askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		names := c.userTopics()
		if len(names) == 0 {
			return nil
		}
		request := kmsg.NewPtrDeleteTopicsRequest()
		request.TopicNames = names
		for _, name := range names {
			request.Topics = append(request.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
		}
		_, err := request.RequestWith(ctx, via)
		// This attempt always fails, so that the next one sees whether the brokers have forgotten the topics.
		return errors.Join(err, fmt.Errorf("topics %v still exist", names))
	})
}

// CheckTopicName refuses a name that Kafka would.
func CheckTopicName(name string) error { return kafkawire.CheckTopicName(name) }
