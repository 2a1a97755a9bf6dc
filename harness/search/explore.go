package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/rundir"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports"
)

const (
	schedulesDir = "schedules"
	// maxKept bounds the disk that a search takes on a config that fails all the time.
	maxKept = 20
	// maxWithoutFaults is how many schedules may end before their first fault until the search gives up.
	maxWithoutFaults = 3
)

// Exploration is a search to make.
type Exploration struct {
	Runtime   string
	Overrides scenario.Overrides
	// Budget is how long it starts new schedules.
	Budget time.Duration
	Seed   int64
	// Shard counts from 1. Each has schedules of its own.
	Shard, Shards int
	// Faults is how many each schedule has, or zero for a few.
	Faults int
	// Beyond lets the faults go beyond what the brokers' settings promise.
	Beyond bool
	// FailFast ends the search at its first failure.
	FailFast bool
	// AllowKnown keeps a failure from counting if recorded defects of Kafka wholly account for it.
	AllowKnown bool
	Out        string
	// Testbed is nil, except in ackproof's own tests.
	Testbed testbed.Testbed
}

// Check refuses flags and files that no schedule can run with. It touches nothing.
func (e Exploration) Check() error {
	_, err := newSpace(e.Overrides, e.Beyond)
	return err
}

// explorer is an Exploration that is under way.
type explorer struct {
	Exploration
	space     *space
	generator *generator
	runner    harness.Runner
	started   time.Time

	reached states
	entries []reports.Entry
	// timesSeen counts the runs by their verdict and anomalies.
	timesSeen map[string]int
	// cleanups says, by a schedule's name, whether its cluster was seen to be gone.
	cleanups map[string]history.Cleanup
}

// Run searches until the budget is spent or ctx ends. It leaves the reports to the caller.
func (e Exploration) Run(ctx context.Context, progress harness.Progress) (reports.Result, error) {
	x, err := e.newExplorer(progress)
	if err != nil {
		return reports.Result{}, err
	}
	if err := suite.MakeRoom(e.Out, []string{schedulesDir}, nil, progress); err != nil {
		return reports.Result{}, err
	}
	if err := os.Mkdir(filepath.Join(e.Out, schedulesDir), 0o755); err != nil {
		return reports.Result{}, err
	}
	const note = "exploring for %s with seed %d, which fixes the schedules and not Kafka's timing"
	progress.Note(fmt.Sprintf(note, e.Budget, e.Seed))
	err = x.explore(ctx)
	return x.result(cmp.Or(err, context.Cause(ctx))), nil
}

func (e Exploration) newExplorer(progress harness.Progress) (*explorer, error) {
	s, err := newSpace(e.Overrides, e.Beyond)
	if err != nil {
		return nil, err
	}
	x := &explorer{
		Exploration: e,
		space:       s,
		generator:   newGenerator(s, e.Seed, e.Shard, e.Faults),
		reached:     states{},
		timesSeen:   map[string]int{},
		cleanups:    map[string]history.Cleanup{},
	}
	x.runner = harness.Runner{
		Runtime:    e.Runtime,
		Seed:       e.Seed,
		Progress:   progress,
		AllowKnown: e.AllowKnown,
		Testbed:    e.Testbed,
		Cleaned:    func(dir string, cleanup history.Cleanup) { x.cleanups[filepath.Base(dir)] = cleanup },
	}
	return x, nil
}

// explore runs at least one schedule, whatever the budget.
func (x *explorer) explore(ctx context.Context) error {
	defer x.runner.Close()
	x.started = time.Now()
	for number := x.Shard; ctx.Err() == nil; number += x.Shards {
		verdict, err := x.runNext(ctx, fmt.Sprintf("schedule-%d", number))
		if err != nil {
			return err
		}
		if (x.FailFast && verdict == checker.Fail) || time.Since(x.started) >= x.Budget {
			break
		}
	}
	return nil
}

// runNext saves, runs and judges the next schedule. An error ends the search.
func (x *explorer) runNext(ctx context.Context, name string) (checker.Verdict, error) {
	plan, varied := x.generator.next()
	s, err := x.space.scenario(plan, name, describe(plan, varied), x.Seed)
	if err != nil {
		return "", err
	}
	dir := filepath.Join(x.Out, name)
	if err := suite.Vacant(dir); err != nil {
		return "", err
	}
	file := filepath.Join(x.Out, schedulesDir, name+".yaml")
	if err := os.WriteFile(file, s.Text, 0o644); err != nil {
		return "", err
	}

	elapsed := time.Since(x.started).Round(time.Second)
	x.runner.Progress.Note(fmt.Sprintf("== %s: %s (%s of %s)", name, plan.workload, elapsed, x.Budget))
	saveErr := x.runner.Run(ctx, s, []harness.Slot{{Name: name, Dir: dir}})
	entry, run, err := x.judge(ctx, plan, dir, saveErr)
	if err != nil {
		return "", err
	}
	entry.Schedule = file
	var removeErr error
	if !x.worthKeeping(entry) {
		entry.Forget()
		removeErr = os.RemoveAll(dir)
	}
	x.entries = append(x.entries, entry)
	if saveErr != nil {
		return "", saveErr
	}
	return entry.Verdict, errors.Join(removeErr, x.prepareForNext(s, run, entry))
}

func describe(plan schedule, varied bool) string {
	if varied {
		return fmt.Sprintf("A variation on a schedule over the %s workload that reached new states.", plan.workload)
	}
	return fmt.Sprintf("A random schedule over the %s workload.", plan.workload)
}

// judge checks a run, and credits its schedule with the new states that it reached.
func (x *explorer) judge(
	ctx context.Context, plan schedule, dir string, saveErr error,
) (reports.Entry, *history.Run, error) {
	h, err := rundir.Open(dir, saveErr)
	if err != nil {
		return reports.Entry{}, nil, err
	}
	entry, judgeErr := reports.Judge(context.WithoutCancel(ctx), h)
	newStates := x.reached.add(h)
	if err := errors.Join(judgeErr, h.Close()); err != nil {
		return reports.Entry{}, nil, err
	}
	x.generator.credit(plan, newStates)
	counted := text.Counted(newStates, "new state")
	x.runner.Progress.Note(fmt.Sprintf("%s; %s, %d in all", entry.Headline(), counted, len(x.reached)))
	return entry, h.Run, nil
}

// worthKeeping is true of the first few runs that show each thing, and of no pass without an anomaly.
func (x *explorer) worthKeeping(entry reports.Entry) bool {
	outcome := fmt.Sprint(entry.Verdict, entry.Known, anomaliesOf(entry))
	x.timesSeen[outcome]++
	clean := entry.Verdict == checker.Pass && !entry.KnownAllowed
	return !clean && x.timesSeen[outcome] <= maxKept
}

// anomaliesOf lists the kinds of anomaly that a run shows.
func anomaliesOf(entry reports.Entry) []string {
	return slices.DeleteFunc(checker.Kinds(), func(kind string) bool { return entry.Anomalies[kind] == 0 })
}

// prepareForNext acts on what a run showed. It returns an error if later schedules would be of no use.
func (x *explorer) prepareForNext(s *scenario.Scenario, run *history.Run, entry reports.Entry) error {
	if len(entry.Anomalies) > 0 {
		// What an anomaly left behind, such as an open transaction, must not be blamed on the next schedule.
		x.runner.Close()
	}
	if entry.Verdict == checker.Skipped {
		return x.doWithout(s, run)
	}
	hasFaults := func(entry reports.Entry) bool { return len(entry.Faults) > 0 }
	if len(x.entries) >= maxWithoutFaults && !slices.ContainsFunc(x.entries, hasFaults) {
		return errors.New("no schedule got as far as its first fault")
	}
	return nil
}

// doWithout leaves out from now on the faults or the workload that a schedule was skipped for, if it can.
func (x *explorer) doWithout(s *scenario.Scenario, skipped *history.Run) error {
	for _, facility := range s.Facilities() {
		if facility.Name == skipped.MissingFacility {
			x.space.missingFacilities = append(x.space.missingFacilities, facility)
			return nil
		}
	}
	workload := s.Cases[0].Workload.Kind
	if workload == x.space.workloads[0] || skipped.SkippedCode == reason.NoRuntime || skipped.Kafka == "" {
		return errors.New("its schedules cannot run")
	}
	x.generator.dropWorkload(workload, skipped.Skipped)
	return nil
}

// result takes why the search ended before its budget did, or nil.
func (x *explorer) result(cutShort error) reports.Result {
	for i, entry := range x.entries {
		x.entries[i].SetCleanup(x.cleanups[entry.Name])
	}
	summary := reports.Exploration{
		States:    len(x.reached),
		Schedules: len(x.entries),
		Seconds:   time.Since(x.started).Round(time.Second).Seconds(),
		Seed:      x.Seed,
		Covers:    []int{x.Shard},
		Shards:    x.Shards,
		Limits:    x.space.limits(),
	}
	if cutShort != nil {
		summary.CutShort = cutShort.Error()
	}
	return reports.Merge(x.entries).Explored(summary)
}
