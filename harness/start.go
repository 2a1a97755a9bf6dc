package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/nemesis"
)

// startCluster gets the run its cluster, and checks that the nodes' kernel has all that the faults need.
func (r *run) startCluster(ctx context.Context) error {
	r.journal.awaitedLogs = awaitedLogs(r.scenario.Steps)
	r.journal.Event(history.Event{Phase: "start-up"})
	var err error
	if r.cluster, err = r.env.cluster(ctx, r.journal); err != nil {
		return err
	}
	first := r.cluster.Nodes()[0]
	if first.Attached() { // The drill has checked its hosts, in a way that changes nothing on them.
		return nil
	}
	for _, facility := range r.scenario.Facilities() {
		if !facility.OnNetwork() { // The nodes could not have started without it.
			continue
		}
		if err := facility.Try(ctx, first); err != nil {
			missing := missingFacility(facility, fmt.Errorf("it needs %s (%w)", facility.Name, err))
			return cmp.Or(context.Cause(ctx), missing)
		}
	}
	return nil
}

func missingFacility(facility *nemesis.Facility, cause error) error {
	return &cannotRunError{
		code:     reason.CannotRunHere,
		facility: facility.Name,
		cause:    fmt.Errorf("%w; %s", cause, facility.Fix),
	}
}

// startLabCluster starts a cluster that the lab has made. Close the cluster even if there is an error.
func startLabCluster(ctx context.Context, lab testbed.Lab, cluster *broker.Cluster, progress Progress) error {
	spec := cluster.Spec()
	quorumMember := "controller"
	if spec.ZooKeeper {
		quorumMember = "ZooKeeper server"
	}
	progress.Doing(fmt.Sprintf("starting Kafka %s on the %s runtime: %s and %s", lab.Version(), lab.Runtime(),
		text.Counted(spec.Brokers, "broker"), text.Counted(spec.Controllers, quorumMember)), nil)
	limit := 2*time.Minute + time.Duration(spec.Brokers)*10*time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the cluster was not up after %s", limit))
	defer cancel()
	err := cluster.Start(ctx)
	switch {
	case errors.Is(err, broker.ErrNoDisks) && ctx.Err() == nil:
		return missingFacility(nemesis.Disks, err)
	case errors.Is(err, broker.ErrNoByteman) && ctx.Err() == nil:
		return missingFacility(nemesis.Byteman, err)
	case err != nil:
		return cmp.Or(cluster.Failure(), err)
	case cluster.Connection().ViaAgent:
		progress.Note("the nodes' addresses are not used directly; clients dial through an agent")
	}
	return nil
}

// checkVersion returns an ErrCannotRun if that version of Kafka cannot run the scenario.
func checkVersion(s *scenario.Scenario, version string) error {
	var why string
	switch {
	case s.Cluster.ZooKeeper && dist.AtLeast(version, "4.0"):
		why = fmt.Sprintf("Kafka %s has no ZooKeeper", version)
	case !s.Cluster.ZooKeeper && !dist.AtLeast(version, dist.FirstKRaft):
		why = fmt.Sprintf("Kafka %s needs --zookeeper", version)
	default:
		why = s.TooOld(version)
	}
	if why == "" {
		return nil
	}
	return cannotRun(reason.CannotRunHere, errors.New(why))
}
