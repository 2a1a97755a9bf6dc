package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/kafkawire"
	"github.com/ackproof/ackproof/internal/text"
)

// askAny calls ask with one answering broker after another, until it succeeds or Kafka refuses for a reason that
// will last.
func askAny[N interface{ Answers() bool }](ctx context.Context, brokers []N, ask func(via N) error) error {
	var refusal error
	turn := 0
	err := Await(ctx, func() error {
		answering := slices.DeleteFunc(slices.Clone(brokers), func(n N) bool { return !n.Answers() })
		if len(answering) == 0 {
			return errors.New("no broker answers")
		}
		err := ask(answering[turn%len(answering)])
		turn++
		if answer, ok := errors.AsType[*kerr.Error](err); ok && !answer.Retriable {
			refusal = err
			return nil
		}
		return err
	})
	return errors.Join(err, refusal)
}

// Refusal is Kafka's error code and message as an error, or nil.
func Refusal(code int16, message *string) error { return kafkawire.Refusal(code, message) }

func (c *kafkaCluster) ReadSettings(ctx context.Context) (backend.Settings, error) {
	settings := backend.Settings{Brokers: map[int32]map[string]string{}}
	var group errgroup.Group
	for i, n := range c.brokers() {
		group.Go(func() error {
			known, err := n.readConfig(ctx)
			if i == 0 {
				settings.Known = known
			}
			return err
		})
	}
	group.Go(func() (err error) {
		settings.Features, err = c.readFeatures(ctx)
		return err
	})
	err := group.Wait()
	for _, n := range c.brokers() {
		settings.Brokers[n.ID] = n.Config
	}
	return settings, err
}

// readConfig sets the broker's Config, and returns the keys that it knows.
func (n *kafkaNode) readConfig(ctx context.Context) (known map[string]bool, err error) {
	err = Await(ctx, func() (err error) {
		n.Config, known, err = ReadConfig(ctx, n, kmsg.ConfigResourceTypeBroker, fmt.Sprint(n.ID))
		if errors.Is(err, kerr.ClusterAuthorizationFailed) { // A managed Kafka does not show its brokers' settings.
			return nil
		}
		return err
	})
	return known, err
}

func (c *kafkaCluster) readFeatures(ctx context.Context) (map[string]int16, error) {
	features := map[string]int16{}
	err := askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		reply, err := via.apiVersions(ctx)
		if err != nil {
			return err
		}
		for _, feature := range reply.SupportedFeatures { // A feature at level 0 is not listed as finalized.
			features[feature.Name] = 0
		}
		for _, feature := range reply.FinalizedFeatures {
			features[feature.Name] = feature.MaxVersionLevel
		}
		return kerr.ErrorForCode(reply.ErrorCode)
	})
	return features, err
}

// ReadConfig returns a broker's or a topic's settings, less the secret ones, and which keys it knows.
// A value is masked unless its key is known to be harmless.
func ReadConfig(
	ctx context.Context, via kmsg.Requestor, kind kmsg.ConfigResourceType, name string,
) (config map[string]string, known map[string]bool, err error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kind, ResourceName: name}}
	reply, err := request.RequestWith(ctx, via)
	if err != nil {
		return nil, nil, err
	}
	config, known = map[string]string{}, map[string]bool{}
	for _, resource := range reply.Resources {
		err = errors.Join(err, Refusal(resource.ErrorCode, resource.ErrorMessage))
		for _, setting := range resource.Configs {
			// A broker reports any key that it does not know as sensitive.
			known[setting.Name] = !setting.IsSensitive
			if setting.Value == nil || setting.IsSensitive {
				continue
			}
			// Kafka hides only what it types as a password. It gives out a URL or a command that has one in it.
			config[setting.Name] = text.Masked(setting.Name, *setting.Value)
		}
	}
	return config, known, err
}

func (c *kafkaCluster) FindCoordinator(ctx context.Context, key string, transactional bool) (int32, error) {
	request := kmsg.NewPtrFindCoordinatorRequest()
	request.CoordinatorKey, request.CoordinatorKeys = key, []string{key}
	if transactional {
		request.CoordinatorType = 1
	}
	var id int32
	err := askAny(ctx, c.brokers(), func(via *kafkaNode) error {
		reply, err := request.RequestWith(ctx, via)
		if err != nil {
			return err
		}
		// Before Kafka 3.0 the reply names one coordinator, and since then it has a list.
		id, err = reply.NodeID, Refusal(reply.ErrorCode, reply.ErrorMessage)
		for _, coordinator := range reply.Coordinators {
			id, err = coordinator.NodeID, Refusal(coordinator.ErrorCode, coordinator.ErrorMessage)
		}
		if err == nil && c.node(id) == nil {
			return fmt.Errorf("%s has no coordinator", key)
		}
		return err
	})
	return id, err
}
