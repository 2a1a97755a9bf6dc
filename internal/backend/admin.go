package backend

import (
	"context"
	"time"

	"github.com/ackproof/ackproof/history"
)

// Admin is the requests that an operator makes. Each is retried until it succeeds, Kafka refuses it for a reason
// that will last, or ctx ends.
type Admin interface {
	// ReadSettings reads every broker's effective settings, and the feature levels.
	ReadSettings(ctx context.Context) (Settings, error)
	// CreateTopics waits until a broker knows the topics, and returns them with their effective settings.
	CreateTopics(ctx context.Context, specs ...TopicSpec) ([]history.Topic, error)
	// DescribeTopic reads a topic's placement and effective settings.
	DescribeTopic(ctx context.Context, name string) (history.Topic, error)
	// DeleteTopics removes every topic but Kafka's own, and waits until all brokers have forgotten them.
	DeleteTopics(ctx context.Context) error
	// FindCoordinator returns the ID of the broker that coordinates a consumer group or a transactional ID.
	FindCoordinator(ctx context.Context, key string, transactional bool) (int32, error)
	// ElectLeaders asks for a preferred or an unclean election. It does not wait for the result.
	ElectLeaders(ctx context.Context, partitions []history.Partition, unclean bool) error
	// Reassign asks for each partition to be moved to those brokers. It does not wait for the move.
	Reassign(ctx context.Context, replicas map[history.Partition][]int32) error
	// CreatePartitions grows each topic to that many partitions.
	CreatePartitions(ctx context.Context, counts map[string]int) error
	// ReadReplicas digests every replica's own copy of a partition, below an offset that all of them have.
	// It gives up when a replica has given nothing new for the length of the timeout.
	ReadReplicas(
		ctx context.Context, p history.Partition, below int64, timeout time.Duration,
	) ([]history.ReplicaLog, error)
}

// Settings are what the cluster says of its own configuration.
type Settings struct {
	// Brokers has each broker's effective settings, by node ID. It lacks those that may not be read.
	Brokers map[int32]map[string]string
	// Known holds the keys that the first broker's version of Kafka has.
	Known    map[string]bool
	Features map[string]int16
}

// TopicSpec is a topic to create: on the given Replicas, or else where Kafka puts it.
type TopicSpec struct {
	Name                    string
	Replicas                [][]int32
	Partitions, Replication int
	Config                  map[string]string
}
