package workloads

import (
	"context"
	"fmt"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/forward"
)

// The test binary acts as the supervisor and as the application.
func init() {
	switch {
	case len(os.Args) > 3 && os.Args[1] == "supervise":
		syscall.Exit(app.Supervise(os.Args[3:], os.Stdin))
	case len(os.Args) == 2 && os.Args[1] == "take-orders":
		takeOrders()
	}
	self, _ := os.Executable()
	_ = os.Setenv("ACKPROOF_AGENT", self) // Parallel tests cannot use Setenv.
}

// takeOrders accepts and writes 60 orders.
func takeOrders() {
	// kfake advertises its own port, and not the forwarder's.
	forwarded := func(context.Context, string, string) (net.Conn, error) {
		return net.Dial("tcp", os.Getenv("ACKPROOF_BOOTSTRAP"))
	}
	client, err := kgo.NewClient(kgo.Dialer(forwarded), kgo.DefaultProduceTopic(os.Getenv("ACKPROOF_TOPIC")))
	if err != nil {
		panic(err)
	}
	for i := range 60 {
		id := fmt.Sprint(i)
		fmt.Fprintln(os.Stdout, "took", id)
		client.Produce(context.Background(), kgo.StringRecord(id), nil)
	}
	time.Sleep(time.Hour)
}

func TestAnApplicationIsRecordedOnTheWire(t *testing.T) {
	spec := DefaultSpec()
	spec.Kind, spec.Consumers = app.Kind, 1
	spec.Application = &app.Spec{Command: []string{os.Args[0], "take-orders"}, Accepted: `took (\d+)`}
	f, env := newFixture(t, spec, history.Run{}, nil)
	address := env.Connection.Seeds[0]
	refuse := func(context.Context) (net.Conn, error) { return nil, syscall.ECONNREFUSED }
	port, err := forward.Listen(0, refuse, nil)
	must(t, err)
	defer port.Close()
	env.DirectDial, env.Connection.Loopback = env.Connection.Dial, []string{port.Address()}
	env.Connection.Reroute = func(dial backend.BrokerDialer) func() {
		return port.Reroute(func(ctx context.Context) (net.Conn, error) { return dial(ctx, brokerID, address) })
	}
	a, err := StartApplication(t.Context(), spec, env)
	must(t, err)
	defer a.Close()
	f.Workload = a.Workload
	f.await(func(counts Counts) bool { return counts.Acked == 60 })
	must(t, a.Drain(t.Context()))
	_, err = a.FinalRead(t.Context(), []history.Partition{{Topic: "t"}}, time.Minute)
	must(t, err)
	a.Close()
	must(t, env.Recorder.Close())

	h, err := history.Open(f.dir)
	must(t, err)
	defer h.Close() //nolint:errcheck // It is only read.
	h.Workload = a.Describe()
	result, err := checker.Check(t.Context(), h)
	must(t, err)
	if result.Verdict != checker.Pass || result.Writes.Acked < 60 ||
		h.Workload.Acks != "all" || !h.Workload.Idempotence {
		t.Errorf("got %s with %q, %+v and %+v", result.Verdict, result.Reasons, result.Writes, h.Workload)
	}
}
