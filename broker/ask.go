package broker

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

const askTimeout = 3 * time.Second

func (n *Node) newClient(port uint16) (*kgo.Client, error) {
	versions := kversion.Stable()
	versions.SetMaxKeyVersion(kmsg.Fetch.Int16(), 12) // the last that names topics
	return kgo.NewClient(append(n.cluster.ClientOptions(), kgo.SeedBrokers(n.endpoint(port)), kgo.Dialer(n.cluster.Dial), kgo.MaxVersions(versions),
		kgo.ClientID("ackproof-observer"), kgo.DisableClientMetrics())...)
}

// Request sends one request to this node and no other.
func (n *Node) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	return seedOf(n.admin).Request(ctx, request)
}

// Ask calls fn with one broker after another until it succeeds, or Kafka refuses for a reason that will last.
func (c *Cluster) Ask(ctx context.Context, fn func(via *Node) error) (refusal error) {
	turn := 0
	err := Await(ctx, func() error {
		brokers := slices.DeleteFunc(c.Brokers(), func(n *Node) bool { return !n.Answers() })
		if len(brokers) == 0 {
			return errors.New("no broker answers")
		}
		err := fn(brokers[turn%len(brokers)])
		turn++
		if answer, ok := errors.AsType[*kerr.Error](err); ok && !answer.Retriable {
			refusal, err = err, nil
		}
		return err
	})
	return errors.Join(err, refusal)
}

// Refusal is Kafka's error code and message as an error, or nil.
func Refusal(code int16, message *string) error {
	err := kerr.ErrorForCode(code)
	if err != nil && message != nil {
		return fmt.Errorf("%s (%w)", *message, err)
	}
	return err
}

// Describe reads every broker's effective settings, and the feature levels, back from the cluster.
func (c *Cluster) Describe(ctx context.Context) error {
	var group errgroup.Group
	for _, n := range c.Brokers() {
		group.Go(func() error {
			return Await(ctx, func() (err error) {
				n.Config, n.knows, err = ReadConfig(ctx, n, kmsg.ConfigResourceTypeBroker, fmt.Sprint(n.ID))
				if errors.Is(err, kerr.ClusterAuthorizationFailed) { // managed Kafka keeps them to itself
					return nil
				}
				return err
			})
		})
	}
	group.Go(func() error {
		return c.Ask(ctx, func(via *Node) error {
			reply, err := via.apiVersions(ctx)
			if err != nil {
				return err
			}
			c.features = map[string]int16{}
			for _, feature := range reply.SupportedFeatures { // a feature at level 0 is not listed as finalized
				c.features[feature.Name] = 0
			}
			for _, feature := range reply.FinalizedFeatures {
				c.features[feature.Name] = feature.MaxVersionLevel
			}
			return kerr.ErrorForCode(reply.ErrorCode)
		})
	})
	return group.Wait()
}

// Described returns what Describe read.
func (c *Cluster) Described() (nodes []history.Node, features map[string]int16) {
	for _, n := range c.nodes {
		nodes = append(nodes, n.Node)
	}
	return nodes, c.features
}

// Knows says whether the brokers' version, when Describe last asked, had such a setting.
func (c *Cluster) Knows(key string) bool { return c.nodes[0].knows[key] }

// Ping says why the node's process does not serve requests.
func (n *Node) Ping(ctx context.Context) error {
	if n.ZooKeeper {
		return n.pingZooKeeper(ctx)
	}
	if n.Host != nil && !n.Broker {
		return n.pingVoter()
	}
	_, err := n.apiVersions(ctx)
	return err
}

func (n *Node) apiVersions(ctx context.Context) (*kmsg.ApiVersionsResponse, error) {
	request := kmsg.NewPtrApiVersionsRequest()
	request.ClientSoftwareName, request.ClientSoftwareVersion = "ackproof", "1"
	return request.RequestWith(ctx, n)
}

// ReadConfig returns a broker's or a topic's settings, less the secret ones, and which keys it knows.
// A value is masked unless its key is known to be harmless.
func ReadConfig(ctx context.Context, via kmsg.Requestor, kind kmsg.ConfigResourceType, name string) (config map[string]string, known map[string]bool, err error) {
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
			// A broker calls any key that it does not know sensitive.
			if known[setting.Name] = !setting.IsSensitive; setting.Value != nil && !setting.IsSensitive {
				// Kafka hides only what it types as a password. It gives out a URL or a command that has one in it.
				config[setting.Name] = text.Masked(setting.Name, *setting.Value)
			}
		}
	}
	return config, known, err
}

// Coordinator returns the broker that coordinates a consumer group or a transactional ID.
func (c *Cluster) Coordinator(ctx context.Context, key string, transactional bool) (found *Node, err error) {
	request := kmsg.NewPtrFindCoordinatorRequest()
	request.CoordinatorKey, request.CoordinatorKeys = key, []string{key}
	if transactional {
		request.CoordinatorType = 1
	}
	err = c.Ask(ctx, func(via *Node) error {
		reply, err := request.RequestWith(ctx, via)
		if err != nil {
			return err
		}
		found, err = c.Node(reply.NodeID), Refusal(reply.ErrorCode, reply.ErrorMessage) // before Kafka 3.0
		for _, coordinator := range reply.Coordinators {
			found, err = c.Node(coordinator.NodeID), Refusal(coordinator.ErrorCode, coordinator.ErrorMessage)
		}
		if found == nil && err == nil {
			return fmt.Errorf("%s has no coordinator", key)
		}
		return err
	})
	return found, err
}
