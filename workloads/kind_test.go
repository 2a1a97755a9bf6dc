package workloads

import (
	"context"
	"fmt"
	"strconv"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// fakeVerifiableProducer writes and reports as Kafka's tool does, until it gets a signal.
type fakeVerifiableProducer struct {
	stop   context.CancelFunc
	exited chan struct{}
}

func startFakeVerifiableProducer(client *kgo.Client, onLine func(string)) Tool {
	running, stop := context.WithCancel(context.Background())
	tool := fakeVerifiableProducer{stop, make(chan struct{})}
	go func() {
		defer close(tool.exited)
		sent := 0
		for running.Err() == nil {
			record := &kgo.Record{Topic: "t", Value: []byte(strconv.Itoa(sent))}
			if client.ProduceSync(context.Background(), record).FirstErr() != nil {
				return
			}
			onLine(fmt.Sprintf(`{"timestamp":1,"name":"producer_send_success","topic":"t","partition":0,`+
				`"key":null,"value":"%d","offset":%d}`, sent, record.Offset))
			sent++
		}
		onLine(fmt.Sprintf(`{"timestamp":1,"name":"tool_data","sent":%d,"acked":%[1]d}`, sent))
	}()
	return tool
}

func (p fakeVerifiableProducer) Signal(context.Context, string) error {
	p.stop()
	return nil
}

func (p fakeVerifiableProducer) Wait(ctx context.Context) (int, error) {
	select {
	case <-p.exited:
		return 0, nil
	case <-ctx.Done():
		return history.None, ctx.Err()
	}
}

func TestTheJavaClientRunsUnderOtherPatterns(t *testing.T) {
	for _, kind := range []string{Append, Group, Pipeline} {
		t.Run(kind, func(t *testing.T) {
			spec := testSpec(kind)
			f, env := newFixture(t, spec, history.Run{Workload: history.Workload{StartsUnknown: true}}, nil)
			client := f.plainClient(kgo.ProducerLinger(0))
			env.StartTool = func(
				_ context.Context, _ map[string]string, onLine func(string), _ string, _ ...string,
			) (Tool, error) {
				return startFakeVerifiableProducer(client, onLine), nil
			}
			f = f.with(start(spec, spec.pattern(), javaClient(), env))
			result, saved := f.judge()
			if result.Verdict != checker.Pass || (spec.Grouped() && f.Counts().Processed == 0) {
				t.Errorf("got %+v after %+v", result, f.Counts())
			}
			if f.Describe().Client != "VerifiableProducer" || saved.Clients[0].Software != "apache-kafka-java" {
				t.Errorf("the client is described as %+v and %+v", f.Describe(), saved.Clients[0])
			}
		})
	}
}
