package broker

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
)

// The observer's figures are no finer than ObserveEvery.
const (
	ObserveEvery   = 50 * time.Millisecond
	observeTimeout = time.Second
)

// start asks every node for its own view, again and again, until the cluster is closed.
func (o *observer) start() error {
	existing := o.cluster.existing
	for _, n := range o.cluster.nodes {
		if existing != nil && !n.Broker {
			continue
		}
		if n.ZooKeeper {
			o.poll(func(ctx context.Context) { o.sawZooKeeper(n, n.Ping(ctx) == nil) }, func() {})
			continue
		}
		var err error
		if n.admin, err = n.newClient(n.Port()); err != nil {
			return err
		}
		if n.Broker {
			err = o.watch(n, ClientPort, func(ctx context.Context, via kmsg.Requestor) {
				view, err := askBroker(ctx, via, existing)
				if o.sawBroker(n, view, err == nil); o.cluster.spec.ZooKeeper {
					o.sawBrokerClaim(n, err == nil && view.controller == n.ID)
				}
			})
		}
		if n.Controller && existing == nil && err == nil {
			err = o.watch(n, ControllerPort, func(ctx context.Context, via kmsg.Requestor) {
				quorum, err := AskQuorum(ctx, via)
				o.sawController(n, quorum.Leader, err == nil)
			})
		}
		if err != nil {
			return err
		}
	}
	if existing != nil {
		return o.watchQuorum()
	}
	return nil
}

func (o *observer) watch(n *Node, port uint16, look func(context.Context, kmsg.Requestor)) error {
	client, err := n.newClient(port)
	if err != nil {
		return err
	}
	o.poll(func(ctx context.Context) { look(ctx, seedOf(client)) }, client.Close)
	return nil
}

func (o *observer) poll(look func(context.Context), done func()) {
	alive := o.cluster.alive
	o.cluster.background.Go(func() {
		defer done()
		for alive.Err() == nil {
			ctx, cancel := context.WithTimeout(alive, observeTimeout)
			look(ctx)
			cancel()
			time.Sleep(ObserveEvery)
		}
	})
}

// seedOf sends requests to the client's one seed, whatever that node says about the cluster.
func seedOf(client *kgo.Client) kmsg.Requestor { return client.SeedBrokers()[0] }

// brokerView is all that one broker believes.
type brokerView struct {
	brokers    int   // unfenced
	controller int32 // means something only with ZooKeeper
	partitions map[history.Partition]history.PartitionState
}

// askBroker asks about every topic of a lab. An existing cluster may have too many to ask so often.
func askBroker(ctx context.Context, via kmsg.Requestor, existing *Existing) (brokerView, error) {
	listing, describing := kmsg.NewPtrMetadataRequest(), kmsg.NewPtrDescribeTopicPartitionsRequest()
	if existing != nil {
		listing.Topics = []kmsg.MetadataRequestTopic{{Topic: &existing.Topic}}
		describing.Topics = []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: existing.Topic}}
	}
	metadata, err := listing.RequestWith(ctx, via)
	if err != nil {
		return brokerView{}, err
	}
	view := brokerView{len(metadata.Brokers), metadata.ControllerID, map[history.Partition]history.PartitionState{}}
	shrunk := false
	for _, topic := range metadata.Topics {
		for _, p := range topic.Partitions {
			key := history.Partition{Topic: *topic.Topic, Index: p.Partition}
			view.partitions[key] = history.PartitionState{Partition: key, Leader: p.Leader, Epoch: p.LeaderEpoch, Replicas: p.Replicas, ISR: p.ISR}
			shrunk = shrunk || len(p.ISR) < len(p.Replicas)
		}
	}
	if !shrunk {
		return view, nil
	}
	// Only this newer request shows eligible leader replicas, of which a full ISR has none.
	described, err := describing.RequestWith(ctx, via)
	if err != nil {
		return view, ctx.Err() // an older broker does not know the request
	}
	for _, topic := range described.Topics {
		for _, p := range topic.Partitions {
			key := history.Partition{Topic: *topic.Topic, Index: p.Partition}
			view.partitions[key] = history.PartitionState{
				Partition: key, Leader: p.LeaderID, Epoch: p.LeaderEpoch, Replicas: p.Replicas, ISR: p.ISR, ELR: p.EligibleLeaderReplicas,
			}
		}
	}
	return view, nil
}
