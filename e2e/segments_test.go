//go:build linux

package e2e

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

func newLab(t testing.TB, runtime string) *broker.Lab {
	t.Helper()
	lab, err := broker.NewLab(t.Context(), needRuntime(t, runtime), dist.Source{}, func(string) {})
	must(t, err)
	return lab
}

func startCluster(t testing.TB, lab *broker.Lab, spec broker.Spec) *broker.Cluster {
	t.Helper()
	cluster := lab.NewCluster(spec, broker.Discard{})
	t.Cleanup(func() { must(t, cluster.Close()) })
	must(t, cluster.Start(t.Context()))
	return cluster
}

// loaded is a workload on a topic of its own, with its recording.
type loaded struct {
	*workloads.Workload
	partition history.Partition
	recorder  *history.Recorder
	dir       string
}

func createTopic(t testing.TB, cluster *broker.Cluster, name string) []history.Topic {
	t.Helper()
	topics, err := cluster.CreateTopics(t.Context(), broker.TopicSpec{
		Name: name, Replicas: [][]int32{{1, 2, 3}}, Config: map[string]string{"min.insync.replicas": "2"},
	})
	must(t, err)
	return topics
}

func load(t testing.TB, cluster *broker.Cluster, topic string, spec workloads.Spec) loaded {
	t.Helper()
	l := loaded{partition: history.Partition{Topic: topic}, dir: t.TempDir()}
	env := workloads.Env{Connection: cluster.Connection(), Topics: createTopic(t, cluster, topic), Started: time.Now()}
	var err error
	description := history.Run{Name: topic, Topics: env.Topics, Workload: history.Workload{Acks: spec.Acks}}
	l.recorder, err = history.Create(l.dir, description)
	must(t, err)
	env.Recorder = l.recorder
	l.Workload = workloads.Start(spec, env)
	t.Cleanup(l.Close)
	return l
}

func (l loaded) awaitAcks(t testing.TB, more int64) {
	t.Helper()
	wanted := l.Counts().Acked + more
	eventually(t, time.Minute, func() error {
		if acked := l.Counts().Acked; acked < wanted {
			return fmt.Errorf("%d of %d writes are acknowledged", acked, wanted)
		}
		return nil
	})
}

// Kafka's own tool reads the brokers' files, so neither our consumers nor our checker are trusted.
func TestLostWritesAreAbsentFromTheBrokersFiles(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cluster := startCluster(t, newLab(t, anyRuntime(t)), broker.DefaultSpec())
	spec := workloads.DefaultSpec()
	spec.Acks = "1"
	l := load(t, cluster, "weak", spec)
	l.awaitAcks(t, 100)

	env := nemesis.Env{Cluster: cluster, Topics: []string{"weak"}}
	faults := nemesis.New(env, func() time.Duration { return 1 }, func(history.Fault) {})
	partition, _ := nemesis.KindNamed("partition")
	must(t, faults.Inject(ctx, partition.Name, "cut", partition.New()))
	eventually(t, time.Minute, func() error {
		if state, _ := cluster.Partition(l.partition); state.Leader <= 1 {
			return fmt.Errorf("the leader is %d", state.Leader)
		}
		return nil
	})
	must(t, faults.Close(ctx))
	must(t, cluster.AwaitHealthy(ctx))
	l.awaitAcks(t, 100)
	must(t, l.Drain(ctx))
	_, err := l.FinalRead(ctx, []history.Partition{l.partition}, time.Minute)
	must(t, err)
	must(t, l.recorder.Close())

	saved, err := history.Open(l.dir)
	must(t, err)
	verdict, err := checker.Check(ctx, saved)
	must(t, err)
	acked := map[int64]bool{}
	read := map[int64]bool{}
	must(t, saved.Scan(ctx, history.Visitor{
		Send: func(send history.Send) { acked[send.Value] = send.Outcome == history.Acked },
		Final: func(final history.Final) {
			for _, record := range final.Records {
				read[record.Value] = true
			}
		},
	}))
	for _, n := range cluster.Brokers() {
		onDisk := dumpSegments(ctx, t, n, l.partition)
		var absent int64
		for value, isAcked := range acked {
			if isAcked && onDisk[value] != read[value] {
				t.Fatalf("value %d: on %s's disk %t, in the final read %t", value, n.Name, onDisk[value], read[value])
			}
			if isAcked && !onDisk[value] {
				absent++
			}
		}
		if lost := verdict.Count(checker.LostWrite); lost == 0 || lost != absent {
			t.Errorf("the checker counts %d lost writes, and %s's files lack %d", lost, n.Name, absent)
		}
		t.Logf("%s's files lack %d of %d acknowledged writes", n.Name, absent, verdict.Writes.Acked)
	}
}

var dumpedPayload = regexp.MustCompile(`payload: [0-9a-f]{8}([0-9a-f]{16})`)

func dumpSegments(ctx context.Context, t *testing.T, n *broker.Node, p history.Partition) map[int64]bool {
	values := map[int64]bool{}
	segment := fmt.Sprintf("%s/%s/%020d.log", wire.DataDir, p, 0)
	must(t, n.RunTool(ctx, func(line string) {
		if found := dumpedPayload.FindStringSubmatch(line); found != nil {
			value, _ := strconv.ParseInt(found[1], 16, 64)
			values[value] = true
		}
	}, "org.apache.kafka.tools.DumpLogSegments", "--print-data-log", "--files", segment))
	return values
}
