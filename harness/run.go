// Package harness runs scenarios: it starts a cluster, loads it, takes the steps, reads the log, and leaves a run
// directory and nothing else behind. It judges nothing; that is the checker's job.
//
// Runner chooses the cluster for each scenario, and run.execute is one run from top to bottom.
//
// A lab is a runtime with Kafka installed, which starts throwaway clusters. A scenario has one or more cases, which
// share its cluster and its faults, and each have their own topic, workload and run directory. A doubt is a recorded
// reason why a run cannot pass: unless the run fails, it makes the verdict inconclusive.
package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/internal/hook"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/nemesis"
)

// timeoutAfterStop shortens each later phase when a hook has stopped the steps, since the operator is waiting.
const timeoutAfterStop = 30 * time.Second

// clusterSource returns a running cluster that records what happens to it in the journal.
type clusterSource func(ctx context.Context, journal broker.Journal) (*broker.Cluster, error)

// environment holds where a run gets its cluster and its workloads from, and the limit on its load.
type environment struct {
	cluster clusterSource
	testbed testbed.Testbed
	// maxRate is the most writes that a workload may send in any second, or zero.
	maxRate int
}

// run is one scenario on one cluster.
type run struct {
	env        environment
	scenario   *scenario.Scenario
	beforeStep hook.BeforeStep // It may be nil.
	// operator takes the place of the scenario's steps, unless it is nil.
	operator Operator
	seed     int64
	progress Progress
	journal  *journal
	cases    []*runningCase

	cluster *broker.Cluster
	nemesis *nemesis.Nemesis

	// stopped is set when the hook has ended the steps early.
	stopped bool
	// soakStarted is zero outside a soak.
	soakStarted time.Time
	// hadOptionalFault is set once a step has tried a fault that may be passed over.
	hadOptionalFault bool
	// passedOver is set if the last step was such a fault, and was passed over.
	passedOver bool
	// beforeFault and tail hold earlier states of the cluster, with which wait and assert steps compare it.
	beforeFault snapshot
	tail        unreplicatedTail
}

// execute goes through the run's phases. What goes wrong on the way is recorded as a doubt. An error means that the
// run could not go on to its end.
func (r *run) execute(ctx context.Context) error {
	stopWatching := r.journal.watchForPauses()
	defer stopWatching()

	if err := r.startCluster(ctx); err != nil {
		return err
	}
	if r.scenario.Overrides.Soak > 0 {
		r.soakStarted = time.Now()
	}
	// From here on, a broker that exits by itself ends the run with its own error.
	ctx, cancel := r.cluster.UntilFailure(ctx)
	defer cancel()

	requests, stopIntercepting := interceptRequests(r.cluster)
	defer stopIntercepting()
	defer r.eachCase((*runningCase).closeWorkload)
	if err := r.withTimeout(ctx, func(ctx context.Context) error { return r.startCases(ctx, requests) }); err != nil {
		return err
	}

	r.nemesis = nemesis.New(r.faultEnv(requests), r.journal.now, r.journal.fault)
	r.Doubt(reason.StepDidNotFinish, "a step did not finish", r.takeAllSteps(ctx))

	if err := r.healAndRecover(ctx); err != nil {
		return err
	}
	r.drain(ctx)
	if err := r.finalRead(ctx); err != nil {
		return err
	}
	r.Doubt(reason.SettingsNotRead, "the settings could not be read again", r.withTimeout(ctx, r.readFinalSettings))
	return context.Cause(ctx)
}

// interceptRequests lets faults act on single requests, also on those of programs that connect to 127.0.0.1.
func interceptRequests(cluster *broker.Cluster) (requests *nemesis.Interceptor, stop func()) {
	connection := cluster.Connection()
	requests = nemesis.NewInterceptor(connection.Dial)
	if connection.Reroute == nil {
		return requests, func() {}
	}
	return requests, connection.Reroute(requests.DialForStream)
}

// healAndRecover undoes every fault, even if ctx has ended, and waits until the cluster and its clients work again.
func (r *run) healAndRecover(ctx context.Context) error {
	r.startPhase("recovery", "healing, and waiting for a full ISR")
	err := r.withTimeout(ctx, func(ctx context.Context) error {
		return cmp.Or(r.nemesis.Close(ctx), r.cluster.AwaitHealthy(ctx))
	})
	if err != nil {
		// A final read of an unhealthy cluster could miss records that are only out of reach, and call them lost.
		return fmt.Errorf("%w, so there is no final read: %w", errNotRecovered, err)
	}
	r.Doubt(reason.ClientsDidNotRecover, "the clients did not recover", r.withTimeout(ctx, r.awaitWrites))
	return nil
}

func (r *run) drain(ctx context.Context) {
	r.startPhase("drain", "letting the writes in flight end")
	r.eachCase(func(c *runningCase) {
		c.doubt(reason.WorkloadDidNotFinish, "the workload did not end well", r.withTimeout(ctx, c.workload.Drain))
	})
}

func (r *run) finalRead(ctx context.Context) error {
	r.startPhase("final read", "reading the log to its end")
	if err := r.withTimeout(ctx, r.cluster.AwaitHealthy); err != nil {
		return fmt.Errorf("%w, so there is no final read: %w", errNotHealthy, err)
	}
	r.proveFeatures(ctx)
	r.eachCase(func(c *runningCase) { c.finalRead(ctx) })
	return nil
}

func (r *run) startPhase(name, doing string) {
	r.journal.Event(history.Event{Phase: name})
	r.Doing(doing)
}

// withTimeout gives one phase of the run the time that the scenario allows it.
func (r *run) withTimeout(ctx context.Context, phase func(context.Context) error) error {
	timeout := r.scenario.Patience
	if r.stopped {
		timeout = min(timeout, timeoutAfterStop)
	}
	ctx, cancel := clock.WithTimeout(ctx, timeout)
	defer cancel()
	return phase(ctx)
}

func (r *run) faultEnv(requests *nemesis.Interceptor) nemesis.Env {
	env := nemesis.Env{Cluster: r.cluster, Requests: requests, Random: rand.New(rand.NewPCG(uint64(r.seed), 0))}
	env.Assert = func(assertion history.Assertion) { r.recordAssertion(assertion, noPauseMatters) }
	var groups allGroups
	for _, c := range r.cases {
		env.Topics = append(env.Topics, c.topicNames()...)
		if c.Workload.Grouped() {
			groups = append(groups, c.workload)
			env.Groups = append(env.Groups, c.workload.GroupName())
		}
		if c.Workload.Transactional() {
			env.TransactionalIDs = append(env.TransactionalIDs, c.workload.TransactionalID())
		}
	}
	if application := r.application(); application != nil {
		env.Application = application
		env.Groups = unlessEmpty(application.GroupName())
		env.TransactionalIDs = unlessEmpty(application.TransactionalID())
	}
	env.Members = groups
	return env
}

// eachCase calls fn for all cases at once, and waits for them.
func (r *run) eachCase(fn func(*runningCase)) {
	var all sync.WaitGroup
	for _, c := range r.cases {
		all.Go(func() { fn(c) })
	}
	all.Wait()
}

func (r *run) writeCounts() string {
	var acked, refused, unknown int64
	for _, c := range r.cases {
		counts := c.workload.Counts()
		acked += counts.Acked
		refused += counts.Refused
		unknown += counts.Unknown
	}
	return fmt.Sprintf("%d acked, %d refused, %d unknown", acked, refused, unknown) + r.soakProgress()
}

// The following methods make a run a hook.Run.

func (r *run) Cluster() *broker.Cluster { return r.cluster }

func (r *run) Targets(ctx context.Context, step scenario.Step) ([]*broker.Node, error) {
	return r.nemesis.Aim(ctx, step.Fault)
}

func (r *run) Fault(ctx context.Context, name string) history.Fault {
	return r.nemesis.Follow(name)(ctx)
}

func (r *run) Doing(what string) { r.progress.Doing(what, r.writeCounts) }

func (r *run) Doubt(code reason.Code, what string, err error) { r.journal.doubt(code, what, err) }

// recordOutcome records the error with which execute ended, as a skip or as a doubt. With nil it does nothing.
func (r *run) recordOutcome(err error) {
	if skip, ok := errors.AsType[*cannotRunError](err); ok {
		for _, c := range r.cases {
			c.description.Skipped = skip.Error()
			c.description.SkippedCode = skip.code
			c.description.MissingFacility = skip.facility
		}
		return
	}
	code := reason.RunDidNotFinish
	switch {
	case r.cluster != nil && r.cluster.Failure() != nil:
		code = reason.NodeFailed
	case errors.Is(err, errNotRecovered), errors.Is(err, errNotHealthy):
		code = reason.ClusterDidNotRecover
	}
	r.Doubt(code, "the run did not finish", err)
}
