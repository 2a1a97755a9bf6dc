package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/internal/failover"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/site"
	"github.com/ackproof/ackproof/nemesis"
)

// RunSites runs a drill across two clusters: the existing ones or, with nil, those of a lab, which it then removes.
// It is for package drill. Whatever goes wrong is in the run directory. An error means that it could not be written.
func (r *Runner) RunSites(
	ctx context.Context, s *scenario.Scenario, slot Slot, existing *failover.Sites, before failover.BeforeStep,
) error {
	var opened openedLab
	if existing == nil {
		opened = r.openLab(ctx, labKey{kafka: s.Kafka})
	}
	description := r.describe(s, opened.lab)
	r.noteLeftovers(opened, &description, slot)
	current := &run{scenario: s, progress: r.Progress, journal: newJournal(r.Progress)}
	if err := current.createCases([]Slot{slot}, description); err != nil {
		return errors.Join(err, current.save())
	}
	drill := siteRun{runningCase: current.cases[0], before: before, maxRate: r.Drill.MaxRate}

	stopWatching := current.journal.watchForPauses()
	var outcome error
	switch lab, isReal := opened.lab.(*broker.Lab); {
	case existing != nil:
		outcome = drill.take(ctx, *existing)
	case isReal:
		outcome = drill.takeInLab(ctx, lab)
		r.reportCleanup(slot.Dir, drill.description.Cleanup)
	default:
		outcome = cmp.Or[error](opened.err, cannotRun(reason.CannotRunHere, errors.New("the lab has no MirrorMaker")))
	}
	stopWatching()

	if errors.Is(outcome, failover.ErrNotMirrored) {
		current.Doubt(reason.NotMirrored, "the drill could not go on", outcome)
	} else {
		current.recordOutcome(outcome)
	}
	return current.save()
}

// siteRun is the one case of a site drill.
type siteRun struct {
	*runningCase
	before  failover.BeforeStep
	maxRate int
}

func (r siteRun) take(ctx context.Context, sites failover.Sites) error {
	if sites.Nodes != nil {
		var cancel context.CancelFunc
		ctx, cancel = sites.Nodes.UntilFailure(ctx)
		defer cancel()
	}
	if sites.Mirror == nil {
		r.description.Nodes = sites.Described
	}
	defer r.noteSettings()
	return failover.Take(ctx, r.run.scenario, sites, failover.Run{
		Description: &r.description,
		Save:        r.saveDescription,
		Recorder:    r.recorder,
		Fault:       r.run.journal.fault,
		Doing:       func(what string) { r.run.progress.Doing(what, nil) },
		Note:        r.run.progress.Note,
		MaxRate:     r.maxRate,
	}, r.before)
}

func (r siteRun) takeInLab(ctx context.Context, lab *broker.Lab) error {
	s, progress := r.run.scenario, r.run.progress
	if err := checkVersion(s, lab.Version()); err != nil {
		return err
	}
	version := cmp.Or(s.Site.Mirror.Kafka, dist.MirrorMakerFor(lab.Version()))
	progress.Doing("getting MirrorMaker "+version+" ready", nil)
	primary, standby := s.Cluster, s.Cluster
	primary.Site, standby.Site = site.Primary, site.Standby
	sites, err := lab.NewSites(ctx, primary, standby, version, logsOnly{r.run.journal})
	if err != nil {
		return err
	}
	defer r.removeLab(sites)

	const starting = "starting two clusters of Kafka %s on the %s runtime"
	progress.Doing(fmt.Sprintf(starting, lab.Version(), lab.Runtime()), nil)
	if err := r.run.withTimeout(ctx, func(ctx context.Context) error { return r.startLab(ctx, sites) }); err != nil {
		return err
	}
	*r.description.Drill.Standby = history.Standby{
		ClusterID: sites.Standby.ClusterID(), Kafka: lab.Version(), Mirror: "MirrorMaker " + version,
	}

	clusterOf := func(c *broker.Cluster) failover.Cluster {
		topic := func(name string) broker.TopicSpec { return r.Topic.Spec(name, c.Spec()) }
		return failover.Cluster{Name: c.Spec().Site, Connection: c.Connection(), Topic: topic}
	}
	ctx, cancel := sites.Standby.UntilFailure(ctx)
	defer cancel()
	return r.take(ctx, failover.Sites{
		ID: failover.NewID(), Primary: clusterOf(sites.Primary), Standby: clusterOf(sites.Standby),
		Nodes: sites.Primary, Loss: nemesis.LoseSite(nil), Mirror: sites.Mirror, MirrorTimeout: s.Patience,
	})
}

func (r siteRun) startLab(ctx context.Context, sites *broker.Sites) error {
	if err := sites.Start(ctx); err != nil {
		return err
	}
	if err := errors.Join(sites.Primary.Describe(ctx), sites.Standby.Describe(ctx)); err != nil {
		return err
	}
	primaryNodes, features := sites.Primary.Described()
	standbyNodes, _ := sites.Standby.Described()
	r.description.Nodes, r.description.Features = slices.Concat(primaryNodes, standbyNodes), features
	r.description.Drill.ClusterID = sites.Primary.ClusterID()

	s := r.run.scenario
	r.run.cluster = sites.Primary
	r.run.Doubt(reason.SettingNotApplied, "the clusters are not those that the drill describes",
		unappliedSettings(s.Cluster, primaryNodes[0].Config, features))
	r.description.LabSettings = slices.Concat(r.description.LabSettings, s.Site.Mirror.LabSettings(s.Cluster.Brokers))
	return nil
}

// noteSettings says what became of each key of the user's files. It comes last, when the topics have been described.
func (r siteRun) noteSettings() {
	s := r.run.scenario
	if len(r.description.Topics) > 0 {
		r.noteInitialSettings()
	}
	r.description.Given = append(r.description.Given, s.Site.Mirror.Given(s.Cluster.Brokers)...)
}

func (r siteRun) removeLab(sites *broker.Sites) {
	r.run.progress.Doing("removing the clusters", nil)
	r.description.Cleanup = history.CleanupVerified
	if err := sites.Close(); err != nil {
		r.description.Cleanup = history.CleanupUnverified
		r.run.progress.Note(err.Error())
	}
}

// logsOnly leaves out the events of a site drill's clusters, whose nodes have the same IDs.
type logsOnly struct{ *journal }

func (logsOnly) Event(history.Event) {}
