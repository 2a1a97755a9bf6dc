// Package workloads has the clients that load a cluster. They record what they see, and never judge it.
//
// A workload is a pattern, which says what the clients do, and a client, which is the software that produces.
// kind.go chooses both from Spec.Kind.
package workloads

import (
	"errors"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/workloadkind"
)

// These are the kinds of workload. A kind selects both a pattern and the client that produces.
const (
	// Append has producers, and consumers that tail the topic.
	Append = workloadkind.Append
	// Group is Append with a consumer group that processes records and commits offsets.
	Group = workloadkind.Group
	// Keyed is Append with keys that are overwritten and deleted, for a compacted topic.
	Keyed = workloadkind.Keyed
	// Share is Append with a share group that processes and accepts records.
	Share = workloadkind.Share
	// Transaction writes transactions over several partitions, and aborts some of them.
	Transaction = workloadkind.Transaction
	// Pipeline is Append with an exactly-once consume-transform-produce group.
	Pipeline = workloadkind.Pipeline
	// Java is Append with Kafka's own VerifiableProducer.
	Java = workloadkind.Java
	// Command is Append with the user's producer, which prints the exchange format.
	Command = workloadkind.Command
)

// batchOverhead is the number of bytes that a batch of one record needs besides the record's value.
const batchOverhead = 128

// Spec is a workload's settings, as a scenario gives them.
type Spec struct {
	Kind string `yaml:"kind" oneof:"append keyed group share transaction pipeline java command"`
	Acks string `yaml:"acks" oneof:"0 1 all"`
	// Idempotence is on with acks=all and off otherwise, unless it is set.
	Idempotence *bool `yaml:"idempotence"`
	// Retries are unlimited unless set, so that an outage shows as latency.
	Retries *int `yaml:"retries" range:"0 1000000"`

	Producers int `yaml:"producers" range:"1 256"`
	Consumers int `yaml:"consumers" range:"0 256"`
	// Rack is the client.rack of the consumers. With it, the run must show that a follower served them.
	Rack string `yaml:"rack"`
	// Rate is the number of writes a second over all producers. With zero they write as fast as they can.
	Rate int `yaml:"rate" range:"0 10000000"`
	// Outstanding is how many writes each producer may have waiting for their answer.
	Outstanding    int           `yaml:"outstanding" range:"1 50000"`
	Size           int           `yaml:"size" range:"24 1000000"`
	Linger         time.Duration `yaml:"linger" range:"0s 1m"`
	BatchBytes     int           `yaml:"batch-bytes" range:"512 16000000"`
	Compression    string        `yaml:"compression" oneof:"none gzip snappy lz4 zstd"`
	RequestTimeout time.Duration `yaml:"request-timeout" range:"100ms 5m"`
	// DeliveryTimeout is how long a write is tried before it fails. Zero is no limit.
	DeliveryTimeout time.Duration `yaml:"delivery-timeout" range:"0s 600h"`
	// MaxBlock is how long a write waits, while Outstanding writes fill the buffer, before it fails. Nil is no limit.
	MaxBlock *time.Duration `yaml:"max-block" range:"0s 600h"`
	// InFlight is how many requests a producer may have waiting on one broker. Zero leaves it to ackproof.
	InFlight int `yaml:"in-flight" range:"1 2147483647"`

	Members  int    `yaml:"members" range:"1 64"`
	Protocol string `yaml:"protocol" oneof:"classic consumer"`
	Commit   string `yaml:"commit" oneof:"manual auto"`
	// ProcessTime is how long a member works on each record.
	ProcessTime time.Duration `yaml:"process-time" range:"0s 1s"`

	TransactionSize int `yaml:"transaction-size" range:"1 1000"`
	// AbortEvery aborts every n-th transaction. Zero aborts none.
	AbortEvery         int           `yaml:"abort-every" range:"0 1000000"`
	TransactionTimeout time.Duration `yaml:"transaction-timeout" range:"1s 15m"`
	// GiveUp makes a producer whose write takes this long abort without fencing itself, as clients did before
	// KIP-890, and go on under a new transactional ID. Zero never gives up.
	GiveUp time.Duration `yaml:"give-up" range:"0s 5m"`

	Command []string `yaml:"command"`
	// Application is set, from the command line, if the workload is the user's own application.
	// Rate and the producer's settings are then those of its feed.
	Application *app.Spec `yaml:"-"`
}

// DefaultSpec is an idempotent acks=all load, light enough for a laptop.
func DefaultSpec() Spec {
	return Spec{
		Kind: Append, Acks: "all", Producers: 2, Consumers: 1, Rate: 500, Outstanding: 50_000, Size: 100,
		Linger: 10 * time.Millisecond, BatchBytes: 1000012, Compression: "none", RequestTimeout: 2 * time.Second,
		Members: 3, Protocol: "classic", Commit: "manual",
		TransactionSize: 4, AbortEvery: 4, TransactionTimeout: 10 * time.Second,
	}
}

// Idempotent says whether the producers are idempotent.
func (s Spec) Idempotent() bool {
	if s.Idempotence != nil {
		return *s.Idempotence
	}
	return s.Acks == "all" && s.Retries == nil
}

// Transactional says whether the workload has a transaction coordinator.
func (s Spec) Transactional() bool { return s.pattern().transactional }

// Grouped says whether the workload has a consumer group or a share group.
func (s Spec) Grouped() bool { return s.pattern().consume != nil }

// Processes says whether the workload consumes records and works on them.
func (s Spec) Processes() bool {
	return s.Grouped() || (s.Application != nil && s.Application.Feed != "")
}

// Conflict finds settings that cannot go together, and returns the key to change.
func (s Spec) Conflict() (key string, err error) {
	wantsCommand := s.Kind == Command
	hasCommand := len(s.Command) > 0
	switch {
	case s.Idempotent() && s.Acks != "all":
		return "idempotence", fmt.Errorf("idempotence needs acks=all, not acks=%s; turn it off or leave it out", s.Acks)
	case s.Idempotent() && s.Retries != nil:
		// franz-go may then reuse a sequence number, and the client's loss would be blamed on Kafka.
		return "retries", errors.New(
			"an idempotent producer must retry without limit; remove retries or turn idempotence off")
	case s.Transactional() && !s.Idempotent():
		return "kind", fmt.Errorf("the %s workload needs acks=all and idempotence", s.Kind)
	case s.Rack != "" && s.Consumers == 0:
		return "rack", errors.New("a rack needs a consumer to read from it; set consumers to 1 or more")
	case s.Kind == Share && (s.Protocol == "consumer" || s.Commit == "auto"):
		return "kind", errors.New("a share group takes neither protocol nor commit; remove them")
	case wantsCommand != hasCommand:
		return "command", errors.New("`kind: command` and `command: [PROGRAM, ARG...]` go together")
	case s.Size+batchOverhead > s.BatchBytes:
		return "size", fmt.Errorf("a record of %d bytes does not fit a batch; raise batch-bytes to %d or more",
			s.Size, s.Size+batchOverhead)
	}
	return "", nil
}

// commits says whether a client commits its n-th transaction, counted from one, or aborts it.
func (s Spec) commits(n int) bool { return s.AbortEvery == 0 || n%s.AbortEvery != 0 }

// Topics names the topics that the workload needs. The first is the one that its producers write to.
func (s Spec) Topics(name string) []string {
	if s.Application != nil {
		return s.Application.Topics(name)
	}
	if s.pattern().hasOutputTopic {
		return []string{name, name + "-output"}
	}
	return []string{name}
}
