package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/host"
)

// Runner runs scenarios one after another, and keeps a cluster for the next if it is healthy and of the right shape.
type Runner struct {
	Runtime  string
	Seed     int64
	Progress Progress
	// Cleaned is told, for each run directory, whether its cluster was seen to be gone.
	Cleaned func(dir string, cleanup history.Cleanup)
	Warden  Warden

	labs      map[versions]openedLab
	openedLab // the one in use
	cluster   *broker.Cluster
	served    []*load // the cases that ran on it
}

type versions struct {
	kafka dist.Source
	next  string
}

type openedLab struct {
	lab    *broker.Lab
	labErr error
}

// Slot says where one case of a scenario is saved, and under what name.
type Slot struct {
	Name string
	Dir  string // its base name also names the case's topic
	Plan *history.Plan
	// Amend, if any, has the last word each time that the run's description is saved.
	Amend func(*history.Run)
}

// Run runs a scenario, with a slot for each of its cases. Whatever goes wrong in the lab is in the run
// directories, for the checker to judge. An error means that they could not be written.
func (r *Runner) Run(ctx context.Context, s *scenario.Scenario, slots []Slot) error {
	wanted := versions{s.Kafka, s.To}
	opened, known := r.labs[wanted]
	if r.cluster != nil && (opened.lab != r.lab || s.To != "" || !r.reset(ctx, s)) {
		r.Close()
	}
	if !known {
		if r.labs == nil {
			r.labs = map[versions]openedLab{}
		}
		opened.lab, opened.labErr = Where{r.Runtime, s.Kafka}.open(ctx, s.To, r.Progress)
		r.labs[wanted] = opened
	}
	r.openedLab = opened
	return r.run(ctx, s, slots)
}

// RunOn is Run on an existing cluster, which Close then leaves.
func (r *Runner) RunOn(ctx context.Context, cluster *broker.Cluster, s *scenario.Scenario, slots []Slot) error {
	r.cluster = cluster
	return r.run(ctx, s, slots)
}

func (r *Runner) run(ctx context.Context, s *scenario.Scenario, slots []Slot) error {
	one := &run{Runner: r, scenario: s, journal: newJournal(r.Progress)}
	for i, slot := range slots {
		l, err := one.newLoad(s.Cases[i], slot)
		if err != nil {
			return errors.Join(err, one.save())
		}
		one.loads, one.journal.recorders = append(one.loads, l), append(one.journal.recorders, l.recorder)
	}
	switch err := one.execute(ctx); {
	case errors.Is(err, ErrCannotRun):
		one.skip(err.Error())
	default:
		one.journal.doubt("the run did not finish", err)
	}
	if r.cluster != nil {
		r.cluster.Follow(broker.Discard{})
		r.served = append(r.served, one.loads...)
	}
	for _, l := range one.loads {
		if errors.Is(r.labErr, broker.ErrLeftovers) { // of the short run that prepares a Kafka
			l.described.Cleanup = history.CleanupUnverified
			r.Cleaned(l.dir, history.CleanupUnverified)
		}
	}
	err := one.save()
	if r.cluster != nil && (!one.journal.pristine() || one.skipped) {
		r.Close()
	}
	return err
}

// Skip saves a scenario as skipped, with the reason.
func (r *Runner) Skip(s *scenario.Scenario, slots []Slot, reason string) (err error) {
	one := &run{Runner: r, scenario: s, journal: newJournal(r.Progress)}
	for i := 0; i < len(slots) && err == nil; i++ {
		var l *load
		if l, err = one.newLoad(s.Cases[i], slots[i]); err == nil {
			one.loads = append(one.loads, l)
		}
	}
	one.skip(reason)
	return errors.Join(err, one.save())
}

// reset readies the last scenario's cluster for this one, if it can.
func (r *Runner) reset(ctx context.Context, s *scenario.Scenario) bool {
	wanted := s.Cluster
	wanted.Disks = wanted.Disks || r.cluster.Spec().Disks // they do no harm where they are not needed
	if !reflect.DeepEqual(r.cluster.Spec(), wanted) || r.cluster.Failure() != nil {
		return false
	}
	r.Progress.Doing("clearing the cluster for the next scenario", nil)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	return r.cluster.DeleteTopics(ctx) == nil && r.cluster.AwaitHealthy(ctx) == nil
}

// Close removes the cluster, and notes in each of its run directories whether that was verified.
func (r *Runner) Close() {
	if r.cluster == nil {
		return
	}
	r.Progress.Doing(map[bool]string{true: "removing the cluster", false: "cleaning up, and looking for anything that is left"}[r.lab != nil], nil)
	cleanup := history.CleanupVerified
	if err := r.cluster.Close(); err != nil {
		cleanup = history.CleanupUnverified
		r.Progress.Note(err.Error())
	}
	for _, l := range r.served {
		l.described.Cleanup = cleanup
		if _, err := os.Stat(l.dir); err == nil { // a search deletes the runs that are not worth keeping
			if err := l.save(); err != nil {
				r.Progress.Note(err.Error())
			}
		}
		r.Cleaned(l.dir, cleanup)
	}
	r.cluster, r.served = nil, nil
}

func (r *run) newLoad(c scenario.Case, slot Slot) (l *load, err error) {
	l = &load{Case: c, run: r, dir: slot.Dir, amend: slot.Amend, described: history.Run{
		Name: slot.Name, Description: r.scenario.Description, Tool: host.Version(), Seed: r.Seed, Started: r.journal.started,
		Case: len(r.loads), Runtime: r.Runtime, Expect: c.Expect, Allow: c.Allow, Cell: c.Cell, Plan: slot.Plan, Drill: r.scenario.Drill(),
		Workload:    history.Workload{Kind: c.Workload.Kind, Acks: c.Workload.Acks, Idempotence: c.Workload.Idempotent()},
		LabSettings: r.scenario.Cluster.LabSettings(),
	}}
	if r.lab != nil && r.labs[versions{r.scenario.Kafka, r.scenario.To}].lab == r.lab {
		l.described.Kafka, l.described.Runtime = r.lab.Version(), r.lab.Runtime()
	}
	l.described.Replay = r.replay(l.described.Runtime)
	if l.amend != nil {
		l.amend(&l.described)
	}
	if l.recorder, err = history.Create(l.dir, l.described); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(l.dir, history.ScenarioFile), r.scenario.Text, 0o600); err != nil {
		return nil, errors.Join(err, l.recorder.Close())
	}
	return l, nil
}

func (r *run) replay(runtime string) []string {
	argv := []string{"ackproof", "run", history.ScenarioFile, "--seed", strconv.FormatInt(r.Seed, 10), "--runtime", runtime}
	return slices.Concat(argv, r.scenario.Kafka.Flag(), r.scenario.Flags())
}

// suits says why that Kafka cannot run the scenario.
func suits(s *scenario.Scenario, version string) error {
	if zooKeeper := s.Cluster.ZooKeeper; zooKeeper && dist.AtLeast(version, "4.0") {
		return fmt.Errorf("%w: Kafka %s has no ZooKeeper", ErrCannotRun, version)
	} else if !zooKeeper && !dist.AtLeast(version, dist.FirstKRaft) {
		return fmt.Errorf("%w: Kafka %s needs --zookeeper", ErrCannotRun, version)
	}
	if why := s.TooOld(version); why != "" {
		return fmt.Errorf("%w: %s", ErrCannotRun, why)
	}
	return nil
}
