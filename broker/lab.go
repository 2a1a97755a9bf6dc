package broker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/wire"
)

const archiveFile = "classes.jsa"

// Lab is a runtime with one Kafka installed, ready to start clusters.
type Lab struct {
	runtime     Runtime
	kafka, next installed // next is what nodes can be upgraded to
	java        javaFacts
	training    bool // the cluster is to write a class archive
}

type installed struct {
	dist.Kafka
	archive string // the JVM's class archive, as nodes see it
}

func archiveName(kafka dist.Kafka) string {
	return "classes-" + host.Key(append(slices.Clip(quickFlags), kafka.Key)...)
}

// NewLab installs Kafka. The first time, that includes a short run that records which classes Kafka loads.
func NewLab(ctx context.Context, runtime Runtime, source dist.Source, say func(string)) (*Lab, error) {
	kafka, err := runtime.Install(ctx, source, say)
	if err != nil {
		return nil, err
	}
	lab := &Lab{runtime: runtime, kafka: installed{Kafka: kafka}}
	if kafka.Java == "" {
		if err := lab.lookInImage(ctx); err != nil {
			return nil, err
		}
	}
	if lab.java, err = lab.inspectJava(ctx); err != nil {
		return nil, err
	}
	if err := lab.checkJava(lab.Version()); err != nil {
		return nil, err
	}
	if !lab.java.WritesArchive {
		return lab, nil
	}
	dir, err := host.Cached(ctx, archiveName(kafka), func(dir string) error {
		say("recording which classes Kafka loads, so that it starts faster (once)")
		return lab.train(ctx, filepath.Join(dir, archiveFile))
	})
	if err != nil {
		return nil, err
	}
	if archive := filepath.Join(dir, archiveFile); isFile(archive) {
		lab.kafka.archive, err = runtime.Share(ctx, archive)
	}
	return lab, err
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Version is the version of Kafka.
func (l *Lab) Version() string { return l.kafka.Version }

// Runtime is the name of the runtime.
func (l *Lab) Runtime() string { return l.runtime.Name() }

// cachedJSON returns a value from the cache, which produce makes the first time.
func cachedJSON[T any](ctx context.Context, name string, produce func() (T, error)) (value T, err error) {
	dir, err := host.Cached(ctx, name, func(dir string) error {
		made, err := produce()
		if err != nil {
			return err
		}
		data, err := json.Marshal(made)
		return errors.Join(err, os.WriteFile(filepath.Join(dir, "value.json"), data, 0o644))
	})
	if err != nil {
		return value, err
	}
	data, err := os.ReadFile(filepath.Join(dir, "value.json"))
	if err = errors.Join(err, json.Unmarshal(data, &value)); err != nil {
		err = fmt.Errorf("the cache is damaged; delete %s: %w", dir, err)
	}
	return value, err
}

func (l *Lab) lookInImage(ctx context.Context) error {
	found, err := cachedJSON(ctx, "image-"+l.kafka.Key, func() (found wire.Installation, err error) {
		err = l.WithBareNodes(ctx, Spec{Brokers: 1}, func(nodes []*Node) (err error) {
			found, err = wire.Find.Call(ctx, nodes[0].Agent, wire.Nothing{})
			return err
		})
		return found, err
	})
	l.kafka.Java, l.kafka.Jars, l.kafka.Version = found.Java, found.Jars, dist.VersionOf(found.Jars)
	if err == nil && !dist.AtLeast(l.kafka.Version, "2.8") {
		return fmt.Errorf("the image holds Kafka %q, and the lab needs 2.8 or later", l.kafka.Version)
	}
	return err
}

// WithBareNodes lends fn the nodes of a cluster, with no Kafka running on them.
func (l *Lab) WithBareNodes(ctx context.Context, spec Spec, fn func([]*Node) error) error {
	c := l.NewCluster(spec, Discard{})
	err := c.createNodes(ctx)
	if err == nil {
		err = fn(c.nodes)
	}
	return errors.Join(err, c.Close())
}

// train has a node that is both broker and controller lead, follow and serve clients, then saves its class archive.
func (l *Lab) train(ctx context.Context, path string) (err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Minute, errors.New("the first start of Kafka took over 5 minutes"))
	defer cancel()
	trainee := *l
	trainee.training = true
	spec := DefaultSpec()
	spec.Brokers, spec.Combined = 2, dist.AtLeast(l.kafka.Version, dist.FirstKRaft)
	spec.ZooKeeper = !spec.Combined
	c := trainee.NewCluster(spec, Discard{})
	defer func() { err = errors.Join(err, c.Close()) }()
	if err := c.Start(ctx); err != nil {
		return err
	}
	if _, err := c.CreateTopics(ctx, TopicSpec{Name: "training", Replicas: [][]int32{{1, 2}, {2, 1}}}); err != nil {
		return err
	}
	if err := c.exercise(ctx, "training"); err != nil {
		return err
	}
	first := c.nodes[0]
	if _, err := c.nodes[1].Down(ctx, Terminate); err != nil {
		return err
	}
	if _, err := first.Down(ctx, Terminate); err != nil {
		return err
	}
	// A JVM that cannot write an archive still runs Kafka, only slower to start.
	if files, _ := wire.Read.Call(ctx, first.Agent, archiveFile); len(files) == 1 {
		return os.WriteFile(path, files[0].Data, 0o644)
	}
	return context.Cause(ctx)
}

func (c *Cluster) exercise(ctx context.Context, topic string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Seeds()...), kgo.Dialer(c.Dial), kgo.DisableClientMetrics(),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.MetadataMinAge(100*time.Millisecond),
		kgo.ConsumeTopics(topic), kgo.ConsumerGroup(topic), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()))
	if err != nil {
		return err
	}
	defer client.Close()
	records := []*kgo.Record{{Topic: topic, Partition: 0}, {Topic: topic, Partition: 1}}
	return errors.Join(client.ProduceSync(ctx, records...).FirstErr(), client.PollFetches(ctx).Err(), c.Describe(ctx))
}
