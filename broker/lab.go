package broker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/wire"
)

// Lab is a runtime with one Kafka installed, ready to start clusters.
type Lab struct {
	runtime Runtime
	java    javaFacts
	kafka   installed
	// next is the version that nodes can be upgraded to, if there is one.
	next installed
	// byteman is its jar as the nodes see it. It is empty until a cluster needs it.
	byteman string
}

// installed is a version of Kafka, with its paths as the nodes see them.
type installed struct {
	dist.Kafka
	// archive is the JVM's class archive, or empty.
	archive string
	// remoteStore is the jar with LocalTieredStorage. It is empty until a cluster needs it.
	remoteStore string
}

// NewLab installs Kafka. The first time, that includes a short run that records which classes Kafka loads.
func NewLab(ctx context.Context, runtime Runtime, source dist.Source, progress func(string)) (*Lab, error) {
	kafka, err := runtime.Install(ctx, source, progress)
	if err != nil {
		return nil, err
	}
	lab := &Lab{runtime: runtime, kafka: installed{Kafka: kafka}}
	if kafka.Java == "" {
		if err := lab.findKafkaInImage(ctx); err != nil {
			return nil, err
		}
	}
	lab.java, err = lab.inspectJava(ctx)
	if err != nil {
		return nil, err
	}
	if err := lab.checkJava(lab.Version()); err != nil {
		return nil, err
	}
	if !lab.java.WritesArchive {
		return lab, nil
	}
	dir, err := host.Cached(ctx, archiveName(kafka), func(dir string) error {
		progress("recording which classes Kafka loads, so that it starts faster (once)")
		return lab.recordArchive(ctx, filepath.Join(dir, archiveFile))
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
	if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil {
		return value, fmt.Errorf("the cache is damaged; delete %s: %w", dir, err)
	}
	return value, nil
}

func (l *Lab) findKafkaInImage(ctx context.Context) error {
	found, err := cachedJSON(ctx, "image-"+l.kafka.Key, func() (found wire.Installation, err error) {
		err = l.withMachine(ctx, func(m *machine) (err error) {
			found, err = wire.FindKafka.Call(ctx, m.agent, wire.Nothing{})
			return err
		})
		return found, err
	})
	if err != nil {
		return err
	}
	l.kafka.Java = found.Java
	l.kafka.Jars = found.Jars
	l.kafka.Version = dist.VersionOf(found.Jars)
	if !dist.AtLeast(l.kafka.Version, "2.8") {
		return fmt.Errorf("the image holds Kafka %q, and the lab needs 2.8 or later", l.kafka.Version)
	}
	return nil
}

// WithBareNodes calls fn with the nodes of a cluster on which Kafka has not been started, and then removes them.
func (l *Lab) WithBareNodes(ctx context.Context, spec Spec, fn func([]*Node) error) error {
	c, public := l.addCluster(newEnvironment(l.runtime), spec, Discard{})
	err := c.createMachines(ctx)
	if err == nil {
		err = fn(public.nodes)
	}
	return errors.Join(err, c.Close())
}

// withMachine calls fn with a machine of its own, and then removes it.
func (l *Lab) withMachine(ctx context.Context, fn func(*machine) error) error {
	env := newEnvironment(l.runtime)
	m := env.addMachine("broker-1", false)
	err := env.start(ctx)
	if err == nil {
		err = fn(m)
	}
	return errors.Join(err, env.close())
}
