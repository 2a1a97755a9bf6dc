package drill

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/clock"
)

// drillTopic is the only topic that a drill writes to, and the name of its run directory. It is also a lock: Kafka
// lets only one caller create it, and no other drill starts while it exists.
const drillTopic = "ackproof-drill"

const anotherDrillRuns = "The topic " + drillTopic + " exists, so another drill is running or has died. " +
	"If it has died, run `ackproof drill --heal`."

// createTopic cannot be interrupted, because the drill must know whether it has a topic to delete.
func (c *existingCluster) createTopic(ctx context.Context, s *scenario.Scenario) (refusals []string, err error) {
	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = append(request.Topics, s.Cases[0].Topic.Spec(drillTopic, s.Cluster).Request())
	reply, err := request.RequestWith(context.WithoutCancel(ctx), c.kafka)
	if err != nil {
		return nil, fmt.Errorf("%w: the topic %s may have been created, and `ackproof drill --heal` removes it: %w",
			broker.ErrLeftovers, drillTopic, err)
	}
	refusal := broker.Refusal(reply.Topics[0].ErrorCode, reply.Topics[0].ErrorMessage)
	switch {
	case refusal == nil, errors.Is(refusal, kerr.RequestTimedOut): // After a time-out, Kafka goes on creating it.
		return nil, nil
	case errors.Is(refusal, kerr.TopicAlreadyExists):
		return []string{anotherDrillRuns}, nil
	default:
		return []string{fmt.Sprintf("The topic %s cannot be created: %v.", drillTopic, refusal)}, nil
	}
}

// deleteTopic keeps trying until the cluster no longer lists the topic, or refuses for a reason that will last.
func (c *existingCluster) deleteTopic(ctx context.Context) error {
	const retryInterval = 200 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	for {
		err := c.tryDeleteTopic(ctx)
		forbidden := errors.Is(err, kerr.TopicAuthorizationFailed) || errors.Is(err, kerr.TopicDeletionDisabled)
		if err == nil || forbidden || !clock.Sleep(ctx, retryInterval) {
			return err
		}
	}
}

func (c *existingCluster) tryDeleteTopic(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	_, err := c.kafka.DeleteTopic(ctx, drillTopic)
	if err != nil && !errors.Is(err, kerr.UnknownTopicOrPartition) {
		return err
	}
	state, err := listPartitions(ctx, c.kafka)
	if err == nil && state.hasDrillTopic() {
		return errors.New("it is still listed")
	}
	return err
}

// topicIsGrowing says whether anything is written to the drill's topic within a few seconds.
func (c *existingCluster) topicIsGrowing(ctx context.Context) bool {
	before := c.endOffsets(ctx)
	clock.Sleep(ctx, 3*time.Second)
	for partition, end := range c.endOffsets(ctx) {
		if earlier, answered := before[partition]; answered && end > earlier {
			return true
		}
	}
	return false
}

// endOffsets leaves out the partitions that do not answer, as those of a broker that was just started may not.
func (c *existingCluster) endOffsets(ctx context.Context) map[int32]int64 {
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	listed, _ := c.kafka.ListEndOffsets(ctx, drillTopic)
	offsets := map[int32]int64{}
	listed.Each(func(end kadm.ListedOffset) {
		if end.Err == nil {
			offsets[end.Partition] = end.Offset
		}
	})
	return offsets
}
