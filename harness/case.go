package harness

import (
	"cmp"
	"context"
	"fmt"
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
	"github.com/ackproof/ackproof/internal/feature"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// writesAroundSteps is how many writes each case must get through before the first step and after the last.
// They give every fault something to lose, and show that the cluster works again.
const writesAroundSteps = 50

// runningCase is one case of a running scenario: its topic, its workload and its run directory.
type runningCase struct {
	scenario.Case
	run         *run
	slot        Slot
	description history.Run
	recorder    *history.Recorder
	workload    testbed.Workload
	// application is the workload if that is the user's own application, and otherwise nil.
	application testbed.Application
}

// topicNames lists the case's topics. The first is the one that roles and conditions refer to.
func (c *runningCase) topicNames() []string { return c.Workload.Topics(filepath.Base(c.slot.Dir)) }

// doubt records why this case, and not the others, cannot pass. It does nothing with a nil error.
func (c *runningCase) doubt(code reason.Code, what string, err error) {
	c.run.journal.doubtIn([]*history.Recorder{c.recorder}, code, what, err)
}

// startCases creates the topics, starts the workloads, and waits until each is under way.
func (r *run) startCases(ctx context.Context, requests *nemesis.Interceptor) error {
	topics, err := r.createTopics(ctx)
	if err != nil {
		return err
	}
	nodes, features := r.cluster.Described()
	r.Doubt(reason.SettingNotApplied, "the cluster is not the one that the scenario describes",
		unappliedSettings(r.scenario.Cluster, nodes[0].Config, features))
	for _, c := range r.cases {
		count := len(c.topicNames())
		c.description.Nodes = nodes
		c.description.Features = features
		c.description.Topics = topics[:count]
		topics = topics[count:]
		c.noteInitialSettings()
		if err := c.startWorkload(ctx, c.workloadEnv(requests)); err != nil {
			return err
		}
		c.description.Workload = c.workload.Describe()
		if err := c.saveDescription(); err != nil {
			return err
		}
	}
	r.startPhase("warm-up", "waiting for the first writes")
	if err := r.awaitWrites(ctx); err != nil {
		return fmt.Errorf("the workload did not get going: %w", err)
	}
	err = broker.Await(ctx, func() error {
		for _, c := range r.cases {
			if err := c.notWarmedUp(); err != nil {
				return err
			}
		}
		return r.cluster.Unhealthy()
	})
	return cmp.Or(err, r.checkApplicationFits())
}

func (c *runningCase) startWorkload(ctx context.Context, env workloads.Env) error {
	bed := c.run.env.testbed
	if c.Workload.Application == nil {
		c.workload = bed.StartWorkload(c.Workload, env)
		return nil
	}
	application, err := bed.StartApplication(ctx, c.Workload, env)
	if err != nil {
		return fmt.Errorf("the application could not be started: %w", err)
	}
	c.workload, c.application = application, application
	return nil
}

// createTopics creates the topics of all cases, in their order. It reads the brokers' settings meanwhile.
func (r *run) createTopics(ctx context.Context) ([]history.Topic, error) {
	var specs []broker.TopicSpec
	for _, c := range r.cases {
		for _, name := range c.topicNames() {
			specs = append(specs, c.Topic.Spec(name, r.scenario.Cluster))
		}
	}
	var topics []history.Topic
	var group errgroup.Group
	group.Go(func() error { return r.cluster.Describe(ctx) })
	group.Go(func() (err error) {
		topics, err = r.cluster.CreateTopics(ctx, specs...)
		return err
	})
	err := group.Wait()
	return topics, err
}

// notWarmedUp says why the case is not yet ready for a fault.
func (c *runningCase) notWarmedUp() error {
	counts := c.workload.Counts()
	// An acks=1 write shows nothing of the followers, but one that a consumer has read has been replicated.
	if c.Workload.Consumers > 0 && len(counts.PolledTo) == 0 {
		return fmt.Errorf("no consumer of %s has read anything", c.slot.Name)
	}
	timesConsumers := c.description.Drill != nil && c.Workload.Consumers > 0 && c.application == nil
	if timesConsumers && len(counts.PolledTo) < len(counts.AckedTo) {
		return fmt.Errorf("only %d partitions of %s have been read", len(counts.PolledTo), c.slot.Name)
	}
	// An outage is timed from a partition's last acknowledgement, so each partition needs one before the fault.
	// A user's command or application is exempt, because it may leave some partitions empty.
	writesToAll := c.Workload.Acks != "0" && c.Workload.Kind != workloads.Command && c.application == nil
	if writesToAll && len(counts.AckedTo) < c.Topic.Partitions {
		return fmt.Errorf("only %d partitions of %s have acknowledged a write", len(counts.AckedTo), c.slot.Name)
	}
	return nil
}

// awaitWrites waits until every case has made progress. Only a case with a consumer group has to process a record.
func (r *run) awaitWrites(ctx context.Context) error {
	progress := scenario.Condition{Acked: writesAroundSteps, Processed: 1}
	if r.application() != nil {
		progress.Acked = applicationWritesAroundSteps
	}
	_, err := r.await(ctx, &progress, wholeCondition)
	return r.withApplicationStatus(err)
}

func (c *runningCase) workloadEnv(requests *nemesis.Interceptor) workloads.Env {
	connection := c.run.cluster.Connection()
	directDial := connection.Dial
	connection.Dial = requests.Dial
	env := workloads.Env{
		Connection:        connection,
		DirectDial:        directDial,
		Brokers:           map[string]int32{},
		StartTool:         c.startTool,
		CommandConfig:     dist.AtLeast(c.description.Kafka, "4.2"),
		Topics:            c.description.Topics,
		Recorder:          c.recorder,
		Started:           c.run.journal.started,
		Seed:              c.run.seed,
		MaxRate:           c.run.env.maxRate,
		TransactionSweep:  c.brokerDuration("transaction.abort.timed.out.transaction.cleanup.interval.ms"),
		MinSessionTimeout: c.brokerDuration("group.min.session.timeout.ms"),
	}
	for i, n := range c.run.cluster.Brokers() {
		env.Brokers[connection.Seeds[i]] = n.ID
	}
	return env
}

// brokerDuration is a broker's setting in milliseconds. It is zero if the cluster does not show its settings.
func (c *runningCase) brokerDuration(key string) time.Duration {
	millis, _ := strconv.Atoi(c.description.Nodes[0].Config[key])
	return time.Duration(millis) * time.Millisecond
}

// startTool runs one of Kafka's Java clients. What it prints besides its JSON events is kept as the client's log.
func (c *runningCase) startTool(
	ctx context.Context, config map[string]string, onLine func(string), class string, args ...string,
) (workloads.Tool, error) {
	passOnAndLog := func(line string) {
		onLine(line)
		if !strings.HasPrefix(line, "{") {
			c.recorder.Log("client", c.run.journal.now(), line)
		}
	}
	return c.run.cluster.StartClient(ctx, config, passOnAndLog, class, args...)
}

// finalRead reads the case's topics to their end, and then records a digest of each replica's own log.
func (c *runningCase) finalRead(ctx context.Context) {
	cluster, timeout := c.run.cluster, c.run.scenario.Patience
	var partitions []history.Partition
	for _, topic := range c.topicNames() {
		for _, state := range cluster.Partitions(topic) {
			partitions = append(partitions, state.Partition)
		}
	}
	sentinels, err := c.workload.FinalRead(ctx, partitions, timeout)
	if err != nil {
		c.doubt(reason.FinalReadDidNotFinish, "the final read did not finish", err)
		return
	}
	topics := c.description.Topics
	if slices.ContainsFunc(topics, workloads.Compacted) || slices.ContainsFunc(topics, feature.Offloads) {
		return // Each replica compacts, or drops what has been offloaded, in its own time, so their logs may differ.
	}
	for _, p := range partitions {
		logs, err := cluster.ReadReplicas(ctx, p, sentinels[p], timeout)
		if err != nil {
			c.doubt(reason.ReplicasNotCompared, fmt.Sprintf("the replicas of %s could not be compared", p), err)
			return
		}
		for _, log := range logs {
			c.recorder.ReplicaLog(log)
		}
	}
}

func (c *runningCase) closeWorkload() {
	if c.workload != nil {
		c.workload.Close()
		c.description.Workload = c.workload.Describe()
	}
}
