package fake

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
)

// ReadSettings gives every broker the settings of the scenario and of the user's files, and nothing else.
func (c *Cluster) ReadSettings(context.Context) (backend.Settings, error) {
	config := c.brokerConfig()
	settings := backend.Settings{
		Brokers:  map[int32]map[string]string{},
		Known:    map[string]bool{},
		Features: map[string]int16{},
	}
	for _, n := range c.nodes[:c.spec.Brokers] {
		settings.Brokers[n.ID] = maps.Clone(config)
	}
	for key := range config {
		settings.Known[key] = true
	}
	for name, level := range c.spec.Features {
		settings.Features[name] = int16(level)
	}
	return settings, c.do("read-settings")
}

const minISRKey = "min.insync.replicas"

func (c *Cluster) brokerConfig() map[string]string {
	config := map[string]string{minISRKey: "1"}
	maps.Copy(config, c.spec.Config)
	maps.Copy(config, c.spec.Files.Broker)
	return config
}

// CreateTopics logs "create-topic" and the name of each.
func (c *Cluster) CreateTopics(ctx context.Context, specs ...backend.TopicSpec) ([]history.Topic, error) {
	var topics []history.Topic
	for _, spec := range specs {
		if err := c.do("create-topic", spec.Name); err != nil {
			return nil, err
		}
		c.change(func() {
			c.topicConfigs[spec.Name] = map[string]string{minISRKey: c.brokerConfig()[minISRKey]}
			maps.Copy(c.topicConfigs[spec.Name], spec.Config)
			for index, replicas := range spec.Replicas {
				c.addPartition(spec.Name, index, replicas)
			}
			for index := len(spec.Replicas); index < spec.Partitions; index++ {
				c.addPartition(spec.Name, index, c.placeReplicas(index, spec.Replication))
			}
		})
		topic, _ := c.DescribeTopic(ctx, spec.Name)
		topics = append(topics, topic)
	}
	return topics, nil
}

func (c *Cluster) placeReplicas(index, count int) []int32 {
	var replicas []int32
	for i := range count {
		replicas = append(replicas, c.nodes[(index+i)%c.spec.Brokers].ID)
	}
	return replicas
}

func (c *Cluster) addPartition(topic string, index int, replicas []int32) {
	key := history.Partition{Topic: topic, Index: int32(index)}
	state := history.PartitionState{Partition: key, Leader: replicas[0], Replicas: replicas}
	c.partitions[key] = &partition{PartitionState: state, lastLeader: replicas[0]}
}

// partitionsOf lists a topic's partitions in order. The caller holds mu.
func (c *Cluster) partitionsOf(topic string) []*partition {
	var all []*partition
	for index := int32(0); c.partitions[history.Partition{Topic: topic, Index: index}] != nil; index++ {
		all = append(all, c.partitions[history.Partition{Topic: topic, Index: index}])
	}
	return all
}

// DescribeTopic gives the settings that the topic was created with.
func (c *Cluster) DescribeTopic(_ context.Context, name string) (history.Topic, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	topic := history.Topic{Name: name, Config: maps.Clone(c.topicConfigs[name])}
	for _, p := range c.partitionsOf(name) {
		topic.Replicas = append(topic.Replicas, p.Replicas)
	}
	if topic.Replicas == nil {
		return topic, fmt.Errorf("no broker knows topic %s", name)
	}
	return topic, nil
}

// DeleteTopics logs "delete-topics".
func (c *Cluster) DeleteTopics(context.Context) error {
	return c.act(func() { clear(c.partitions) }, "delete-topics")
}

// FindCoordinator names the first broker for a group, and the last for a transactional ID.
func (c *Cluster) FindCoordinator(_ context.Context, _ string, transactional bool) (int32, error) {
	if transactional {
		return c.nodes[c.spec.Brokers-1].ID, nil
	}
	return c.nodes[0].ID, nil
}

// ElectLeaders logs "elect". It prefers the first replica or, in an unclean election, the first that is connected.
func (c *Cluster) ElectLeaders(_ context.Context, partitions []history.Partition, unclean bool) error {
	return c.act(func() {
		for _, key := range partitions {
			p := c.partitions[key]
			p.lastLeader = p.Replicas[0]
			if unclean && len(p.ISR) > 0 {
				p.lastLeader = p.ISR[0]
			}
		}
	}, "elect")
}

// Reassign logs "reassign".
func (c *Cluster) Reassign(_ context.Context, replicas map[history.Partition][]int32) error {
	return c.act(func() {
		for key, ids := range replicas {
			if p := c.partitions[key]; p != nil {
				p.Replicas = ids
			}
		}
	}, "reassign")
}

// CreatePartitions logs "create-partitions".
func (c *Cluster) CreatePartitions(_ context.Context, counts map[string]int) error {
	return c.act(func() {
		for topic, count := range counts {
			existing := c.partitionsOf(topic)
			for index := len(existing); index < count; index++ {
				c.addPartition(topic, index, c.placeReplicas(index, len(existing[0].Replicas)))
			}
		}
	}, "create-partitions")
}

// ReadReplicas logs "read-replicas", and finds them all equal.
func (c *Cluster) ReadReplicas(
	_ context.Context, key history.Partition, below int64, _ time.Duration,
) ([]history.ReplicaLog, error) {
	state, _ := c.Partition(key)
	var logs []history.ReplicaLog
	for _, id := range state.Replicas {
		spans := []history.Span{{First: 0, Last: below - 1}}
		logs = append(logs, history.ReplicaLog{Partition: key, Node: id, Below: below, Spans: spans})
	}
	return logs, c.do("read-replicas")
}

// act logs an action and, unless the test has scripted an error for it, applies its change.
func (c *Cluster) act(apply func(), words ...string) error {
	err := c.do(words...)
	if err == nil {
		c.change(apply)
	}
	return err
}
