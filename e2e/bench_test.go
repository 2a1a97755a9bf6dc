//go:build linux

package e2e

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/workloads"
)

const rounds = 3

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// BenchmarkFirstAck times one cluster from nothing to its first acknowledged write, started our way and
// the stock way: Kafka's own JVM flags, and a format run on each node.
func BenchmarkFirstAck(b *testing.B) {
	for _, name := range []string{"docker", "namespace"} {
		b.Run(name, func(b *testing.B) {
			lab := newLab(b, name)
			seconds := map[string][]float64{}
			for range rounds {
				for _, jvm := range []string{"quick", "stock"} {
					spec := broker.DefaultSpec()
					spec.JVM = jvm
					started := time.Now()
					cluster := startCluster(b, lab, spec)
					l := load(b, cluster, "first", workloads.DefaultSpec())
					l.awaitAcks(b, 1)
					seconds[jvm] = append(seconds[jvm], time.Since(started).Seconds())
					l.Close()
					must(b, l.recorder.Close())
					must(b, cluster.Close())
				}
			}
			b.Log(seconds)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(seconds["quick"]), "s")
			b.ReportMetric(median(seconds["stock"]), "stock-s")
			b.ReportMetric(median(seconds["quick"])/median(seconds["stock"]), "of-stock")
		})
	}
}

// BenchmarkRecording compares, on one cluster, three producers of 100-byte records with acks=all:
// ours with every write recorded to disk, a bare franz-go loop, and Kafka's ProducerPerformance.
func BenchmarkRecording(b *testing.B) {
	const records = 4_000_000
	spec := broker.DefaultSpec()
	spec.JVM = "stock"
	spec.Timers = "default"
	cluster := startCluster(b, newLab(b, anyRuntime(b)), spec)
	bareRate(b, cluster, "warm-up", records)
	var recorded, bare, java, early, late []float64
	for round := range rounds {
		must(b, cluster.DeleteTopics(b.Context()))
		suffix := strconv.Itoa(round)
		rate, heaps := recordedRate(b, cluster, "recorded-"+suffix, records)
		recorded = append(recorded, rate)
		early = append(early, heaps[0])
		late = append(late, heaps[1])
		bare = append(bare, bareRate(b, cluster, "bare-"+suffix, records))
		java = append(java, javaRate(b, cluster, "java-"+suffix, records))
	}
	b.Logf("recorded %.0f, bare %.0f, ProducerPerformance %.0f", recorded, bare, java)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median(recorded), "writes/s")
	b.ReportMetric(median(recorded)/median(bare), "of-bare-loop")
	b.ReportMetric(median(recorded)/median(java), "of-ProducerPerformance")
	b.ReportMetric(median(early), "heap-MiB-at-1M")
	b.ReportMetric(median(late), "heap-MiB-at-4M")
}

// recordedRate also returns the live heap, in MiB, after a quarter of the writes and after all of them.
func recordedRate(b *testing.B, cluster *broker.Cluster, topic string, records int64) (float64, []float64) {
	spec := workloads.DefaultSpec()
	spec.Rate = 0
	spec.Producers = 1
	spec.Consumers = 0
	l := load(b, cluster, topic, spec)
	started := time.Now()
	var heapMiB []float64
	for _, more := range []int64{records / 4, records - records/4} {
		l.awaitAcks(b, more)
		heapMiB = append(heapMiB, liveHeapMiB())
	}
	must(b, l.Drain(b.Context()))
	must(b, l.recorder.Close())
	return float64(l.Counts().Acked) / time.Since(started).Seconds(), heapMiB
}

func bareRate(b *testing.B, cluster *broker.Cluster, topic string, records int) float64 {
	createTopic(b, cluster, topic)
	connection := cluster.Connection()
	return produceRate(b, topic, records, kgo.SeedBrokers(connection.Seeds...), kgo.Dialer(connection.Dial))
}

// produceRate writes records of 100 bytes as fast as it can, and returns how many were acknowledged in a second.
func produceRate(b *testing.B, topic string, records int, connect ...kgo.Opt) float64 {
	started := time.Now()
	client, err := kgo.NewClient(append(connect,
		kgo.DisableClientMetrics(),
		kgo.MetadataMinAge(100*time.Millisecond),
		kgo.ProducerBatchCompression(kgo.NoCompression()),
	)...)
	must(b, err)
	defer client.Close()
	var acked atomic.Int64
	count := func(_ *kgo.Record, err error) {
		if err == nil {
			acked.Add(1)
		}
	}
	value := make([]byte, 100)
	for range records {
		client.Produce(context.Background(), &kgo.Record{Topic: topic, Value: value}, count)
	}
	must(b, client.Flush(b.Context()))
	return float64(acked.Load()) / time.Since(started).Seconds()
}

var javaSummary = regexp.MustCompile(`records sent, ([0-9.]+) records/sec.*99\.9th`)

// javaRate is the tool's own figure, which leaves out the JVM's start.
func javaRate(b *testing.B, cluster *broker.Cluster, topic string, records int) (rate float64) {
	createTopic(b, cluster, topic)
	config := map[string]string{"bootstrap.servers": strings.Join(cluster.Connection().Seeds, ","), "acks": "all"}
	tool, err := cluster.StartClient(b.Context(), config, func(line string) {
		if found := javaSummary.FindStringSubmatch(line); found != nil {
			rate, _ = strconv.ParseFloat(found[1], 64)
		}
	}, "org.apache.kafka.tools.ProducerPerformance", "--topic", topic, "--num-records", strconv.Itoa(records),
		"--record-size", "100", "--throughput", "-1", "--command-config", "client.properties")
	must(b, err)
	if code, err := tool.Wait(b.Context()); err != nil || code != 0 || rate == 0 {
		b.Fatalf("ProducerPerformance exited with %d and no rate: %v", code, err)
	}
	return rate
}
