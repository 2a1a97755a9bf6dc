package broker

import (
	"context"
	"errors"
	"io"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// brokerWithoutELR shows a shrunk ISR, and does not answer DescribeTopicPartitions.
type brokerWithoutELR struct{ stopsAfterMetadata bool }

func (b brokerWithoutELR) Request(_ context.Context, request kmsg.Request) (kmsg.Response, error) {
	switch key := kmsg.Key(request.Key()); {
	case key == kmsg.Metadata:
		shrunk := kmsg.MetadataResponseTopicPartition{Leader: 1, Replicas: []int32{1, 2}, ISR: []int32{1}}
		topic := kmsg.MetadataResponseTopic{Topic: &p0.Topic, Partitions: []kmsg.MetadataResponseTopicPartition{shrunk}}
		return &kmsg.MetadataResponse{Topics: []kmsg.MetadataResponseTopic{topic}}, nil
	case b.stopsAfterMetadata:
		return nil, io.EOF
	case key == kmsg.DescribeTopicPartitions:
		return nil, errors.New("the broker is too old")
	}
	return request.ResponseKind(), nil
}

func TestOnlyAnOlderBrokerGivesAViewWithoutTheELR(t *testing.T) {
	if view, err := askBroker(t.Context(), brokerWithoutELR{}, allTopics); err != nil || len(view.partitions) != 1 {
		t.Errorf("an older broker gave %+v and %v", view, err)
	}
	if view, err := askBroker(t.Context(), brokerWithoutELR{stopsAfterMetadata: true}, allTopics); err == nil {
		t.Errorf("a broker that stopped gave %+v", view)
	}
}
