package drill

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/attached"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/fake"
	"github.com/ackproof/ackproof/internal/wire"
)

const (
	fakeClusterID = "prod"
	allOperations = 1<<15 - 1
)

// fakeExisting is a connector to a fake cluster of the brokers 1 to 3 and the controllers 7 to 9, which has a topic
// named orders. It answers requests from that cluster's state. It opens no socket and runs no command.
type fakeExisting struct {
	bed     *fake.Testbed
	cluster *broker.Cluster
	hosts   map[int32]*fakeHost
	// attachedWith is what the drill told the run about the cluster.
	attachedWith broker.Existing

	hasDrillTopic bool
	creations     int

	// A test may change the following.
	minISR                     string
	brokerConfig               map[string]string
	topicRights, clusterRights int32
	// editOrders changes what the brokers say of each partition of orders.
	editOrders func(p *history.PartitionState)
	// hiddenTopic is in the log folders, but ACLs keep it out of the metadata.
	hiddenTopic string
	// failing makes requests of a kind fail.
	failing      map[kmsg.Key]error
	createAnswer *kerr.Error
	// topicGrows is set if another drill writes to the drill's topic.
	topicGrows bool
}

func newFakeExisting(t *testing.T, bed *fake.Testbed) *fakeExisting {
	e := &fakeExisting{
		bed:           bed,
		hosts:         map[int32]*fakeHost{},
		minISR:        "2",
		brokerConfig:  map[string]string{"listeners": "CLIENT://:9092,REPLICATION://:9091"},
		topicRights:   allOperations,
		clusterRights: allOperations,
		editOrders:    func(*history.PartitionState) {},
		failing:       map[kmsg.Key]error{},
	}
	spec := broker.Spec{Brokers: 3, Controllers: 3}
	for id := int32(1); id <= 3; id++ {
		spec.Existing = append(spec.Existing, history.Node{ID: id, Name: fmt.Sprint("broker-", id), Broker: true})
	}
	for id := int32(7); id <= 9; id++ {
		node := history.Node{ID: id, Name: fmt.Sprint("controller-", id), Controller: true}
		spec.Existing = append(spec.Existing, node)
	}
	e.cluster = bed.NewCluster(spec)
	must(t, e.cluster.Start(t.Context()))
	_, err := e.cluster.CreateTopics(t.Context(), broker.TopicSpec{Name: "orders", Partitions: 3, Replication: 3})
	must(t, err)
	for _, n := range e.cluster.Nodes() {
		network := "network of " + n.Name
		process := wire.Process{PID: 100, ClusterID: fakeClusterID, NodeID: n.ID, Version: "4.3.1", Network: network}
		e.hosts[n.ID] = &fakeHost{node: n, view: wire.HostView{Network: network, Servers: []wire.Process{process}}}
	}
	bed.OnRequest = func(_ int32, request kmsg.Request) (kmsg.Response, error) {
		return e.Request(t.Context(), request)
	}
	return e
}

// target is confirmed, and has an inventory of every node.
func (e *fakeExisting) target() *Target {
	inventory := &scenario.Inventory{File: "hosts.yaml", ClusterID: fakeClusterID}
	for i, n := range e.cluster.Nodes() {
		entry := scenario.Host{Line: i + 1, ID: n.ID, Prefix: "false " + n.Name}
		entry.Stop, entry.Start = "echo stop", "echo start"
		inventory.Hosts = append(inventory.Hosts, entry)
	}
	return &Target{Bootstrap: []string{"fake"}, Inventory: inventory, Confirm: fakeClusterID, fake: e}
}

func (e *fakeExisting) openKafka(Target) (kafkaClient, error) { return e, nil }

func (e *fakeExisting) openAgent(_ context.Context, _ attached.Route, service wire.Service) (agent, error) {
	h := e.hosts[service.NodeID]
	if h.openErr != nil {
		return nil, h.openErr
	}
	h.agentsStarted++
	h.alive, h.lose = context.WithCancel(context.Background())
	return h, nil
}

func (e *fakeExisting) attach(_ broker.Spec, existing broker.Existing) (*broker.Cluster, error) {
	e.attachedWith = existing
	e.bed.OnClose = existing.Leave
	return e.cluster, nil
}

func (e *fakeExisting) Close() {}

func (e *fakeExisting) Request(_ context.Context, request kmsg.Request) (kmsg.Response, error) {
	if err := e.failing[kmsg.Key(request.Key())]; err != nil {
		return nil, err
	}
	switch request := request.(type) {
	case *kmsg.MetadataRequest:
		return e.metadata(request), nil
	case *kmsg.ApiVersionsRequest:
		keys := []kmsg.ApiVersionsResponseApiKey{{ApiKey: kmsg.DescribeQuorum.Int16()}}
		return &kmsg.ApiVersionsResponse{ApiKeys: keys}, nil
	case *kmsg.DescribeQuorumRequest:
		return e.quorum(), nil
	case *kmsg.DescribeConfigsRequest:
		return e.configs(request), nil
	case *kmsg.DescribeClusterRequest:
		return &kmsg.DescribeClusterResponse{ClusterAuthorizedOperations: e.clusterRights}, nil
	case *kmsg.CreateTopicsRequest:
		return e.createTopic(), nil
	default:
		return nil, fmt.Errorf("the drill has no reason to send %T", request)
	}
}

func (e *fakeExisting) createTopic() *kmsg.CreateTopicsResponse {
	var topic kmsg.CreateTopicsResponseTopic
	if e.createAnswer != nil {
		topic.ErrorCode = e.createAnswer.Code
	} else {
		e.creations++
		e.hasDrillTopic = true
	}
	return &kmsg.CreateTopicsResponse{Topics: []kmsg.CreateTopicsResponseTopic{topic}}
}

func (e *fakeExisting) metadata(request *kmsg.MetadataRequest) *kmsg.MetadataResponse {
	reply := &kmsg.MetadataResponse{ClusterID: new(fakeClusterID)}
	for _, n := range e.cluster.Brokers() {
		reply.Brokers = append(reply.Brokers, kmsg.MetadataResponseBroker{NodeID: n.ID, Host: n.Name, Port: 9092})
	}
	for _, asked := range request.Topics {
		topic := kmsg.MetadataResponseTopic{Topic: asked.Topic, AuthorizedOperations: e.topicRights}
		if *asked.Topic == e.hiddenTopic {
			topic.ErrorCode = kerr.TopicAuthorizationFailed.Code
		}
		reply.Topics = append(reply.Topics, topic)
	}
	if request.Topics != nil {
		return reply
	}
	reply.Topics = append(reply.Topics, e.topicLikeOrders("orders", e.editOrders))
	if e.hasDrillTopic {
		reply.Topics = append(reply.Topics, e.topicLikeOrders(drillTopic, func(*history.PartitionState) {}))
	}
	return reply
}

func (e *fakeExisting) topicLikeOrders(name string, edit func(*history.PartitionState)) kmsg.MetadataResponseTopic {
	topic := kmsg.MetadataResponseTopic{Topic: &name}
	for _, p := range e.cluster.Partitions("orders") {
		edit(&p)
		topic.Partitions = append(topic.Partitions, kmsg.MetadataResponseTopicPartition{
			Partition: p.Index, Leader: p.Leader, Replicas: p.Replicas, ISR: p.ISR,
		})
	}
	return topic
}

func (e *fakeExisting) quorum() *kmsg.DescribeQuorumResponse {
	var state kmsg.DescribeQuorumResponseTopicPartition
	for _, n := range e.cluster.Nodes()[3:] {
		voter := kmsg.DescribeQuorumResponseTopicPartitionReplicaState{ReplicaID: n.ID}
		if n.Answers() {
			voter.LastCaughtUpTimestamp = time.Now().UnixMilli()
		}
		state.CurrentVoters = append(state.CurrentVoters, voter)
	}
	topic := kmsg.DescribeQuorumResponseTopic{Partitions: []kmsg.DescribeQuorumResponseTopicPartition{state}}
	return &kmsg.DescribeQuorumResponse{Topics: []kmsg.DescribeQuorumResponseTopic{topic}}
}

func (e *fakeExisting) configs(request *kmsg.DescribeConfigsRequest) *kmsg.DescribeConfigsResponse {
	reply := &kmsg.DescribeConfigsResponse{}
	for _, asked := range request.Resources {
		resource := kmsg.DescribeConfigsResponseResource{ResourceName: asked.ResourceName}
		add := func(name, value string) {
			config := kmsg.DescribeConfigsResponseResourceConfig{Name: name, Value: &value}
			resource.Configs = append(resource.Configs, config)
		}
		switch {
		case asked.ResourceType == kmsg.ConfigResourceTypeBroker:
			add("controller.quorum.voters", "7@controller-7:9093,8@controller-8:9093,9@$(id):9093")
			for name, value := range e.brokerConfig {
				add(name, value)
			}
		case e.minISR == "":
			resource.ErrorCode = kerr.TopicAuthorizationFailed.Code
		default:
			add("min.insync.replicas", e.minISR)
		}
		reply.Resources = append(reply.Resources, resource)
	}
	return reply
}

// fakeBroker answers as the cluster does, while its node is up.
type fakeBroker struct {
	cluster *fakeExisting
	node    *broker.Node
}

func (e *fakeExisting) onBroker(id int32) kmsg.Requestor { return fakeBroker{e, e.cluster.Node(id)} }

func (b fakeBroker) Request(ctx context.Context, request kmsg.Request) (kmsg.Response, error) {
	if !b.node.Answers() {
		return nil, errors.New("connection refused")
	}
	return b.cluster.Request(ctx, request)
}

func (e *fakeExisting) DeleteTopic(_ context.Context, topic string) (kadm.DeleteTopicResponse, error) {
	err := e.failing[kmsg.DeleteTopics]
	if err == nil && topic == drillTopic {
		e.hasDrillTopic = false
	}
	return kadm.DeleteTopicResponse{}, err
}

func (e *fakeExisting) ListEndOffsets(context.Context, ...string) (kadm.ListedOffsets, error) {
	var end kadm.ListedOffset
	if e.topicGrows {
		end.Offset = time.Now().Unix()
	}
	return kadm.ListedOffsets{drillTopic: {0: end}}, nil
}

func (e *fakeExisting) DescribeAllLogDirs(context.Context, kadm.TopicsSet) (kadm.DescribedAllLogDirs, error) {
	topics := kadm.DescribedLogDirTopics{"orders": nil}
	if e.hiddenTopic != "" {
		topics[e.hiddenTopic] = nil
	}
	folders := kadm.DescribedLogDirs{"/data": {Topics: topics}}
	return kadm.DescribedAllLogDirs{1: folders, 2: folders, 3: folders}, e.failing[kmsg.DescribeLogDirs]
}

// fakeHost is a node's host, and the agent that was last started on it.
type fakeHost struct {
	node    *broker.Node
	view    wire.HostView
	openErr error
	// stuck keeps a heal from removing what is left.
	stuck bool

	agentsStarted int
	alive         context.Context
	lose          context.CancelFunc
}

func (h *fakeHost) look(context.Context) (wire.HostView, error) {
	view := h.view
	if !h.node.Running() {
		view.Servers = nil
	}
	return view, h.alive.Err()
}

func (h *fakeHost) heal(context.Context) (done []string, err error) {
	if !h.stuck {
		for _, left := range h.view.Left {
			done = append(done, "removed "+left)
		}
		h.view.Left = nil
	}
	return done, h.alive.Err()
}

func (h *fakeHost) client() (*wire.Client, context.Context) { return nil, h.alive }

func (h *fakeHost) Close() { h.lose() }
