package harness

import (
	"context"
	"errors"
	"reflect"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/internal/hook"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/testbed"
)

// clearTimeout limits the time spent on clearing a cluster for the next scenario. After it, a new cluster is quicker.
const clearTimeout = 10 * time.Second

// Runner runs scenarios one after another, and keeps a cluster for the next if it is healthy and of the right shape.
type Runner struct {
	Runtime  string
	Seed     int64
	Progress Progress
	// AllowKnown is saved with each run, so that a failure does not count if known defects of Kafka account for it.
	AllowKnown bool
	// ReuseAfterDataLoss keeps a cluster even if a broker lost data. It is for faults that Kafka promises to survive.
	ReuseAfterDataLoss bool
	// Cleaned is called for each run directory, with whether the removal of its cluster was verified. It may be nil.
	Cleaned func(dir string, cleanup history.Cleanup)

	// AfterStart is set by a job. It may be nil.
	AfterStart hook.AfterStart
	// BeforeStep and Drill are set by a drill.
	BeforeStep hook.BeforeStep
	Drill      hook.Drill
	// Operator, unless it is nil, causes faults by hand in place of the scenario's steps.
	Operator Operator
	// Testbed is nil, except in ackproof's own tests.
	Testbed testbed.Testbed

	// Deprecated: The drill, for which this was made, uses BeforeStep.
	Warden Warden

	labs map[labKey]openedLab
	// cluster is the one in use, lab is the lab that made it, and casesOnCluster have run on it.
	cluster        *broker.Cluster
	lab            testbed.Lab
	casesOnCluster []*runningCase
}

// labKey tells labs apart by their version of Kafka, and the version that they can upgrade to.
type labKey struct {
	kafka dist.Source
	next  string
}

// openedLab keeps the error too, so that a lab that cannot be opened is tried only once.
type openedLab struct {
	lab testbed.Lab
	err error
}

// Slot says where one case of a scenario is saved, and under what name.
type Slot struct {
	Name string
	// Dir is the run directory. Its base name also names the case's topic.
	Dir  string
	Plan *history.Plan

	// Amend may change the run's description each time that it is saved.
	//
	// Deprecated: The drill, for which this was made, uses Runner.Drill.
	Amend func(*history.Run)
}

// Run runs a scenario in a lab, with a slot for each of its cases. Whatever goes wrong in the lab is in the run
// directories, for the checker to judge. An error means that they could not be written.
func (r *Runner) Run(ctx context.Context, s *scenario.Scenario, slots []Slot) error {
	key := labKey{s.Kafka, s.To}
	if r.cluster != nil && !r.reuseCluster(ctx, s, r.labs[key].lab) {
		r.Close()
	}
	opened := r.openLab(ctx, key)
	description := r.describe(s, opened.lab)
	description.ReusedCluster = r.cluster != nil
	r.noteLeftovers(opened, &description, slots...)
	labCluster := func(ctx context.Context, journal broker.Journal) (*broker.Cluster, error) {
		if r.AfterStart != nil {
			defer r.AfterStart()
		}
		if opened.err != nil {
			return nil, opened.err
		}
		return r.labCluster(ctx, opened.lab, s, journal)
	}
	return r.executeAndSave(ctx, s, slots, description, labCluster)
}

// RunOn is Run on an existing cluster. Close detaches from the cluster.
func (r *Runner) RunOn(ctx context.Context, cluster *broker.Cluster, s *scenario.Scenario, slots []Slot) error {
	r.cluster, r.lab = cluster, nil
	existing := func(_ context.Context, journal broker.Journal) (*broker.Cluster, error) {
		cluster.Follow(journal)
		return cluster, nil
	}
	return r.executeAndSave(ctx, s, slots, r.describe(s, nil), existing)
}

// Skip saves a scenario as skipped, with the reason.
func (r *Runner) Skip(s *scenario.Scenario, slots []Slot, why string) error {
	description := r.describe(s, r.labs[labKey{s.Kafka, s.To}].lab)
	description.Skipped = why
	skipped := &run{scenario: s, journal: newJournal(r.Progress)}
	return errors.Join(skipped.createCases(slots, description), skipped.save())
}

// executeAndSave runs the scenario and completes its run directories. It closes a cluster that cannot be reused.
func (r *Runner) executeAndSave(
	ctx context.Context, s *scenario.Scenario, slots []Slot, description history.Run, cluster clusterSource,
) error {
	current := &run{
		env:      environment{cluster: cluster, testbed: r.testbed(), maxRate: r.Drill.MaxRate},
		scenario: s,
		operator: r.Operator,
		seed:     r.Seed,
		progress: r.Progress,
		journal:  newJournal(r.Progress),
	}
	current.beforeStep = r.BeforeStep
	if r.Warden != nil {
		current.beforeStep = r.wardenHook(current)
	}
	if err := current.createCases(slots, description); err != nil {
		return errors.Join(err, current.save())
	}
	outcome := current.execute(ctx)
	current.recordOutcome(outcome)
	if r.cluster != nil {
		r.cluster.Follow(broker.Discard{})
		r.casesOnCluster = append(r.casesOnCluster, current.cases...)
	}
	err := current.save()
	// An application may have left groups, transactions or settings in the cluster.
	if outcome != nil || !current.journal.clusterIsReusable(r.ReuseAfterDataLoss) || current.application() != nil {
		r.Close()
	}
	return err
}

func (r *Runner) testbed() testbed.Testbed {
	if r.Testbed != nil {
		return r.Testbed
	}
	return realTestbed{r.Progress}
}

func (r *Runner) openLab(ctx context.Context, key labKey) openedLab {
	opened, tried := r.labs[key]
	if tried {
		return opened
	}
	opened.lab, opened.err = r.testbed().OpenLab(ctx, r.Runtime, key.kafka, key.next)
	if r.labs == nil {
		r.labs = map[labKey]openedLab{}
	}
	r.labs[key] = opened
	return opened
}

// noteLeftovers is for the short-lived cluster that opening a lab may start, to record a class archive.
func (r *Runner) noteLeftovers(opened openedLab, description *history.Run, slots ...Slot) {
	if !errors.Is(opened.err, broker.ErrLeftovers) {
		return
	}
	description.Cleanup = history.CleanupUnverified
	for _, slot := range slots {
		r.reportCleanup(slot.Dir, history.CleanupUnverified)
	}
}

// labCluster returns the cluster that was kept from the last scenario, or starts a new one.
func (r *Runner) labCluster(
	ctx context.Context, lab testbed.Lab, s *scenario.Scenario, journal broker.Journal,
) (*broker.Cluster, error) {
	if err := checkVersion(s, lab.Version()); err != nil {
		return nil, err
	}
	if s.LacksApplication() {
		return nil, cannotRun(reason.CannotRunHere, errors.New("its faults act on an application, and none was given"))
	}
	if r.cluster != nil {
		r.cluster.Follow(journal)
		return r.cluster, nil
	}
	r.cluster, r.lab = lab.NewCluster(s.Cluster, journal), lab
	return r.cluster, startLabCluster(ctx, lab, r.cluster, r.Progress)
}

// reuseCluster makes the last scenario's cluster ready for this one, and says whether it could.
func (r *Runner) reuseCluster(ctx context.Context, s *scenario.Scenario, lab testbed.Lab) bool {
	wanted := s.Cluster
	// A scenario that needs no disks or failpoints can run with them.
	wanted.Disks = wanted.Disks || r.cluster.Spec().Disks
	wanted.Failpoints = wanted.Failpoints || r.cluster.Spec().Failpoints
	changesForGood := s.To != "" || s.Cluster.Migrates
	if lab != r.lab || changesForGood || !reflect.DeepEqual(r.cluster.Spec(), wanted) || r.cluster.Failure() != nil {
		return false
	}
	r.Progress.Doing("clearing the cluster for the next scenario", nil)
	ctx, cancel := context.WithTimeout(ctx, clearTimeout)
	defer cancel()
	return r.cluster.DeleteTopics(ctx) == nil && r.cluster.AwaitHealthy(ctx) == nil
}

// Close removes the cluster, and notes in each of its run directories whether that was verified.
func (r *Runner) Close() {
	if r.cluster == nil {
		return
	}
	if r.lab != nil {
		r.Progress.Doing("removing the cluster", nil)
	} else {
		r.Progress.Doing("cleaning up, and looking for anything that is left", nil)
	}
	cleanup := history.CleanupVerified
	if err := r.cluster.Close(); err != nil {
		cleanup = history.CleanupUnverified
		r.Progress.Note(err.Error())
	}
	for _, c := range r.casesOnCluster {
		r.reportCleanup(c.slot.Dir, cleanup) // This comes first, so that a drill can add to its record.
		if err := c.saveCleanup(cleanup); err != nil {
			r.Progress.Note(err.Error())
		}
	}
	r.cluster, r.casesOnCluster = nil, nil
}

func (r *Runner) reportCleanup(dir string, cleanup history.Cleanup) {
	if r.Cleaned != nil {
		r.Cleaned(dir, cleanup)
	}
}
