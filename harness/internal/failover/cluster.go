package failover

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
)

const requestTimeout = 10 * time.Second

// Cluster is one of a drill's two clusters.
type Cluster struct {
	Name       string
	Connection backend.Connection
	// Topic says how to create a topic there.
	Topic func(name string) broker.TopicSpec
}

// cluster is a Cluster with a client for the drill's own requests.
type cluster struct {
	Cluster
	client *kgo.Client
	admin  *kadm.Client
	// checkpoints is nil until a group's offsets are asked for and the mirror has not synced them.
	checkpoints *checkpoints
}

func (c Cluster) open() (*cluster, error) {
	// kadm answers from the client's cache while that is younger than the least age.
	client, err := kgo.NewClient(c.Connection.Options(
		kgo.ClientID("ackproof-drill"), kgo.MetadataMinAge(10*time.Millisecond), kgo.RetryTimeout(requestTimeout))...)
	if err != nil {
		return nil, err
	}
	return &cluster{Cluster: c, client: client, admin: kadm.NewClient(client)}, nil
}

func (c *cluster) close() {
	if c.checkpoints != nil {
		c.checkpoints.close()
	}
	c.client.Close()
}

func (c *cluster) topicID(name string) history.TopicID {
	return history.TopicID{Cluster: c.Name, Topic: name}
}

func (c *cluster) createTopic(ctx context.Context, name string) error {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, c.Topic(name).Request())
	reply, err := request.RequestWith(ctx, c.client)
	if err == nil {
		err = broker.Refusal(reply.Topics[0].ErrorCode, reply.Topics[0].ErrorMessage)
	}
	// The name is this drill's alone, so a topic that exists was made by an earlier attempt of this request.
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return fmt.Errorf("the topic %s cannot be created on the %s: %w", name, c.Name, err)
	}
	return nil
}

// createGroup commits the start of a topic for the group of the same name, which makes the group known to the mirror.
func (c *cluster) createGroup(ctx context.Context, topic string) error {
	var refused error
	err := broker.Await(ctx, func() error {
		err := c.commit(ctx, topic, topic, map[int32]int64{0: 0})
		if isRefusal(err) {
			refused = fmt.Errorf("the group %s cannot commit on the %s: %w", topic, c.Name, err)
			return nil
		}
		return err
	})
	return errors.Join(err, refused)
}

// isRefusal says that Kafka has refused a request for a reason that will last.
func isRefusal(err error) bool {
	answer, answered := errors.AsType[*kerr.Error](err)
	return answered && !answer.Retriable
}

func (c *cluster) commit(ctx context.Context, group, topic string, positions map[int32]int64) error {
	var offsets kadm.Offsets
	for partition, offset := range positions {
		offsets.AddOffset(topic, partition, offset, history.None)
	}
	return c.admin.CommitAllOffsets(ctx, group, offsets)
}

func (c *cluster) deleteTopic(ctx context.Context, name string) error {
	_, err := c.admin.DeleteTopic(ctx, name)
	if errors.Is(err, kerr.UnknownTopicOrPartition) {
		return nil
	}
	return err
}

// describeHealthy returns an error until every partition of the topic has a leader and a full ISR.
func (c *cluster) describeHealthy(ctx context.Context, name string) (history.Topic, error) {
	listed, err := c.admin.ListTopics(ctx, name)
	if err == nil {
		err = listed[name].Err
	}
	if err != nil {
		return history.Topic{}, err
	}

	topic := history.Topic{Name: name, Cluster: c.Name}
	for _, p := range listed[name].Partitions.Sorted() {
		if p.Leader < 0 || len(p.ISR) < len(p.Replicas) {
			return history.Topic{}, fmt.Errorf("%s-%d is under-replicated", name, p.Partition)
		}
		topic.Replicas = append(topic.Replicas, p.Replicas)
	}
	topic.Config, _, err = broker.ReadConfig(ctx, c.client, kmsg.ConfigResourceTypeTopic, name)
	return topic, err
}

// findCopy returns the name that the mirror has given a topic's copy. Each replication policy keeps the topic's own
// name at the end. If renamed is set, a topic of that very name is not the copy.
func (c *cluster) findCopy(ctx context.Context, topic string, renamed bool) (string, error) {
	listed, err := c.admin.ListTopics(ctx)
	if err != nil {
		return "", err
	}
	// A copy of a copy, which came through a third cluster, has a longer name.
	var shortest string
	for _, name := range listed.Names() {
		isCopy := strings.HasSuffix(name, topic) && (name != topic || !renamed)
		if isCopy && (shortest == "" || len(name) < len(shortest)) {
			shortest = name
		}
	}
	if shortest == "" {
		return "", errors.New("it lists no such topic")
	}
	return shortest, nil
}
