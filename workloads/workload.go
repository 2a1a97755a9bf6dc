package workloads

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
)

// Dialer connects to a broker by the name that it advertises.
type Dialer func(ctx context.Context, network, address string) (net.Conn, error)

// Env is what a workload is given.
type Env struct {
	Seeds []string
	Dial  Dialer
	// Login is what else every client needs.
	Login []kgo.Opt
	// Brokers maps the addresses that Dial takes to node IDs.
	Brokers map[string]int32
	// Bootstrap are addresses that a program on this machine can use without Dial.
	Bootstrap []string
	// StartTool runs one of Kafka's Java classes beside the cluster, with config as client.properties.
	StartTool func(ctx context.Context, config map[string]string, onLine func(string), class string, args ...string) (Tool, error)

	// CommandConfig says that those tools take --command-config, as they do from Kafka 4.2.
	CommandConfig bool

	Topics   []history.Topic
	Recorder *history.Recorder
	Started  time.Time // zero on the history's clock
	Seed     int64
	// TransactionSweep is how often the brokers look for transactions that have timed out.
	TransactionSweep time.Duration
	// MinSessionTimeout is the least that the brokers allow a group member.
	MinSessionTimeout time.Duration
	// MaxRate, unless it is zero, is the most writes of an Append workload that can reach the cluster in any second.
	MaxRate int
}

// Tool is a running program.
type Tool interface {
	Signal(ctx context.Context, signal string) error
	Wait(ctx context.Context) (int, error)
}

// Workload is a set of running clients. Drain it, read the log with FinalRead, and Close it.
type Workload struct {
	spec  Spec
	env   Env
	tally tally
	ids   atomic.Int64 // of clients and transactions

	writers, readers stage
	group            *group
	limit            *rateLimit // nil without a MaxRate
}

// stage is clients that end together: first they are asked to finish, then their clients are cut off.
type stage struct {
	finishing, aborted context.Context
	finish, abort      context.CancelFunc
	running            sync.WaitGroup
}

func (s *stage) init() {
	s.aborted, s.abort = context.WithCancel(context.Background())
	s.finishing, s.finish = context.WithCancel(s.aborted)
}

// end returns when all of the stage's clients are closed. It cuts them off when ctx ends.
func (s *stage) end(ctx context.Context) {
	s.finish()
	defer context.AfterFunc(ctx, s.abort)()
	s.running.Wait()
}

// Start starts the clients.
func Start(spec Spec, env Env) *Workload {
	w := &Workload{spec: spec, env: env}
	if spec.Kind == Append && env.MaxRate > 0 {
		w.limit = newRateLimit(env.MaxRate)
	}
	w.writers.init()
	w.readers.init()
	switch spec.Kind {
	case Java:
		w.run(&w.writers, "the Java producer", w.produceWithJava)
	case Command:
		w.run(&w.writers, "the command", w.produceWithCommand)
	case Transaction:
		for i := range spec.Producers {
			w.run(&w.writers, "a producer", func() error { return w.transact(i) })
		}
	default:
		for range spec.Producers {
			w.run(&w.writers, "a producer", w.produce)
		}
	}
	for range spec.Consumers {
		w.run(&w.readers, "a consumer", w.tail)
	}
	if spec.Grouped() {
		w.group = w.startGroup()
	}
	return w
}

func (w *Workload) run(s *stage, who string, client func() error) {
	s.running.Go(func() {
		if err := client(); err != nil {
			w.tally.fail(fmt.Errorf("%s failed: %w", who, err))
		}
	})
}

func (w *Workload) now() time.Duration { return time.Since(w.env.Started) }

func (w *Workload) topic() string { return w.env.Topics[0].Name }

// Drain lets the writes in flight end, lets the readers catch up, and stops every client.
// Writes that are still open when ctx ends are unknown.
func (w *Workload) Drain(ctx context.Context) (err error) {
	w.writers.end(ctx)
	if w.group != nil {
		err = w.group.drain(ctx)
	}
	// Only a courtesy to the last few records: the final read judges what a consumer never reached.
	grace, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	for w.spec.Consumers > 0 && !w.tally.readersCaughtUp() && grace.Err() == nil {
		clock.Sleep(grace, 5*time.Millisecond)
	}
	w.Close()
	return errors.Join(err, w.Counts().Failure)
}

// Close cuts every client off, and returns when each write has its record in the history.
func (w *Workload) Close() {
	over, cancel := context.WithCancel(context.Background())
	cancel()
	w.writers.end(over)
	if w.group != nil {
		w.group.members.end(over)
	}
	w.readers.end(over)
}

// Describe is the workload as the history keeps it.
func (w *Workload) Describe() history.Workload {
	s := w.spec
	described := history.Workload{Kind: s.Kind, Client: "franz-go", Acks: s.Acks, Idempotence: s.Idempotent(), RecordBytes: s.Size + valueEnd, UniqueKeys: w.needsKeys(), Settings: map[string]string{
		"producers": strconv.Itoa(s.Producers), "rate": strconv.Itoa(s.Rate), "size": strconv.Itoa(s.Size),
		"linger": s.Linger.String(), "compression": s.Compression, "request-timeout": s.RequestTimeout.String(),
		"retry-backoff": backoff.String(), "metadata-max-age": metadataMaxAge.String(), "in-flight": strconv.Itoa(s.inFlight()),
	}}
	if s.Retries != nil {
		described.Settings["retries"] = strconv.Itoa(*s.Retries)
	}
	switch s.Kind {
	case Java:
		described.Client, described.StartsUnknown, described.Settings = "VerifiableProducer", true, w.javaConfig()
	case Command:
		described.Client, described.Settings = s.Command[0], nil // its arguments may hold secrets
		described.RecordBytes, described.UniqueKeys = 0, false   // it may add keys and headers
	}
	if w.group != nil {
		described.Commit, described.GroupProtocol = s.Commit, w.group.protocol
	}
	if s.Transactional() {
		described.TransactionDeadline = w.transactionDeadline()
	}
	return described
}

// transactionDeadline leaves room for two sweeps and for the markers to be written.
func (w *Workload) transactionDeadline() time.Duration {
	return w.spec.TransactionTimeout + 2*w.env.TransactionSweep + 3*time.Second
}

// Compacted says whether the topic keeps only the last record of each key.
func Compacted(topic history.Topic) bool {
	return strings.Contains(topic.Config["cleanup.policy"], "compact")
}

func (w *Workload) needsKeys() bool { return slices.ContainsFunc(w.env.Topics, Compacted) }
