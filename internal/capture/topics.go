package capture

import (
	"errors"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var errUnknownTopicID = errors.New("it names a topic by an ID that no metadata has shown")

// partitionKey names a partition as a request and its reply do: by the topic's name or by its ID, but not by both.
type partitionKey struct {
	topic   string
	topicID [16]byte
	index   int32
}

func (c *Capture) learnTopicNames(reply kmsg.Response) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	learn := func(id [16]byte, name *string) {
		if name != nil && id != [16]byte{} {
			c.topicNames[id] = *name
		}
	}
	switch reply := reply.(type) {
	case *kmsg.MetadataResponse:
		for _, topic := range reply.Topics {
			learn(topic.TopicID, topic.Topic)
		}
	case *kmsg.DescribeTopicPartitionsResponse:
		for _, topic := range reply.Topics {
			learn(topic.TopicID, topic.Topic)
		}
	}
	return nil
}

// topicName takes a name or an ID, whichever the request's version has.
func (c *Capture) topicName(name string, id [16]byte) (string, error) {
	if id == [16]byte{} {
		return name, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	name, known := c.topicNames[id]
	if !known {
		return "", errUnknownTopicID
	}
	return name, nil
}

func (c *Capture) judges(topic string) bool {
	_, judged := c.Topics[topic]
	return judged
}

// deletesJudged says whether a request deletes records or offsets whose absence would be taken for a loss.
func (c *Capture) deletesJudged(request kmsg.Request) bool {
	switch request := request.(type) {
	case *kmsg.DeleteGroupsRequest, *kmsg.OffsetDeleteRequest:
		return true
	case *kmsg.DeleteRecordsRequest:
		return slices.ContainsFunc(request.Topics, func(topic kmsg.DeleteRecordsRequestTopic) bool {
			return c.judges(topic.Topic)
		})
	case *kmsg.DeleteTopicsRequest:
		isJudged := func(topic kmsg.DeleteTopicsRequestTopic) bool {
			name, _ := c.topicName(valueOrEmpty(topic.Topic), topic.TopicID) // An unknown ID gives no name.
			return c.judges(name)
		}
		return slices.ContainsFunc(request.TopicNames, c.judges) || slices.ContainsFunc(request.Topics, isJudged)
	}
	return false
}

func valueOrEmpty(nullable *string) string {
	if nullable == nil {
		return ""
	}
	return *nullable
}
