// Package testbed is all that a run takes from outside its own process: labs that start Kafka, and the clients
// that load it. Tests put the one in internal/fake in the place of the real one.
package testbed

import (
	"context"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// Testbed opens labs and starts workloads.
type Testbed interface {
	// OpenLab installs Kafka on a runtime. It also installs next, the version to upgrade to, unless that is empty.
	OpenLab(ctx context.Context, runtime string, kafka dist.Source, next string) (Lab, error)
	StartWorkload(spec workloads.Spec, env workloads.Env) Workload
	StartApplication(ctx context.Context, spec workloads.Spec, env workloads.Env) (Application, error)
}

// Lab is a runtime with Kafka installed. The real one is broker.Lab.
type Lab interface {
	Runtime() string
	Version() string
	NewCluster(spec broker.Spec, journal broker.Journal) *broker.Cluster
	WithBareNodes(ctx context.Context, spec broker.Spec, fn func([]*broker.Node) error) error
}

// Workload is a set of running clients. The real one is workloads.Workload.
type Workload interface {
	nemesis.Members
	Describe() history.Workload
	Counts() workloads.Counts
	GroupName() string
	TransactionalID() string
	Drain(ctx context.Context) error
	// FinalRead returns the offset of each partition's sentinel.
	FinalRead(
		ctx context.Context, partitions []history.Partition, timeout time.Duration,
	) (map[history.Partition]int64, error)
	Close()
}

// Application is a workload that is the user's own application. The real one is workloads.Application.
type Application interface {
	Workload
	app.Control
}
