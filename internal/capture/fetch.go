package capture

import (
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
)

// firstFetchWithHeaders is the first version of Fetch in which the broker does not strip records of their headers.
const firstFetchWithHeaders = 4

// position is where one connection is in one partition. It outlasts a request, because a request in a fetch session
// leaves out the partitions that have not moved.
type position struct {
	// asked is the offset that the client last asked for, and next the one after the last record that it was given.
	asked, next int64
	observed    bool
}

func (c *connection) fetch(request *kmsg.FetchRequest) onReply {
	attempt := c.begin()
	return func(reply kmsg.Response) error {
		answer, answered := reply.(*kmsg.FetchResponse)
		if !answered {
			return nil
		}
		attempt.End = c.Now()
		for _, topic := range request.Topics {
			for _, p := range topic.Partitions {
				c.positionOf(partitionKey{topic.Topic, topic.TopicID, p.Partition}).asked = p.FetchOffset
			}
		}
		for _, topic := range answer.Topics {
			if err := c.observeFetched(request, attempt, topic); err != nil {
				return err
			}
		}
		return nil
	}
}

func (c *connection) positionOf(key partitionKey) *position {
	if c.positions[key] == nil {
		c.positions[key] = &position{next: history.None}
	}
	return c.positions[key]
}

func (c *connection) observeFetched(request *kmsg.FetchRequest, attempt Attempt, topic kmsg.FetchResponseTopic) error {
	name, err := c.topicName(topic.Topic, topic.TopicID)
	if err != nil || !c.judges(name) {
		return err
	}
	source := c.Topics[name]
	isolation, level := history.ReadUncommitted, kgo.ReadUncommitted()
	if request.IsolationLevel == 1 {
		isolation, level = history.ReadCommitted, kgo.ReadCommitted()
	}
	for _, p := range topic.Partitions {
		if p.ErrorCode != 0 {
			continue
		}
		at := c.positionOf(partitionKey{topic.Topic, topic.TopicID, p.Partition})
		// This leaves out what a client would: records before its position, markers and aborted transactions.
		options := kgo.ProcessFetchPartitionOpts{Offset: at.asked, IsolationLevel: level}
		fetched, _ := kgo.ProcessFetchPartition(options, &p, decompressor, nil)
		if fetched.Err != nil {
			return fetched.Err
		}
		if request.Version < firstFetchWithHeaders && source.Header() != "" {
			fetched.Records = nil // They have lost their IDs.
		}
		if len(fetched.Records) == 0 && at.observed {
			continue
		}
		fetch := &Fetch{
			Attempt:   attempt,
			Records:   source.Identify(fetched.Records...),
			Partition: history.Partition{Topic: name, Index: p.Partition},
			Isolation: isolation,
			Continues: at.asked == at.next,
		}
		for _, record := range fetched.Records {
			fetch.Offsets = append(fetch.Offsets, record.Offset)
			at.next = record.Offset + 1
		}
		at.observed = true
		c.Observe(Observation{Fetch: fetch})
	}
	return nil
}

// shareFetch observes only that the client is in a share group, since such a group is not judged.
func (c *connection) shareFetch(request *kmsg.ShareFetchRequest) {
	if request.ShareSessionEpoch == 0 { // This request opens the member's session.
		c.Observe(Observation{Fetch: &Fetch{Attempt: c.begin(), ShareGroup: valueOrEmpty(request.GroupID)}})
	}
}
