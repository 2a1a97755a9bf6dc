package failover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/workloads"
)

// addTopic puts a topic in the run's description, once it is healthy. It must then have a final read.
func (d *drill) addTopic(ctx context.Context, on *cluster, name string, source *history.Source) error {
	var topic history.Topic
	err := d.await(ctx, "a full ISR of "+name, func() (err error) {
		topic, err = on.describeHealthy(ctx, name)
		if wanted := d.scenario.Cases[0].Topic.Partitions; err == nil && len(topic.Replicas) != wanted {
			return fmt.Errorf("it has %d partitions, and not %d", len(topic.Replicas), wanted)
		}
		return err
	})
	if err != nil {
		return err
	}
	topic.Source = source
	d.Description.Topics = append(d.Description.Topics, topic)
	d.unread = append(d.unread, topic)
	return d.Save()
}

// finishStep stops the clients, undoes the faults, and reads every topic of the step to its end. The standby is read
// while the primary is still lost, because afterwards the mirror could make up for what it lacks.
func (d *drill) finishStep(ctx context.Context) error {
	c := d.clients
	if c == nil {
		return nil
	}
	d.clients = nil
	err := errors.Join(d.drain(ctx, c.producers), d.drain(ctx, c.group.Workload))
	c.stopWatchingMirror()
	if err == nil {
		err = d.readTopics(ctx, d.standby)
	}
	if healErr := d.heal(ctx); healErr != nil || err != nil {
		return errors.Join(err, healErr)
	}
	return d.readTopics(ctx, d.primary)
}

// heal undoes every fault, even if ctx has ended, and waits for the primary.
func (d *drill) heal(ctx context.Context) error {
	if !d.nemesis.InForce() {
		return nil
	}
	if err := d.nemesis.Heal(ctx, ""); err != nil {
		return err
	}
	if err := d.await(ctx, "the primary to be back", d.Nodes.Unhealthy); err != nil || d.Guard == nil {
		return err
	}
	return d.Guard.AfterLoss(ctx)
}

func (d *drill) readTopics(ctx context.Context, on *cluster) error {
	var names []string
	var partitions []history.Partition
	for _, topic := range d.unread {
		if topic.Cluster != on.Name {
			continue
		}
		names = append(names, topic.Name)
		for index := range int32(len(topic.Replicas)) {
			partitions = append(partitions, history.Partition{Cluster: on.Name, Topic: topic.Name, Index: index})
		}
	}
	if len(names) == 0 || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	d.unread = slices.DeleteFunc(d.unread, func(topic history.Topic) bool { return topic.Cluster == on.Name })

	d.Doing("reading the step's topics on the " + on.Name)
	spec := d.scenario.Cases[0].Workload
	spec.Producers, spec.Consumers = 0, 0
	spec.TransactionTimeout = d.scenario.Patience // A mirror with exactly-once may have a transaction open.
	reader := workloads.Start(spec, d.env(on, names...))
	defer reader.Close()
	if _, err := reader.FinalRead(ctx, partitions, d.scenario.Patience); err != nil {
		return fmt.Errorf("the final read of the %s did not finish: %w", on.Name, err)
	}
	return nil
}
