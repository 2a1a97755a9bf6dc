package failover

import (
	"context"
	"errors"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/workloads"
)

// clients are those that a step has on one cluster.
type clients struct {
	topic     string
	producers *workloads.Workload
	group     *workloads.Reader
	// mirror reads the topic's copy, to see when each record arrives. It is nil until there is a copy.
	mirror *workloads.Reader
	// mirroredInPlace says that the topic is itself the copy of the one that the clients came from.
	mirroredInPlace bool
}

// startClients starts producers on a topic, and a group of the same name on those that it subscribes to.
func (d *drill) startClients(on *cluster, topic string, subscribed ...string) *clients {
	spec := d.scenario.Cases[0].Workload
	spec.Consumers = 0
	producers := workloads.Start(spec, d.env(on, topic))
	d.Description.Workload = producers.Describe()
	return &clients{topic: topic, producers: producers, group: d.startReader(on, topic, subscribed...)}
}

func (d *drill) startReader(on *cluster, group string, topics ...string) *workloads.Reader {
	return workloads.StartReader(d.scenario.Cases[0].Workload, d.env(on, topics...), group)
}

func (d *drill) env(on *cluster, topics ...string) workloads.Env {
	env := workloads.Env{
		Connection: on.Connection, Cluster: on.Name, LastID: &d.lastID,
		Recorder: d.Recorder, Started: d.Description.Started, Seed: d.Description.Seed, MaxRate: d.MaxRate,
	}
	for _, topic := range topics {
		env.Topics = append(env.Topics, history.Topic{Name: topic})
	}
	return env
}

// failure is why a client could not go on. The clients may be nil.
func (c *clients) failure() error {
	if c == nil {
		return nil
	}
	err := errors.Join(c.producers.Counts().Failure, c.group.Counts().Failure)
	if c.mirror != nil {
		err = errors.Join(err, c.mirror.Counts().Failure)
	}
	return err
}

func (c *clients) close() {
	c.producers.Close()
	c.group.Close()
}

func (c *clients) stopWatchingMirror() {
	if c.mirror != nil {
		c.mirror.Close()
		c.mirror = nil
	}
}

func (d *drill) drain(ctx context.Context, w *workloads.Workload) error {
	ctx, cancel := d.withPatience(ctx)
	defer cancel()
	return w.Drain(ctx)
}

// awaitRead waits until every partition has acknowledged a write, and the readers have read all that was by then.
func (d *drill) awaitRead(ctx context.Context, what string, readers ...*workloads.Reader) error {
	var last []int64
	return d.await(ctx, what, func() (err error) {
		if partitions := d.scenario.Cases[0].Topic.Partitions; len(last) < partitions {
			if last = d.clients.producers.Counts().LastAcked; len(last) < partitions {
				return errors.New("not every partition has acknowledged a write")
			}
		}
		for _, reader := range readers {
			err = errors.Join(err, readBy(reader, last))
		}
		return err
	})
}

func readBy(reader *workloads.Reader, values []int64) error {
	if !reader.HasRead(values) {
		return errors.New("the latest acknowledged records have not been read")
	}
	return nil
}
