package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// load is one case of a running scenario.
type load struct {
	scenario.Case
	run       *run
	dir       string
	amend     func(*history.Run)
	described history.Run
	recorder  *history.Recorder
	workload  *workloads.Workload
}

func (l *load) topicNames() []string { return l.Workload.Topics(filepath.Base(l.dir)) }

func (l *load) save() error {
	if l.amend != nil {
		l.amend(&l.described)
	}
	return history.SaveRun(l.dir, l.described)
}

// doubt records why this case, and not the others, cannot pass.
func (l *load) doubt(what string, err error) {
	l.run.journal.doubtIn([]*history.Recorder{l.recorder}, what, err)
}

func (l *load) close() {
	if l.workload != nil {
		l.workload.Close()
		l.described.Workload = l.workload.Describe()
	}
}

func (r *run) startLoads(ctx context.Context, requests *nemesis.Interceptor) error {
	var specs []broker.TopicSpec
	for _, l := range r.loads {
		for _, name := range l.topicNames() {
			specs = append(specs, l.Topic.Spec(name, r.scenario.Cluster))
		}
	}
	var topics []history.Topic
	var asking errgroup.Group
	asking.Go(func() error { return r.cluster.Describe(ctx) })
	asking.Go(func() (err error) {
		topics, err = r.cluster.CreateTopics(ctx, specs...)
		return err
	})
	if err := asking.Wait(); err != nil {
		return err
	}
	nodes, features := r.cluster.Described()
	r.journal.doubt("the cluster is not the one that the scenario describes", unapplied(r.scenario.Cluster, nodes[0].Config, features))
	for _, l := range r.loads {
		own := len(l.topicNames())
		l.described.Nodes, l.described.Features, l.described.Topics, topics = nodes, features, topics[:own], topics[own:]
		l.noteElections(r.scenario.Cluster.Files, l.described.Topics...)
		l.noteGiven()
		l.workload = workloads.Start(l.Workload, l.env(requests))
		l.described.Workload = l.workload.Describe()
		if err := l.save(); err != nil {
			return err
		}
	}
	r.phase("warm-up", "waiting for the first writes")
	if err := r.awaitWrites(ctx); err != nil {
		return fmt.Errorf("the workload did not get going: %w", err)
	}
	// An acks=1 write shows nothing of the followers. One that a consumer has read has been replicated.
	return broker.Await(ctx, func() error {
		for _, l := range r.loads {
			counts := l.workload.Counts()
			if l.Workload.Consumers > 0 && len(counts.PolledTo) == 0 {
				return fmt.Errorf("no consumer of %s has read anything", l.described.Name)
			}
			// An outage is timed from a partition's last acknowledgement. A user's command may write where it likes.
			if l.Workload.Acks != "0" && l.Workload.Kind != workloads.Command && len(counts.AckedTo) < l.Topic.Partitions {
				return fmt.Errorf("only %d partitions of %s have acknowledged a write", len(counts.AckedTo), l.described.Name)
			}
		}
		return r.cluster.Unhealthy()
	})
}

// unapplied finds settings that Kafka passed over in silence, as it does a misspelt key.
func unapplied(spec broker.Spec, effective map[string]string, features map[string]int16) (err error) {
	for _, key := range slices.Sorted(maps.Keys(spec.Config)) {
		if _, known := effective[key]; !known {
			hint := scenario.Suggest(key, slices.Sorted(maps.Keys(effective)))
			if !strings.HasPrefix(hint, "did") {
				hint = "remove it"
			}
			err = errors.Join(err, fmt.Errorf("this Kafka has no setting %s; %s", key, hint))
		}
	}
	for name, level := range spec.Features {
		if int(features[name]) != level {
			err = errors.Join(err, fmt.Errorf("feature %s is at level %d, not %d", name, features[name], level))
		}
	}
	return err
}

func (l *load) env(requests *nemesis.Interceptor) workloads.Env {
	cluster := l.run.cluster
	millis := func(key string) time.Duration {
		n, _ := strconv.Atoi(l.described.Nodes[0].Config[key]) // every Kafka has these
		return time.Duration(n) * time.Millisecond
	}
	env := workloads.Env{
		Seeds: cluster.Seeds(), Dial: requests.Dial, Login: cluster.ClientOptions(), Brokers: map[string]int32{}, Bootstrap: cluster.Bootstrap(),
		Topics: l.described.Topics, Recorder: l.recorder, Started: l.run.journal.started, Seed: l.run.Seed,
		TransactionSweep:  millis("transaction.abort.timed.out.transaction.cleanup.interval.ms"),
		MinSessionTimeout: millis("group.min.session.timeout.ms"),
		CommandConfig:     dist.AtLeast(l.described.Kafka, "4.2"),
		StartTool: func(ctx context.Context, config map[string]string, onLine func(string), class string, args ...string) (workloads.Tool, error) {
			return cluster.StartClient(ctx, config, func(line string) {
				if onLine(line); !strings.HasPrefix(line, "{") {
					l.recorder.Log("client", l.run.journal.now(), line)
				}
			}, class, args...)
		},
	}
	for i, n := range cluster.Brokers() {
		env.Brokers[env.Seeds[i]] = n.ID
	}
	return env
}

func (l *load) finalRead(ctx context.Context) error {
	cluster := l.run.cluster
	var partitions []history.Partition
	for _, topic := range l.topicNames() {
		for _, state := range cluster.Partitions(topic) {
			partitions = append(partitions, state.Partition)
		}
	}
	sentinels, err := l.workload.FinalRead(ctx, partitions, l.run.scenario.Patience)
	if err != nil || slices.ContainsFunc(l.described.Topics, workloads.Compacted) { // each replica compacts in its own time
		return err
	}
	for _, p := range partitions {
		logs, err := cluster.ReadReplicas(ctx, p, sentinels[p], l.run.scenario.Patience)
		if err != nil {
			return fmt.Errorf("the replicas of %s could not be compared: %w", p, err)
		}
		for _, log := range logs {
			l.recorder.ReplicaLog(log)
		}
	}
	return nil
}
