package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/rundir"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/reports"
)

// Job says which scenarios to run, how often, and where to save the runs.
type Job struct {
	Runtime   string
	Scenarios []*scenario.Scenario
	// After is the same scenarios on the other side of a comparison, or nil.
	After []*scenario.Scenario
	// Unfit holds the scenarios to skip because the user's flags or files do not fit them, each with the reason.
	Unfit map[*scenario.Scenario]string
	Suite string
	// Shard counts from 1. Every shard must be given the same scenarios.
	Shard, Shards int
	Repeat        int
	Strict        bool
	// Seed is the seed of the first repeat. Each later repeat adds one to it.
	Seed int64
	Out  string
	// AllowKnown keeps a failure from counting if recorded defects of Kafka wholly account for it.
	AllowKnown bool
	// Operator, unless it is nil, causes faults by hand in place of the scenarios' steps.
	Operator harness.Operator
	// Testbed is nil, except in ackproof's own tests.
	Testbed testbed.Testbed
}

// ErrUsage marks a job that was refused before anything was touched.
var ErrUsage = errors.New("nothing was run")

// Run runs this shard, and judges each run from its directory alone. When ctx ends it heals, saves and judges
// what there is. It leaves the reports to the caller.
func (j Job) Run(ctx context.Context, progress harness.Progress) (reports.Result, error) {
	runs := j.plan()
	names, dirs := namesAndDirs(runs)
	if err := MakeRoom(j.Out, nil, dirs, progress); err != nil {
		return reports.Result{}, err
	}
	cleanups := map[string]history.Cleanup{}
	runner := &harness.Runner{
		Runtime:    j.Runtime,
		Progress:   progress,
		AllowKnown: j.AllowKnown,
		Operator:   j.Operator,
		Testbed:    j.Testbed,
		Cleaned:    func(dir string, cleanup history.Cleanup) { cleanups[dir] = cleanup },
	}
	entries, err := j.runAll(ctx, runner, runs)
	if err != nil {
		if slices.Contains(slices.Collect(maps.Values(cleanups)), history.CleanupUnverified) {
			err = errors.Join(err, broker.ErrLeftovers)
		}
		return reports.Result{}, err
	}
	for i, entry := range entries {
		entries[i].SetCleanup(cleanups[entry.Dir])
	}
	return reports.MergeShard(entries, names), nil
}

// runAll runs the scenarios in turn, and removes the last cluster. It returns an error only if it has no entry.
// Otherwise it returns the entries so far, and the reports list the other runs as missing.
func (j Job) runAll(ctx context.Context, runner *harness.Runner, runs []plannedRun) ([]reports.Entry, error) {
	defer runner.Close()
	var entries []reports.Entry
	for i, run := range runs {
		if ctx.Err() != nil {
			break
		}
		if len(runs) > 1 {
			runner.Progress.Note(fmt.Sprintf("== %s (%d of %d)", run.scenario.Name, i+1, len(runs)))
		}
		judged, err := j.runOne(ctx, runner, run)
		entries = append(entries, judged...)
		if len(runs) > 1 {
			for _, entry := range judged {
				runner.Progress.Note(entry.Headline())
			}
		}
		if err != nil && entries == nil {
			return nil, err
		}
		if err != nil {
			runner.Progress.Note("the job cannot go on: " + err.Error())
			break
		}
	}
	return entries, nil
}

// runOne returns an entry for each case that could be judged, even with an error.
func (j Job) runOne(ctx context.Context, runner *harness.Runner, run plannedRun) ([]reports.Entry, error) {
	if run.needsNewCluster {
		runner.Close()
	}
	runner.Seed = j.Seed + int64(run.repeat)
	var saveErr error
	if why := j.Unfit[run.scenario]; why != "" {
		saveErr = runner.Skip(run.scenario, run.slots, why)
	} else {
		saveErr = runner.Run(ctx, run.scenario, run.slots)
	}
	runner.Progress.Doing("checking the history", nil)
	return judgeSlots(context.WithoutCancel(ctx), run.slots, saveErr)
}

// judgeSlots judges the run directory of each case. It goes on past one that does not open, since another may
// show a loss.
func judgeSlots(ctx context.Context, slots []harness.Slot, saveErr error) ([]reports.Entry, error) {
	var entries []reports.Entry
	firstErr := saveErr
	for _, slot := range slots {
		h, err := rundir.Open(slot.Dir, saveErr)
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			continue
		}
		entry, err := reports.Judge(ctx, h)
		if err == nil {
			entries = append(entries, entry)
		}
		firstErr = cmp.Or(firstErr, err, h.Close())
	}
	return entries, firstErr
}
