package workloads

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/backend"
)

// Dialer connects to a broker by the name that it advertises.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Env is the cluster that a workload loads, and the place where it records what it sees.
type Env struct {
	// Connection is how clients reach the cluster. Take it from broker.Cluster.Connection.
	Connection backend.Connection
	// DirectDial is Connection.Dial without the faults on single requests. Only an application needs it.
	DirectDial Dialer
	// Brokers maps the addresses that the connection dials to node IDs.
	Brokers map[string]int32
	// StartTool runs one of Kafka's Java classes beside the cluster, with config as client.properties.
	StartTool func(
		ctx context.Context, config map[string]string, onLine func(string), class string, args ...string,
	) (Tool, error)
	// CommandConfig says that those tools take --command-config, as they do from Kafka 4.2.
	CommandConfig bool

	// Cluster names the cluster in a history that has several. LastID then keeps the IDs of its workloads' clients
	// apart: it is shared by them all.
	Cluster string
	LastID  *atomic.Int64

	Topics   []history.Topic
	Recorder *history.Recorder
	// Started is time zero on the history's clock.
	Started time.Time
	Seed    int64
	// TransactionSweep is how often the brokers look for transactions that have timed out.
	TransactionSweep time.Duration
	// MinSessionTimeout is the shortest session timeout that the brokers allow a group member.
	MinSessionTimeout time.Duration
	// MaxRate, unless it is zero, is the most writes of an Append workload that can reach the cluster in any second.
	MaxRate int

	// Deprecated: Use Connection.Seeds.
	Seeds []string
	// Deprecated: Use Connection.Dial.
	Dial Dialer
	// Deprecated: Use Connection.Login.
	Login []kgo.Opt
	// Deprecated: Use Connection.Loopback.
	Bootstrap []string
}

// Compacted says whether the topic keeps only the last record of each key.
func Compacted(topic history.Topic) bool {
	return strings.Contains(topic.Config["cleanup.policy"], "compact")
}
