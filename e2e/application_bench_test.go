//go:build linux

package e2e

import (
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/workloads"
)

// BenchmarkWireRecording runs one producer through the forwarder, with and without recording, by turns.
func BenchmarkWireRecording(b *testing.B) {
	const records, rounds = 2_000_000, 5
	spec := broker.DefaultSpec()
	spec.JVM, spec.Timers, spec.Loopback = "full", "default", true
	cluster := startCluster(b, newLab(b, anyRuntime(b)), spec)
	forwardedRate(b, cluster, createTopic(b, cluster, "warm-up"), records)
	var plain, recorded, early, late []float64
	for round := range rounds {
		must(b, cluster.DeleteTopics(b.Context()))
		suffix := strconv.Itoa(round)
		plain = append(plain, forwardedRate(b, cluster, createTopic(b, cluster, "plain-"+suffix), records))

		topics := createTopic(b, cluster, "recorded-"+suffix)
		stop := recordForwarder(b, cluster, topics)
		early = append(early, liveHeapMiB())
		recorded = append(recorded, forwardedRate(b, cluster, topics, records))
		late = append(late, liveHeapMiB())
		if acked := stop(); acked != records {
			b.Fatalf("%d of %d writes were recorded", acked, records)
		}
	}
	b.Logf("recorded %.0f, plain %.0f", recorded, plain)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(recorded), "writes/s")
	b.ReportMetric(median(recorded)/median(plain), "of-plain-forwarding")
	b.ReportMetric(median(early), "heap-MiB-before")
	b.ReportMetric(median(late), "heap-MiB-after")
}

// recordForwarder records all that goes through the forwarder. The application itself does nothing.
func recordForwarder(b *testing.B, cluster *broker.Cluster, topics []history.Topic) (stop func() (acked int64)) {
	recorder, err := history.Create(b.TempDir(), history.Run{Name: topics[0].Name, Topics: topics})
	must(b, err)
	spec := workloads.DefaultSpec()
	spec.Consumers, spec.Application = 0, &app.Spec{Command: []string{"sleep", "3600"}}
	env := workloads.Env{Connection: cluster.Connection(), Topics: topics, Started: time.Now(), Recorder: recorder}
	idle, err := workloads.StartApplication(b.Context(), spec, env)
	must(b, err)
	return func() int64 {
		acked := idle.Counts().Acked
		idle.Close()
		must(b, recorder.Close())
		return acked
	}
}

func forwardedRate(b *testing.B, cluster *broker.Cluster, topics []history.Topic, records int) float64 {
	return produceRate(b, topics[0].Name, records, kgo.SeedBrokers(cluster.Connection().Loopback...))
}

func liveHeapMiB() float64 {
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	return float64(memory.HeapAlloc) / (1 << 20)
}
