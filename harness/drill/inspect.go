package drill

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/text"
)

const (
	// clusterTimeout is for a request that any broker may answer, and brokerTimeout for one broker that should be up.
	clusterTimeout = 30 * time.Second
	brokerTimeout  = 6 * time.Second
	// pollInterval is long to spare a large cluster, since each poll lists every partition.
	pollInterval = time.Second
	// maxConnecting is how many nodes are contacted at once. It is within sshd's default MaxStartups.
	maxConnecting = 8
)

// listPartitions returns a state that has every partition, those of internal topics too, and nothing else.
func listPartitions(ctx context.Context, via kmsg.Requestor) (clusterState, error) {
	var state clusterState
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, via)
	if err != nil {
		return state, err
	}
	for _, topic := range metadata.Topics {
		for _, p := range topic.Partitions {
			state.partitions = append(state.partitions, history.PartitionState{
				Partition: history.Partition{Topic: *topic.Topic, Index: p.Partition},
				Leader:    p.Leader,
				Replicas:  p.Replicas,
				ISR:       p.ISR,
			})
		}
	}
	slices.SortFunc(state.partitions, func(a, b history.PartitionState) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
	})
	return state, nil
}

// inspect reads the cluster's health and each topic's min ISR, and finds out whether ACLs hide anything.
// With an error, the state holds what had been read by then.
func (c *existingCluster) inspect(ctx context.Context) (clusterState, error) {
	state, err := c.readHealth(ctx)
	if err != nil {
		return state, err
	}
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	for _, n := range c.found.nodes {
		if n.Probed {
			state.probed = append(state.probed, n.ID)
		}
	}
	if c.quorumErr != nil && !c.Manual {
		state.unreadable = append(state.unreadable,
			fmt.Sprintf("The controller quorum cannot be seen (%v); grant Describe on the cluster.", c.quorumErr))
	}
	if err := c.readMinISR(ctx, &state); err != nil {
		return state, err
	}
	if state.healthy() { // The search for hidden topics needs an answer from every broker.
		state.unreadable = append(state.unreadable, c.findHiddenTopics(ctx, state)...)
	}
	return state, nil
}

// readHealth reads every partition, and the quorum.
func (c *existingCluster) readHealth(ctx context.Context) (clusterState, error) {
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	state, err := listPartitions(ctx, c.kafka)
	if err != nil {
		return state, err
	}
	if state.healthy() {
		ask := func(id int32) (clusterState, error) { return c.askBroker(ctx, id) }
		state = confirmWithBrokers(state, c.brokers(), ask)
	}
	if c.spec.ZooKeeper || c.quorumErr != nil {
		return state, nil
	}
	quorum, err := broker.AskQuorum(ctx, c.kafka)
	if err != nil {
		return state, err
	}
	if len(quorum.Voters) == 0 {
		return state, errors.New("no controller is active")
	}
	state.voters = quorum.Voters
	state.caughtUp = slices.Collect(maps.Keys(quorum.Lags))
	return state, nil
}

// confirmWithBrokers checks a healthy state with every broker, and prefers any answer that is not healthy. One broker
// is not enough: it may be behind, and a broker that has just died stays in every ISR until Kafka fences it.
func confirmWithBrokers(
	state clusterState, brokers []history.Node, ask func(id int32) (clusterState, error),
) clusterState {
	var mu sync.Mutex
	inParallel(brokers, func(_ int, n history.Node) {
		answer, err := ask(n.ID)
		mu.Lock()
		defer mu.Unlock()
		switch {
		case err != nil:
			state.unreachable = append(state.unreachable, fmt.Sprintf("%s does not answer: %v.", n.Name, err))
		case !answer.healthy():
			state.partitions = answer.partitions
		}
	})
	slices.Sort(state.unreachable)
	return state
}

// inParallel calls fn for every node, a few at a time, and waits for all.
func inParallel[Node any](nodes []Node, fn func(index int, node Node)) {
	var group errgroup.Group
	group.SetLimit(maxConnecting)
	for i, node := range nodes {
		group.Go(func() error {
			fn(i, node)
			return nil
		})
	}
	_ = group.Wait()
}

// askBroker keeps trying for a moment, since a connection from before a restart fails once.
func (c *existingCluster) askBroker(ctx context.Context, id int32) (state clusterState, err error) {
	ctx, cancel := clock.WithTimeout(ctx, brokerTimeout)
	defer cancel()
	err = broker.Await(ctx, func() (err error) {
		state, err = listPartitions(ctx, c.kafka.onBroker(id))
		return err
	})
	return state, err
}

func (c *existingCluster) readMinISR(ctx context.Context, state *clusterState) error {
	state.minISR = map[string]int{}
	request := kmsg.NewPtrDescribeConfigsRequest()
	for _, p := range state.partitions {
		if p.Index == 0 {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeTopic,
				ResourceName: p.Topic,
				ConfigNames:  []string{"min.insync.replicas"},
			})
		}
	}
	if len(request.Resources) == 0 {
		return nil
	}
	reply, err := request.RequestWith(ctx, c.kafka)
	if err != nil {
		return err
	}
	var unread []string
	for _, topic := range reply.Resources {
		justDeleted := topic.ErrorCode == kerr.UnknownTopicOrPartition.Code
		switch {
		case len(topic.Configs) == 1 && topic.Configs[0].Value != nil:
			state.minISR[topic.ResourceName], _ = strconv.Atoi(*topic.Configs[0].Value)
		case !justDeleted:
			unread = append(unread, topic.ResourceName)
		}
	}
	if len(unread) > 0 {
		state.unreadable = append(state.unreadable,
			"ACLs hide the min ISR of "+joinSome(unread)+"; grant DescribeConfigs on every topic.")
	}
	return nil
}

// findHiddenTopics returns a sentence if ACLs hide topics, or might. Metadata silently leaves such topics out, but the
// brokers' log folders list every topic whatever its ACLs.
func (c *existingCluster) findHiddenTopics(ctx context.Context, state clusterState) []string {
	const unknown = "ACLs may hide topics, and that cannot be ruled out"
	onDisk, err := c.topicsOnDisk(ctx)
	if err != nil {
		return []string{fmt.Sprintf("%s (%v); grant Describe on the cluster.", unknown, err)}
	}
	request := kmsg.NewPtrMetadataRequest()
	for topic := range onDisk {
		if _, visible := state.minISR[topic]; !visible {
			request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
		}
	}
	if len(request.Topics) == 0 {
		return nil
	}
	reply, err := request.RequestWith(ctx, c.kafka)
	if err != nil {
		return []string{fmt.Sprintf("%s (%v).", unknown, err)}
	}
	hidden := 0
	for _, topic := range reply.Topics {
		if topic.ErrorCode == kerr.TopicAuthorizationFailed.Code {
			hidden++
		}
	}
	if hidden == 0 {
		return nil
	}
	return []string{fmt.Sprintf("ACLs hide %s, which a fault could take offline unseen; "+
		"grant Describe and DescribeConfigs on every topic.", text.Counted(hidden, "topic"))}
}

func (c *existingCluster) topicsOnDisk(ctx context.Context) (map[string]bool, error) {
	folders, err := c.kafka.DescribeAllLogDirs(ctx, nil)
	if err != nil {
		return nil, err
	}
	topics := map[string]bool{}
	for _, n := range c.brokers() {
		if len(folders[n.ID]) == 0 {
			return nil, errors.New(n.Name + " lists no log folder")
		}
		for _, folder := range folders[n.ID] {
			for topic := range folder.Topics {
				topics[topic] = true
			}
		}
	}
	return topics, nil
}

// awaitHealthy waits until every partition has a full ISR, and every broker and controller keeps up.
func (c *existingCluster) awaitHealthy(ctx context.Context) error {
	return clock.Await(ctx, clock.Every(pollInterval), func() error {
		state, err := c.readHealth(ctx)
		if err != nil || state.healthy() {
			return err
		}
		return errors.New(state.problems()[0])
	})
}
