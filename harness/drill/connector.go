package drill

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/attached"
	"github.com/ackproof/ackproof/internal/wire"
)

const dialTimeout = 5 * time.Second

// connector opens every connection that a drill has to an existing cluster. Tests put a fake in its place.
type connector interface {
	openKafka(target Target) (kafkaClient, error)
	openAgent(ctx context.Context, route attached.Route, service wire.Service) (agent, error)
	attach(spec broker.Spec, existing broker.Existing) (*broker.Cluster, error)
}

// kafkaClient makes the drill's own requests, as opposed to those of its workload.
type kafkaClient interface {
	kmsg.Requestor
	// onBroker sends requests to one broker and no other.
	onBroker(id int32) kmsg.Requestor
	DeleteTopic(ctx context.Context, topic string) (kadm.DeleteTopicResponse, error)
	ListEndOffsets(ctx context.Context, topics ...string) (kadm.ListedOffsets, error)
	DescribeAllLogDirs(ctx context.Context, topics kadm.TopicsSet) (kadm.DescribedAllLogDirs, error)
	Close()
}

// agent is the connection to ackproof's agent on one host.
type agent interface {
	look(ctx context.Context) (wire.HostView, error)
	// heal undoes whatever any drill left on the host, and says what it did.
	heal(ctx context.Context) ([]string, error)
	// client is what faults use. The context ends when the agent is lost.
	client() (*wire.Client, context.Context)
	Close()
}

type realConnector struct{}

func (realConnector) openKafka(target Target) (kafkaClient, error) {
	options := append(target.Login.Options(dialTimeout),
		kgo.SeedBrokers(target.Bootstrap...), kgo.ClientID(drillTopic), kgo.DisableClientMetrics())
	client, err := kgo.NewClient(options...)
	if err != nil {
		return nil, err
	}
	return realKafka{Client: kadm.NewClient(client), raw: client}, nil
}

func (realConnector) openAgent(ctx context.Context, route attached.Route, service wire.Service) (agent, error) {
	conn, err := attached.Open(ctx, route, service)
	if err != nil {
		return nil, err
	}
	return realAgent{conn}, nil
}

func (realConnector) attach(spec broker.Spec, existing broker.Existing) (*broker.Cluster, error) {
	return broker.Attach(spec, existing)
}

type realKafka struct {
	*kadm.Client
	raw *kgo.Client
}

func (k realKafka) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	return k.raw.Request(ctx, request)
}

func (k realKafka) onBroker(id int32) kmsg.Requestor { return k.raw.Broker(int(id)) }

type realAgent struct{ *attached.Conn }

func (a realAgent) look(ctx context.Context) (wire.HostView, error) {
	return wire.Look.Call(ctx, a.Client, wire.Nothing{})
}

func (a realAgent) heal(ctx context.Context) ([]string, error) {
	return wire.Heal.Call(ctx, a.Client, wire.Nothing{})
}

func (a realAgent) client() (*wire.Client, context.Context) { return a.Client, a.Alive }
