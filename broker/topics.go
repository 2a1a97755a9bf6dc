package broker

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
)

// TopicSpec is a topic to create: on the given Replicas, or else where Kafka puts it.
type TopicSpec struct {
	Name                    string
	Replicas                [][]int32
	Partitions, Replication int
	Config                  map[string]string
}

// Request is the topic as a CreateTopics request names it.
func (t TopicSpec) Request() kmsg.CreateTopicsRequestTopic {
	topic := kmsg.CreateTopicsRequestTopic{Topic: t.Name, NumPartitions: int32(t.Partitions), ReplicationFactor: int16(t.Replication)}
	for i, replicas := range t.Replicas {
		topic.NumPartitions, topic.ReplicationFactor = -1, -1
		topic.ReplicaAssignment = append(topic.ReplicaAssignment, kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(i), Replicas: replicas})
	}
	for key, value := range t.Config {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &value})
	}
	return topic
}

// CreateTopics waits until a broker knows the topics, and returns them with their effective settings.
func (c *Cluster) CreateTopics(ctx context.Context, specs ...TopicSpec) ([]history.Topic, error) {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.TimeoutMillis = int32(askTimeout.Milliseconds())
	for _, spec := range specs {
		request.Topics = append(request.Topics, spec.Request())
	}
	retried := false
	err := c.Ask(ctx, func(via *Node) error {
		if c.existing != nil { // creating its topic is how a drill claims the cluster
			return nil
		}
		defer func() { retried = true }()
		reply, err := request.RequestWith(ctx, via)
		if err != nil {
			return err
		}
		for _, topic := range reply.Topics {
			ours := retried && topic.ErrorCode == kerr.TopicAlreadyExists.Code // an earlier attempt got through
			if topic.ErrorCode != 0 && !ours {
				return fmt.Errorf("create topic %s: %w", topic.Topic, Refusal(topic.ErrorCode, topic.ErrorMessage))
			}
		}
		return nil
	})
	topics := make([]history.Topic, len(specs))
	for i := 0; i < len(specs) && err == nil; i++ {
		topics[i], err = c.DescribeTopic(ctx, specs[i].Name)
	}
	return topics, err
}

// DescribeTopic reads a topic's placement and effective settings back from the cluster.
func (c *Cluster) DescribeTopic(ctx context.Context, name string) (history.Topic, error) {
	topic := history.Topic{Name: name}
	err := c.Ask(ctx, func(via *Node) (err error) {
		topic.Replicas = nil
		for _, state := range c.Partitions(name) {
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

// DeleteTopics removes every topic but Kafka's own, and waits until all brokers have forgotten them.
func (c *Cluster) DeleteTopics(ctx context.Context) error {
	return c.Ask(ctx, func(via *Node) error {
		request := kmsg.NewPtrDeleteTopicsRequest()
		for _, name := range c.topicNames() {
			request.TopicNames = append(request.TopicNames, name)
			request.Topics = append(request.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
		}
		if len(request.Topics) == 0 {
			return nil
		}
		_, err := request.RequestWith(ctx, via)
		return errors.Join(err, fmt.Errorf("topics %v still exist", request.TopicNames))
	})
}

func (c *Cluster) topicNames() (names []string) {
	c.observer.mu.Lock()
	defer c.observer.mu.Unlock()
	for p := range c.observer.partitions {
		if p.Index == 0 && p.Topic != "__consumer_offsets" && p.Topic != "__transaction_state" {
			names = append(names, p.Topic)
		}
	}
	return names
}

var topicName = regexp.MustCompile(`^[A-Za-z0-9._-]{1,249}$`)

// CheckTopicName refuses a name that Kafka would.
func CheckTopicName(name string) error {
	if !topicName.MatchString(name) || name == "." || name == ".." {
		return fmt.Errorf("%q cannot name a topic; use letters, digits, dots, dashes and underscores", name)
	}
	return nil
}
