// Package examples shows ackproof inside go test. Run them with: go test -v ./examples
package examples

import (
	"context"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof"
)

// On a laptop with no container engine these tests are skipped. In CI they must run.
var kafka = ackproof.Kafka{Required: os.Getenv("CI") != ""}

// A scenario is a test: Run fails it unless the verdict is a pass.
func TestScenario(t *testing.T) {
	results := ackproof.Run(t, "demo", ackproof.Options{Kafka: kafka})
	if lost := results[0].Anomalies["lost-write"]; lost == 0 {
		t.Errorf("%s lost nothing", results[0].Name)
	}
}

// A lab lets a test cause faults around its own client.
func TestOwnClientSurvivesALeaderKill(t *testing.T) {
	lab := ackproof.StartLab(t, ackproof.LabOptions{Kafka: kafka})
	client, err := kgo.NewClient(
		kgo.SeedBrokers(lab.Bootstrap()...),
		kgo.MetadataMinAge(100*time.Millisecond),
		kgo.DefaultProduceTopic(lab.Topic()),
		kgo.ConsumeTopics(lab.Topic()),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
	)
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	write := func(n int) {
		if err := client.ProduceSync(ctx, kgo.StringRecord(strconv.Itoa(n))).FirstErr(); err != nil {
			t.Fatal(err)
		}
	}

	write(0)
	heal := lab.Inject("kill", "target=leader")
	write(1)
	heal()
	lab.AwaitHealthy()
	write(2)

	for next := 0; next < 3; {
		fetches := client.PollFetches(ctx)
		if ctx.Err() != nil {
			t.Fatalf("only %d of 3 records were read", next)
		}
		for _, record := range fetches.Records() {
			if string(record.Value) != strconv.Itoa(next) {
				t.Fatalf("read %s, want %d", record.Value, next)
			}
			next++
		}
	}
}

// An application is judged as it is. This one is a shell loop around kcat.
func TestOwnApplication(t *testing.T) {
	const loop = `seq -f 'order-%.0f' 1000000 | while read -r order; do echo "$order"; sleep 0.005; done |
		kcat -P -b "$ACKPROOF_BOOTSTRAP" -t "$ACKPROOF_TOPIC" -X enable.idempotence=true`
	application := &ackproof.Application{Command: []string{"sh", "-c", loop}}
	results := ackproof.Run(t, "leader-kill", ackproof.Options{Kafka: kafka, Application: application})
	if results[0].Acked == 0 {
		t.Error("none of the application's writes was seen")
	}
}
