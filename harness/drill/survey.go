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
	askPatience = 30 * time.Second
	// answerPatience is for one broker that should be up.
	answerPatience = 6 * time.Second
	// surveyEvery spares a large cluster, whose every partition is listed each time.
	surveyEvery = time.Second
	// electionPatience covers ZooKeeper's default session, and the elections of a large cluster after it.
	electionPatience = 30 * time.Second
)

func listPartitions(ctx context.Context, via kmsg.Requestor) (p picture, err error) {
	metadata, err := kmsg.NewPtrMetadataRequest().RequestWith(ctx, via)
	if err != nil {
		return p, err
	}
	for _, topic := range metadata.Topics {
		for _, partition := range topic.Partitions {
			p.partitions = append(p.partitions, history.PartitionState{
				Partition: history.Partition{Topic: *topic.Topic, Index: partition.Partition},
				Leader:    partition.Leader, Replicas: partition.Replicas, ISR: partition.ISR,
			})
		}
	}
	slices.SortFunc(p.partitions, func(a, b history.PartitionState) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Index, b.Index))
	})
	return p, nil
}

// glance is every partition, internal ones too, and the quorum.
func (s *site) glance(ctx context.Context) (picture, error) {
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	p, err := listPartitions(ctx, s.client)
	if err == nil && p.unsound() == nil {
		p = canvass(p, s.spec.Existing[:s.spec.Brokers], func(id int32) (picture, error) { return s.askBroker(ctx, id) })
	}
	if err != nil || s.spec.ZooKeeper || s.quorumHidden != nil {
		return p, err
	}
	quorum, err := broker.AskQuorum(ctx, s.client)
	if p.voters, p.following = quorum.Voters, slices.Collect(maps.Keys(quorum.Lags)); err == nil && p.voters == nil {
		err = errors.New("no controller is active")
	}
	return p, err
}

// canvass checks a sound picture with every broker, and prefers any that is not. One broker's word is not enough:
// it may be behind, and a broker that has just died stays in every ISR until Kafka fences it.
func canvass(p picture, brokers []history.Node, ask func(id int32) (picture, error)) picture {
	var group errgroup.Group
	var mu sync.Mutex
	group.SetLimit(8)
	for _, n := range brokers {
		group.Go(func() error {
			own, err := ask(n.ID)
			mu.Lock()
			defer mu.Unlock()
			if err != nil {
				p.silent = append(p.silent, fmt.Sprintf("%s does not answer: %v.", n.Name, err))
			} else if own.unsound() != nil {
				p.partitions = own.partitions
			}
			return nil
		})
	}
	_ = group.Wait()
	slices.Sort(p.silent)
	return p
}

// askBroker keeps trying for a moment, since a connection from before a restart fails once.
func (s *site) askBroker(ctx context.Context, id int32) (own picture, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerPatience, fmt.Errorf("%s passed", answerPatience))
	defer cancel()
	err = broker.Await(ctx, func() (err error) {
		own, err = listPartitions(ctx, s.client.Broker(int(id)))
		return err
	})
	return own, err
}

// survey is a glance, each topic's min ISR, and whether any topic is hidden.
func (s *site) survey(ctx context.Context) (picture, error) {
	p, err := s.glance(ctx)
	if err != nil {
		return p, err
	}
	ctx, cancel := context.WithTimeout(ctx, askPatience)
	defer cancel()
	if s.quorumHidden != nil && !s.Manual {
		p.unseen = append(p.unseen, fmt.Sprintf("The controller quorum cannot be seen (%v); grant Describe on the cluster.", s.quorumHidden))
	}
	if err := s.readMinISR(ctx, &p); err != nil {
		return p, err
	}
	if p.unsound() == nil { // every broker has to answer this
		p.unseen = append(p.unseen, s.hiddenTopics(ctx, p)...)
	}
	return p, nil
}

func (s *site) readMinISR(ctx context.Context, p *picture) error {
	request := kmsg.NewPtrDescribeConfigsRequest()
	p.minISR = map[string]int{}
	for _, state := range p.partitions {
		if state.Index == 0 {
			request.Resources = append(request.Resources, kmsg.DescribeConfigsRequestResource{
				ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: state.Topic, ConfigNames: []string{"min.insync.replicas"},
			})
		}
	}
	if request.Resources == nil {
		return nil
	}
	reply, err := request.RequestWith(ctx, s.client)
	if err != nil {
		return err
	}
	var unread []string
	for _, topic := range reply.Resources {
		if len(topic.Configs) == 1 && topic.Configs[0].Value != nil {
			p.minISR[topic.ResourceName], _ = strconv.Atoi(*topic.Configs[0].Value)
		} else if topic.ErrorCode != kerr.UnknownTopicOrPartition.Code { // it has just been deleted
			unread = append(unread, topic.ResourceName)
		}
	}
	if unread != nil {
		p.unseen = append(p.unseen, "ACLs hide the min ISR of "+listed(unread)+"; grant DescribeConfigs on every topic.")
	}
	return nil
}

// hiddenTopics uses the brokers' log folders, which list every topic whatever the ACLs on it. Metadata leaves one out in silence.
func (s *site) hiddenTopics(ctx context.Context, p picture) []string {
	folders, err := s.admin.DescribeAllLogDirs(ctx, nil)
	suspects := map[string]bool{}
	for _, n := range s.spec.Existing[:s.spec.Brokers] {
		if len(folders[n.ID]) == 0 {
			err = cmp.Or(err, errors.New(n.Name+" lists no log folder"))
		}
		for _, folder := range folders[n.ID] {
			for topic := range folder.Topics {
				if _, seen := p.minISR[topic]; !seen {
					suspects[topic] = true
				}
			}
		}
	}
	if err != nil {
		return []string{fmt.Sprintf("ACLs may hide topics, and that cannot be ruled out (%v); grant Describe on the cluster.", err)}
	}
	if len(suspects) == 0 {
		return nil
	}
	request := kmsg.NewPtrMetadataRequest()
	for topic := range suspects {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	reply, err := request.RequestWith(ctx, s.client)
	if err != nil {
		return []string{fmt.Sprintf("ACLs may hide topics, and that cannot be ruled out (%v).", err)}
	}
	hidden := slices.DeleteFunc(reply.Topics, func(topic kmsg.MetadataResponseTopic) bool {
		return topic.ErrorCode != kerr.TopicAuthorizationFailed.Code
	})
	if len(hidden) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("ACLs hide %s, which a fault could take offline unseen; grant Describe and DescribeConfigs on every topic.", text.Counted(len(hidden), "topic"))}
}

// awaitSound waits until every partition has a full ISR.
func (s *site) awaitSound(ctx context.Context) error {
	for {
		p, err := s.glance(ctx)
		if reasons := p.unsound(); err == nil && reasons == nil {
			return nil
		} else if err == nil {
			err = errors.New(reasons[0])
		}
		if !clock.Sleep(ctx, surveyEvery) {
			return fmt.Errorf("%w (%w)", context.Cause(ctx), err)
		}
	}
}

// watchTopics looks at every partition, through a broker that is not struck, until it finds damage or ctx ends.
// Damage must show twice running: a topic that is being created has no leader for a moment.
func (s *site) watchTopics(ctx context.Context, cluster *broker.Cluster, struck []*broker.Node) []string {
	others := slices.DeleteFunc(cluster.Brokers(), func(n *broker.Node) bool { return slices.Contains(struck, n) })
	var last []string
	elected := time.Now().Add(electionPatience)
	for turn := 0; len(others) > 0 && clock.Sleep(ctx, surveyEvery); turn++ {
		p, err := listPartitions(ctx, others[turn%len(others)])
		damage := p.damage(struck[0].ID, time.Now().Before(elected))
		if err != nil && ctx.Err() == nil {
			damage = []string{fmt.Sprintf("The other topics can no longer be watched: %v.", err)}
		}
		if damage != nil && last != nil {
			return damage
		}
		last = damage
	}
	<-ctx.Done()
	return nil
}
