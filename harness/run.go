package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/nemesis"
)

// settledWrites is how many writes each case must get through before the first step and after the last.
// They give every fault something to lose, and show that the cluster works again.
const settledWrites = 50

const haltedPatience = 30 * time.Second

// run is one scenario on one cluster.
type run struct {
	*Runner
	scenario        *scenario.Scenario
	journal         *journal
	loads           []*load
	nemesis         *nemesis.Nemesis
	skipped, halted bool
	passedOver      int // optional faults

	beforeFault snapshot
	tail        tail
}

func (r *run) phase(name, doing string) {
	r.journal.Event(history.Event{Phase: name})
	r.Progress.Doing(doing, r.status)
}

func (r *run) execute(ctx context.Context) error {
	if r.labErr != nil {
		return r.labErr
	}
	if r.lab != nil {
		if err := suits(r.scenario, r.lab.Version()); err != nil {
			return err
		}
	}
	watching, stopWatching := context.WithCancel(ctx)
	defer stopWatching()
	go r.journal.watchForStarvation(watching)

	if err := r.startCluster(ctx); err != nil {
		return err
	}
	// From here on, a broker that exits by itself ends the run, with its own error.
	ctx, cancel := r.cluster.WhileSound(ctx)
	defer cancel()
	requests := nemesis.NewInterceptor(r.cluster.Dial)
	defer r.eachLoad(func(l *load) { l.close() })
	if err := r.patiently(ctx, func(ctx context.Context) error { return r.startLoads(ctx, requests) }); err != nil {
		return err
	}
	r.nemesis = nemesis.New(r.faultEnv(requests), r.journal.now, r.journal.fault)
	r.journal.doubt("a step did not finish", r.takeSteps(ctx))

	r.phase("recovery", "healing, and waiting for a full ISR")
	err := r.patiently(ctx, func(ctx context.Context) error {
		return cmp.Or(r.nemesis.Close(ctx), r.cluster.AwaitHealthy(ctx))
	})
	if err != nil {
		// A final read of a sick cluster could miss what is only out of reach, and call it lost.
		return fmt.Errorf("the cluster did not recover, so there is no final read: %w", err)
	}
	r.journal.doubt("the clients did not recover", r.patiently(ctx, r.awaitWrites))
	r.phase("drain", "letting the writes in flight end")
	r.eachLoad(func(l *load) { l.doubt("the workload did not end well", r.patiently(ctx, l.workload.Drain)) })
	r.phase("final read", "reading the log to its end")
	if err := r.patiently(ctx, r.cluster.AwaitHealthy); err != nil {
		return fmt.Errorf("the cluster did not stay healthy, so there is no final read: %w", err)
	}
	r.eachLoad(func(l *load) { l.doubt("the final read did not finish", l.finalRead(ctx)) })
	r.journal.doubt("the settings could not be read again", r.patiently(ctx, r.compareConfig))
	return context.Cause(ctx)
}

func (r *run) patiently(ctx context.Context, fn func(context.Context) error) error {
	patience := r.scenario.Patience
	if r.halted { // the operator has something more urgent to do
		patience = min(patience, haltedPatience)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("%s passed", patience))
	defer cancel()
	return fn(ctx)
}

func (r *run) startCluster(ctx context.Context) error {
	for _, step := range r.scenario.Steps {
		if c := cmp.Or(step.Wait, step.Assert); c != nil && c.Logged != "" {
			r.journal.awaited = append(r.journal.awaited, c.Logged)
		}
	}
	r.journal.Event(history.Event{Phase: "start-up"})
	if r.cluster != nil {
		r.cluster.Follow(r.journal)
	} else {
		r.cluster = r.lab.NewCluster(r.scenario.Cluster, r.journal)
		if err := start(ctx, r.lab, r.cluster, r.Progress); err != nil {
			if errors.Is(err, broker.ErrNoDisks) {
				r.noteMissing(nemesis.Disks)
			}
			return err
		}
	}
	for _, facility := range r.scenario.Facilities() {
		if facility == nemesis.Disks || r.lab == nil { // mounting them was the trial, and only a lab takes trials
			continue
		}
		if err := facility.Try(ctx, r.cluster.Nodes()[0]); err != nil {
			r.noteMissing(facility)
			return cmp.Or(context.Cause(ctx), fmt.Errorf("%w: it needs %s (%w); %s", ErrCannotRun, facility.Name, err, facility.Fix))
		}
	}
	return nil
}

// noteMissing records what the kernel lacks, so that a search can go on without the faults that need it.
func (r *run) noteMissing(facility *nemesis.Facility) {
	for _, l := range r.loads {
		l.described.MissingFacility = facility.Name
	}
}

func start(ctx context.Context, lab *broker.Lab, cluster *broker.Cluster, progress Progress) error {
	spec := cluster.Spec()
	quorum := map[bool]string{false: "controller", true: "ZooKeeper server"}[spec.ZooKeeper]
	progress.Doing(fmt.Sprintf("starting Kafka %s on the %s runtime: %s and %s", lab.Version(), lab.Runtime(),
		text.Counted(spec.Brokers, "broker"), text.Counted(spec.Controllers, quorum)), nil)
	limit := 2*time.Minute + time.Duration(spec.Brokers)*10*time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("Kafka was not up after %s", limit)) //nolint:staticcheck // a name
	defer cancel()
	err := cluster.Start(ctx)
	switch {
	case errors.Is(err, broker.ErrNoDisks) && ctx.Err() == nil:
		return fmt.Errorf("%w: %w; %s", ErrCannotRun, err, nemesis.Disks.Fix)
	case err != nil:
		return cmp.Or(cluster.Failure(), err)
	case cluster.ViaAgent():
		progress.Note("the nodes' addresses are not used directly; clients dial through an agent")
	}
	return nil
}

func (r *run) faultEnv(requests *nemesis.Interceptor) nemesis.Env {
	env := nemesis.Env{Cluster: r.cluster, Requests: requests, Random: rand.New(rand.NewPCG(uint64(r.Seed), 0))}
	var groups everyGroup
	for _, l := range r.loads {
		if env.Topics = append(env.Topics, l.topicNames()...); l.Workload.Grouped() {
			groups, env.Groups = append(groups, l.workload), append(env.Groups, l.workload.GroupName())
		}
		if l.Workload.Transactional() {
			env.TransactionalIDs = append(env.TransactionalIDs, l.workload.TransactionalID())
		}
	}
	env.Members = groups
	return env
}

// everyGroup takes a member from the group of each case, since the cases share their faults.
type everyGroup []nemesis.Members

func (groups everyGroup) RemoveMember(ctx context.Context, crash bool) (string, func() func() bool, error) {
	var said []string
	var rejoins []func() func() bool
	for _, group := range groups {
		what, rejoin, err := group.RemoveMember(ctx, crash)
		if err != nil {
			return "", nil, err
		}
		said, rejoins = append(said, what), append(rejoins, rejoin)
	}
	return strings.Join(said, "; "), func() func() bool {
		var joins []func() bool
		for _, rejoin := range rejoins {
			joins = append(joins, rejoin())
		}
		return func() bool { return !slices.ContainsFunc(joins, func(joined func() bool) bool { return !joined() }) }
	}, nil
}

func (r *run) eachLoad(fn func(*load)) {
	var all sync.WaitGroup
	for _, l := range r.loads {
		all.Go(func() { fn(l) })
	}
	all.Wait()
}

func (r *run) awaitWrites(ctx context.Context) error {
	settled := scenario.Condition{Acked: settledWrites}
	if r.loads[0].Workload.Grouped() {
		settled.Processed = 1
	}
	_, err := r.await(ctx, &settled, false)
	return err
}

func (r *run) status() string {
	var acked, refused, unknown int64
	for _, l := range r.loads {
		counts := l.workload.Counts()
		acked, refused, unknown = acked+counts.Acked, refused+counts.Refused, unknown+counts.Unknown
	}
	return fmt.Sprintf("%d acked, %d refused, %d unknown", acked, refused, unknown)
}

func (r *run) skip(reason string) {
	r.skipped = true
	for _, l := range r.loads {
		l.described.Skipped = reason
	}
}

// save completes the run directories.
func (r *run) save() (err error) {
	r.journal.Event(history.Event{Phase: "done"})
	for _, l := range r.loads {
		err = errors.Join(err, l.recorder.Close(), l.save())
	}
	return err
}
