package capture

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
)

// commitRequest holds the commits of one request in the input topic.
type commitRequest struct {
	*connection
	template Commit
	commits  map[partitionKey]*Commit
	err      error
}

func (c *connection) newCommitRequest(group string, producer Producer) *commitRequest {
	template := Commit{Attempt: c.begin(), Group: group, Producer: producer}
	return &commitRequest{connection: c, template: template, commits: map[partitionKey]*Commit{}}
}

func (r *commitRequest) add(key partitionKey, offset int64) {
	name, err := r.topicName(key.topic, key.topicID)
	if err != nil {
		r.err = err
	}
	if name == r.InputTopic {
		commit := r.template
		commit.Partition, commit.Offset = history.Partition{Topic: name, Index: key.index}, offset
		r.commits[key] = &commit
	}
}

// answer leaves a commit that failed unknown, since a coordinator that loses its role may have written it.
func (r *commitRequest) answer(key partitionKey, errorCode int16) {
	if commit := r.commits[key]; commit != nil && errorCode == 0 {
		commit.Outcome = history.Acked
	}
}

func (r *commitRequest) finish() error {
	for _, commit := range r.commits {
		commit.End = r.Now()
		r.Observe(Observation{Commit: commit})
	}
	return nil
}

func (c *connection) offsetCommit(request *kmsg.OffsetCommitRequest) (onReply, error) {
	r := c.newCommitRequest(request.Group, Producer{ID: history.None})
	for _, topic := range request.Topics {
		for _, p := range topic.Partitions {
			r.add(partitionKey{topic.Topic, topic.TopicID, p.Partition}, p.Offset)
		}
	}
	return func(reply kmsg.Response) error {
		if answer, answered := reply.(*kmsg.OffsetCommitResponse); answered {
			for _, topic := range answer.Topics {
				for _, p := range topic.Partitions {
					r.answer(partitionKey{topic.Topic, topic.TopicID, p.Partition}, p.ErrorCode)
				}
			}
		}
		return r.finish()
	}, r.err
}

func (c *connection) txnOffsetCommit(request *kmsg.TxnOffsetCommitRequest) (onReply, error) {
	producer := Producer{request.ProducerID, request.ProducerEpoch}
	r := c.newCommitRequest(request.Group, producer)
	c.observeExtension(request.TransactionalID, producer, r.template.Attempt)
	for _, topic := range request.Topics {
		for _, p := range topic.Partitions {
			r.add(partitionKey{topic.Topic, topic.TopicID, p.Partition}, p.Offset)
		}
	}
	return func(reply kmsg.Response) error {
		if answer, answered := reply.(*kmsg.TxnOffsetCommitResponse); answered {
			for _, topic := range answer.Topics {
				for _, p := range topic.Partitions {
					r.answer(partitionKey{topic.Topic, topic.TopicID, p.Partition}, p.ErrorCode)
				}
			}
		}
		return r.finish()
	}, r.err
}

// offsetFetch observes the offsets from which the coordinator tells a member to start.
func (c *connection) offsetFetch(request *kmsg.OffsetFetchRequest) onReply {
	start := c.Now()
	return func(reply kmsg.Response) error {
		answer, answered := reply.(*kmsg.OffsetFetchResponse)
		if !answered {
			return nil
		}
		for _, group := range GroupsIn(answer, request.Group) {
			for _, topic := range group.Topics {
				// An offset that is not observed leaves nothing to misjudge, so an unknown ID does no harm.
				if name, _ := c.topicName(topic.Topic, topic.TopicID); name != c.InputTopic || group.ErrorCode != 0 {
					continue
				}
				for _, p := range topic.Partitions {
					if p.ErrorCode == 0 {
						c.Observe(Observation{Committed: &history.Committed{
							Group: group.Group, Partition: history.Partition{Topic: c.InputTopic, Index: p.Partition},
							Offset: p.Offset, Start: start, End: c.Now(),
						}})
					}
				}
			}
		}
		return nil
	}
}

// GroupsIn returns the groups of a reply. One from before Kafka 3.0 is about the one group that was asked for.
func GroupsIn(reply *kmsg.OffsetFetchResponse, asked string) []kmsg.OffsetFetchResponseGroup {
	if len(reply.Groups) > 0 {
		return reply.Groups
	}
	group := kmsg.OffsetFetchResponseGroup{Group: asked, ErrorCode: reply.ErrorCode}
	for _, topic := range reply.Topics {
		converted := kmsg.OffsetFetchResponseGroupTopic{Topic: topic.Topic}
		for _, p := range topic.Partitions {
			converted.Partitions = append(converted.Partitions, kmsg.OffsetFetchResponseGroupTopicPartition(p))
		}
		group.Topics = append(group.Topics, converted)
	}
	return []kmsg.OffsetFetchResponseGroup{group}
}
