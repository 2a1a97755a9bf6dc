package kafkawire

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// ErrEmptyAnswer means that a reply lacks the one item that was asked about.
var ErrEmptyAnswer = errors.New("an empty answer")

// Refusal is the error for a reply's code, with Kafka's message if it has one. It is nil for no error.
func Refusal(code int16, message *string) error {
	err := kerr.ErrorForCode(code)
	if err != nil && message != nil {
		return fmt.Errorf("%s (%w)", *message, err)
	}
	return err
}

// SetConfig sets dynamic settings of one topic, group or broker, and leaves its other settings as they are.
func SetConfig(
	ctx context.Context, via kmsg.Requestor, kind kmsg.ConfigResourceType, name string, config map[string]string,
) error {
	resource := kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kind, ResourceName: name}
	for key, value := range config {
		resource.Configs = append(resource.Configs, kmsg.IncrementalAlterConfigsRequestResourceConfig{
			Name: key, Op: kmsg.IncrementalAlterConfigOpSet, Value: &value,
		})
	}
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = append(request.Resources, resource)
	reply, err := request.RequestWith(ctx, via)
	if err != nil {
		return err
	}
	if len(reply.Resources) != 1 {
		return ErrEmptyAnswer
	}
	return Refusal(reply.Resources[0].ErrorCode, reply.Resources[0].ErrorMessage)
}
