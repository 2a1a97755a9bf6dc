package broker

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/wire"
)

// archiveFile is the JVM's archive of the classes that Kafka loads. With it, Kafka starts much sooner.
const archiveFile = "classes.jsa"

func archiveName(kafka dist.Kafka) string {
	return "classes-" + host.Key(append(slices.Clip(quickFlags), kafka.Key)...)
}

// recordArchive has a node that is both broker and controller lead, follow and serve clients, and then saves the
// archive of the classes that it loaded.
func (l *Lab) recordArchive(ctx context.Context, path string) (err error) {
	tooSlow := errors.New("the first start of Kafka took over 5 minutes")
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Minute, tooSlow)
	defer cancel()
	spec := DefaultSpec()
	spec.Brokers = 2
	spec.Combined = dist.AtLeast(l.kafka.Version, dist.FirstKRaft)
	spec.ZooKeeper = !spec.Combined
	c, _ := l.addCluster(newEnvironment(l.runtime), spec, Discard{})
	c.writesArchive = true
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := c.Start(ctx); err != nil {
		return err
	}
	if err := c.serveClients(ctx); err != nil {
		return err
	}
	first, second := c.labNodes[0], c.labNodes[1]
	for _, n := range []*labNode{second, first} {
		if _, err := n.Down(ctx, backend.Terminate); err != nil {
			return err
		}
	}
	// A JVM that could not write an archive still runs Kafka, and only starts more slowly.
	if files, _ := wire.Read.Call(ctx, first.agent, archiveFile); len(files) == 1 {
		return os.WriteFile(path, files[0].Data, 0o644)
	}
	return context.Cause(ctx)
}

// serveClients makes the brokers load the classes that a run needs.
func (c *labCluster) serveClients(ctx context.Context) error {
	const topic = "training"
	spec := backend.TopicSpec{Name: topic, Replicas: [][]int32{{1, 2}, {2, 1}}}
	if _, err := c.CreateTopics(ctx, spec); err != nil {
		return err
	}
	client, err := kgo.NewClient(c.connection.Options(
		kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(100*time.Millisecond),
		kgo.ConsumeTopics(topic),
		kgo.ConsumerGroup(topic),
		kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
	)...)
	if err != nil {
		return err
	}
	defer client.Close()
	records := []*kgo.Record{{Topic: topic, Partition: 0}, {Topic: topic, Partition: 1}}
	if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
		return err
	}
	if err := client.PollFetches(ctx).Err(); err != nil {
		return err
	}
	_, err = c.ReadSettings(ctx)
	return err
}
