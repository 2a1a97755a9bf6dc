// Package drill runs a scenario against recovery-time budgets, one fault at a time: on a lab, or behind safety
// rails on a cluster that ackproof did not start. docs/drill.md is the runbook.
package drill

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/internal/hook"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/reports"
)

// ownTopic is the only one that a drill writes to, and the name of its run directory. While it exists, no other drill starts.
const ownTopic = "ackproof-drill"

// Drill is one drill to run.
type Drill struct {
	// Scenario is a built-in one, or a file.
	Scenario  string
	Overrides scenario.Overrides
	Choices
	Operator, Ticket string
	Seed             int64
	Out              string
	// Runtime is a lab's.
	Runtime string
	// Testbed, if set, starts a lab's cluster and workload in place of containers. Tests use it.
	Testbed testbed.Testbed
	// Target is nil for a lab.
	Target *Target
	// Pause, if any, is asked before each step.
	Pause func(ctx context.Context, question string) Answer
}

// Answer is the operator's, before a step.
type Answer int

// Quit skips this step and all that follow.
const (
	Go Answer = iota
	Skip
	Quit
)

// sitting is a drill that is under way.
type sitting struct {
	Drill
	progress harness.Progress
	scenario *scenario.Scenario
	record   *history.Drill
	site     *site // nil in a lab
}

// Check refuses a scenario or a choice of steps that can never work. It touches nothing.
func (d Drill) Check() error {
	if d.Target != nil { // its scenario is read once the cluster's nodes are known
		_, err := scenario.Read(d.Scenario)
		return err
	}
	_, _, err := d.load(nil)
	return err
}

// Run runs the drill, and judges it from its directory. A drill that a rail refuses is a result too, and no error.
func (d Drill) Run(ctx context.Context, progress harness.Progress) (_ reports.Result, err error) {
	s := &sitting{Drill: d, progress: progress}
	if d.Target != nil {
		progress.Doing("looking at the cluster", nil)
		if s.site, err = d.Target.visit(ctx); err != nil {
			return reports.Result{}, err
		}
		defer s.site.close()
	}
	if s.scenario, s.record, err = d.load(s.site); err != nil {
		return reports.Result{}, err
	}
	slots := []harness.Slot{{Name: s.scenario.Name, Dir: filepath.Join(d.Out, ownTopic), Amend: s.amend}}
	if err := suite.MakeRoom(d.Out, nil, []string{slots[0].Dir}, progress); err != nil {
		return reports.Result{}, err
	}
	var cleanup history.Cleanup
	runner := &harness.Runner{
		Runtime: d.Runtime, Testbed: d.Testbed, Seed: d.Seed, Progress: progress, Warden: s,
		Drill:   hook.Drill{MaxRate: rateLimit(s.scenario.Cases[0].Workload)},
		Cleaned: func(_ string, seen history.Cleanup) { cleanup = seen },
	}
	if s.site == nil {
		err = runner.Run(ctx, s.scenario, slots)
	} else {
		err = s.runOnSite(ctx, runner, slots)
	}
	runner.Close()
	return judge(context.WithoutCancel(ctx), slots[0].Dir, cleanup, err, progress)
}

// judge reads a drill back from its directory. If that could not all be written, as on a full disk, a failure in
// what was saved is still a result. Any other verdict could rest on what is missing, so it gives way to the error.
func judge(ctx context.Context, dir string, cleanup history.Cleanup, runErr error, progress harness.Progress) (reports.Result, error) {
	progress.Doing("checking the history", nil)
	entries, err := reports.Load(ctx, dir)
	if err != nil || runErr != nil && entries[0].Verdict != checker.Fail {
		err = cmp.Or(runErr, err)
		if cleanup == history.CleanupUnverified {
			err = errors.Join(err, broker.ErrLeftovers)
		}
		return reports.Result{}, err
	}
	if runErr != nil {
		progress.Note("the run could not all be saved: " + runErr.Error())
	}
	entries[0].Cleanup = cmp.Or(cleanup, entries[0].Cleanup) // the last save of run.json may have failed
	return reports.Merge(entries), nil
}

func (s *sitting) runOnSite(ctx context.Context, runner *harness.Runner, slots []harness.Slot) error {
	refusals, err := s.site.admit(ctx, s.scenario, s.progress)
	if err != nil || refusals != nil {
		if s.record.Refused = refusals; err != nil {
			return err
		}
		return runner.Skip(s.scenario, slots, "a safety rail refused the drill, and nothing was touched")
	}
	cluster, err := s.site.attach()
	if err != nil {
		return errors.Join(err, cluster.Close())
	}
	return runner.RunOn(ctx, cluster, s.scenario, slots)
}

func (s *sitting) amend(run *history.Run) {
	run.Drill = s.record
	if s.site != nil {
		run.Runtime, run.Kafka, run.Replay = string(s.record.Mode), s.site.version, nil
		s.record.CleanupProof = s.site.proof
		return
	}
	if run.Replay[1] == "run" {
		run.Replay = slices.Concat([]string{"ackproof", "drill", "--lab"}, run.Replay[2:], s.flags())
	}
	if run.Cleanup == history.CleanupVerified {
		s.record.CleanupProof = []string{"The lab was removed, and nothing that carries its ID was found afterwards."}
	}
}
