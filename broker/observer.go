package broker

import (
	"context"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
)

const (
	// ObserveEvery is how often each node is asked for its state. No measured time is finer than this.
	ObserveEvery   = 50 * time.Millisecond
	observeTimeout = time.Second

	allTopics = ""
)

// watchBroker asks a broker for its own view of one topic, or of allTopics, until the cluster is closed.
func (o *observer) watchBroker(n *kafkaNode, topic string) error {
	return o.pollAddress(n.endpoint, func(ctx context.Context, via kmsg.Requestor) {
		view, err := askBroker(ctx, via, topic)
		o.sawBroker(n, view, err == nil)
		if n.mode() == zooKeeperBroker {
			o.sawBrokerClaim(n, err == nil && view.controller == n.ID && !o.cluster.kraftLeads(), err == nil)
		}
	})
}

// watchController asks a lab's KRaft controller whether it leads, until the cluster is closed.
func (o *observer) watchController(n *kafkaNode) error {
	return o.pollAddress(n.addressOf(ControllerPort), func(ctx context.Context, via kmsg.Requestor) {
		quorum, err := AskQuorum(ctx, via)
		o.sawController(n, quorum.Leader, err == nil)
	})
}

// pollAddress polls in the background with a client of its own, so that no other request delays the answers.
func (o *observer) pollAddress(address string, ask func(context.Context, kmsg.Requestor)) error {
	client, err := o.cluster.newClient(address)
	if err != nil {
		return err
	}
	o.cluster.background.Go(func() {
		defer client.Close()
		o.poll(func(ctx context.Context) { ask(ctx, seedOf(client)) })
	})
	return nil
}

// poll calls ask again and again, and returns when the cluster is closed.
func (o *observer) poll(ask func(context.Context)) {
	open := o.cluster.open
	for open.Err() == nil {
		ctx, cancel := context.WithTimeout(open, observeTimeout)
		ask(ctx)
		cancel()
		time.Sleep(ObserveEvery)
	}
}

// brokerView is all that one broker believes.
type brokerView struct {
	unfencedBrokers int
	// controller means something only with ZooKeeper. A KRaft broker names a random broker.
	controller int32
	partitions map[history.Partition]history.PartitionState
}

func askBroker(ctx context.Context, via kmsg.Requestor, topic string) (brokerView, error) {
	request := kmsg.NewPtrMetadataRequest()
	if topic != allTopics {
		request.Topics = []kmsg.MetadataRequestTopic{{Topic: &topic}}
	}
	metadata, err := request.RequestWith(ctx, via)
	if err != nil {
		return brokerView{}, err
	}
	view := brokerView{
		unfencedBrokers: len(metadata.Brokers),
		controller:      metadata.ControllerID,
		partitions:      map[history.Partition]history.PartitionState{},
	}
	shrunk := false
	for _, listed := range metadata.Topics {
		for _, p := range listed.Partitions {
			key := history.Partition{Topic: *listed.Topic, Index: p.Partition}
			view.partitions[key] = history.PartitionState{
				Partition: key, Leader: p.Leader, Epoch: p.LeaderEpoch, Replicas: p.Replicas, ISR: p.ISR,
			}
			shrunk = shrunk || len(p.ISR) < len(p.Replicas)
		}
	}
	if !shrunk { // A partition with a full ISR has no eligible leader replicas.
		return view, nil
	}
	return view, view.addEligibleLeaders(ctx, via, topic)
}

// addEligibleLeaders reads the partitions again with DescribeTopicPartitions, the only request that shows the ELR.
func (view brokerView) addEligibleLeaders(ctx context.Context, via kmsg.Requestor, topic string) error {
	request := kmsg.NewPtrDescribeTopicPartitionsRequest()
	if topic != allTopics {
		request.Topics = []kmsg.DescribeTopicPartitionsRequestTopic{{Topic: topic}}
	}
	described, err := request.RequestWith(ctx, via)
	if err != nil {
		// An older broker does not know the request, which is no error. One that has just gone must not seem to show
		// an empty ELR.
		_, err = kmsg.NewPtrApiVersionsRequest().RequestWith(ctx, via)
		return err
	}
	for _, listed := range described.Topics {
		for _, p := range listed.Partitions {
			key := history.Partition{Topic: *listed.Topic, Index: p.Partition}
			view.partitions[key] = history.PartitionState{
				Partition: key, Leader: p.LeaderID, Epoch: p.LeaderEpoch,
				Replicas: p.Replicas, ISR: p.ISR, ELR: p.EligibleLeaderReplicas,
			}
		}
	}
	return nil
}
