// Package drill runs a scenario against recovery-time budgets, one fault at a time: on a lab, or behind safety
// checks on a cluster that ackproof did not start. docs/drill.md is the runbook.
//
// On an existing cluster, preflight.go decides whether the drill may start, supervisor.go checks the cluster before,
// during and after each fault, and cleanup.go removes what the drill made.
package drill

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"time"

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

// Drill is one drill to run.
type Drill struct {
	// Scenario is the name of a built-in scenario, or a file.
	Scenario  string
	Overrides scenario.Overrides
	Choices
	Operator, Ticket string
	Seed             int64
	// Out is the folder in which the run directory is made.
	Out string
	// Runtime is the runtime of a lab.
	Runtime string
	// Testbed, if set, starts a lab's cluster and workload in place of containers. Tests use it.
	Testbed testbed.Testbed
	// Target is nil for a lab.
	Target *Target
	// Standby is the second cluster of a site drill on a Target. MirrorTimeout is how long its mirror may take to
	// notice a new topic or group, or zero for the default.
	Standby       *Target
	MirrorTimeout time.Duration
	// Pause, if set, is asked before each fault.
	Pause func(ctx context.Context, question string) Answer
}

// Answer is the operator's reply to Drill.Pause.
type Answer int

const (
	// Go takes the step.
	Go Answer = iota
	// Skip leaves the step out.
	Skip
	// Quit leaves out the step and all that follow.
	Quit
)

// Check refuses a scenario or a choice of steps that can never work. It touches nothing.
func (d Drill) Check() error {
	if d.Target != nil { // The scenario can be parsed only once the cluster's nodes are known.
		_, err := scenario.Read(d.Scenario)
		return err
	}
	if scenario.IsSiteDrill(d.Scenario) {
		_, _, err := d.loadSiteScenario(nil)
		return err
	}
	_, _, err := d.loadScenario(nil)
	return err
}

// Run runs the drill, and judges it from its directory. A refusal by a safety check is a result, not an error.
func (d Drill) Run(ctx context.Context, progress harness.Progress) (_ reports.Result, err error) {
	if scenario.IsSiteDrill(d.Scenario) {
		return d.runSites(ctx, progress)
	}
	r := &drillRun{Drill: d, progress: progress, dir: filepath.Join(d.Out, drillTopic)}
	if d.Target != nil {
		progress.Doing("looking at the cluster", nil)
		r.existing, err = d.Target.connect(ctx)
		if err != nil {
			return reports.Result{}, err
		}
		defer r.existing.close()
	}
	r.scenario, r.record, err = d.loadScenario(r.existing)
	if err != nil {
		return reports.Result{}, err
	}
	if err := suite.MakeRoom(d.Out, nil, []string{r.dir}, progress); err != nil {
		return reports.Result{}, err
	}
	if r.existing == nil {
		err = r.runInLab(ctx)
	} else {
		err = r.runOnExisting(ctx)
	}
	return judgeSavedDrill(context.WithoutCancel(ctx), r.dir, r.cleanup, err, progress)
}

// drillRun is a drill that is under way.
type drillRun struct {
	Drill
	progress harness.Progress
	dir      string
	// existing is nil in a lab.
	existing *existingCluster
	// scenario holds only the steps that are to run, while record lists the skipped faults too.
	scenario *scenario.Scenario
	record   *history.Drill
	cleanup  history.Cleanup
	// monitor is that of the latest fault that was held. It is nil in a lab.
	monitor *monitor
}

func (r *drillRun) runInLab(ctx context.Context) error {
	runner, supervised := r.newRunner()
	defer runner.Close()
	return runner.Run(ctx, supervised, r.slots())
}

func (r *drillRun) runOnExisting(ctx context.Context) error {
	refusals, err := r.existing.preflight(ctx, r.scenario, r.progress)
	if err != nil {
		return err
	}
	runner, supervised := r.newRunner()
	defer runner.Close()
	if len(refusals) > 0 {
		return r.skipRefused(runner, refusals)
	}
	cluster, err := r.existing.attach(drillTopic, r.existing.cleanUp)
	if err != nil {
		return errors.Join(err, cluster.Close())
	}
	return runner.RunOn(ctx, cluster, supervised, r.slots())
}

// skipRefused saves the drill as one that a safety check refused.
func (r *drillRun) skipRefused(runner *harness.Runner, refusals []string) error {
	r.record.Refused = refusals
	return runner.Skip(r.scenario, r.slots(), "a safety check refused the drill, and nothing was touched")
}

func (r *drillRun) plainRunner() *harness.Runner {
	return &harness.Runner{
		Runtime:  r.Runtime,
		Seed:     r.Seed,
		Progress: r.progress,
		Testbed:  r.Testbed,
		Cleaned:  r.recordCleanup,
		Drill: hook.Drill{
			Record:      r.record,
			ReplayFlags: r.flags(),
			MaxRate:     rateLimit(r.scenario.Cases[0].Workload),
		},
	}
}

// newRunner returns a runner whose hook is a supervisor, and the scenario with that supervisor's steps.
func (r *drillRun) newRunner() (*harness.Runner, *scenario.Scenario) {
	supervisor := newSupervisor(r)
	runner := r.plainRunner()
	runner.BeforeStep = supervisor.beforeStep
	if r.existing != nil {
		runner.Runtime = string(r.record.Mode)
		runner.Drill.Kafka = r.existing.version
	}
	supervised := *r.scenario
	supervised.Steps = supervisor.steps
	return runner, &supervised
}

func (r *drillRun) slots() []harness.Slot { return []harness.Slot{{Name: r.scenario.Name, Dir: r.dir}} }

func (r *drillRun) recordCleanup(_ string, cleanup history.Cleanup) {
	r.cleanup = cleanup
	if r.monitor != nil && r.record.Refused == nil { // The steps may have ended before they could report the damage.
		r.record.Refused = r.monitor.stop()
	}
	switch {
	case r.existing != nil:
		r.record.CleanupProof = r.existing.cleanupProof
	case cleanup == history.CleanupVerified:
		r.record.CleanupProof = []string{"The lab was removed, and nothing that carries its ID was found afterwards."}
	}
}

// judgeSavedDrill judges a drill from its directory. runErr says that the directory is incomplete, as on a full disk.
// A failure in what was saved is then still a result. Any other verdict could rest on what is missing, so runErr is
// returned in its place.
func judgeSavedDrill(
	ctx context.Context, dir string, cleanup history.Cleanup, runErr error, progress harness.Progress,
) (reports.Result, error) {
	progress.Doing("checking the history", nil)
	entries, err := reports.Load(ctx, dir)
	failed := err == nil && entries[0].Verdict == checker.Fail
	if runErr != nil && !failed {
		err = runErr
	}
	if err != nil {
		if cleanup == history.CleanupUnverified {
			err = errors.Join(err, broker.ErrLeftovers)
		}
		return reports.Result{}, err
	}
	if runErr != nil {
		progress.Note("the run could not all be saved: " + runErr.Error())
	}
	entries[0].Cleanup = cmp.Or(cleanup, entries[0].Cleanup) // The last save of run.json may have failed.
	return reports.Merge(entries), nil
}
