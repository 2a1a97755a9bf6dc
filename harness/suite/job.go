package suite

import (
	"context"
	"errors"
	"fmt"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/internal/worker"
	"github.com/ackproof/ackproof/harness/scenario"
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
	// Parallel is how many labs run at once. Zero is one.
	Parallel int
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
	pool := worker.NewPool(min(j.Parallel, len(runs)), harness.Runner{
		Runtime:    j.Runtime,
		Progress:   progress,
		AllowKnown: j.AllowKnown,
		Operator:   j.Operator,
		Testbed:    j.Testbed,
	})
	for _, s := range j.Scenarios {
		pool.WarnIfOverloaded(s.Cluster)
	}
	entries, err := j.runAll(ctx, pool, runs)
	switch {
	case err != nil && entries == nil:
		return reports.Result{}, errors.Join(err, pool.Leftovers())
	case err != nil: // The reports list the other runs as missing.
		progress.Note("the job cannot go on: " + err.Error())
	}
	for i, entry := range entries {
		pool.SetCleanup(&entries[i], entry.Dir)
	}
	return pool.WithLeftovers(reports.MergeShard(entries, names)), nil
}

// runAll returns the entries in the order of the plan, even with an error.
func (j Job) runAll(ctx context.Context, pool *worker.Pool, runs []plannedRun) ([]reports.Entry, error) {
	judged := make([][]reports.Entry, len(runs))
	waiting := newQueue(runs, j.Parallel)
	err := pool.Run(ctx, func(w *worker.Worker) (more bool, err error) {
		i, found := waiting.take(w)
		if !found {
			return false, nil
		}
		if len(runs) > 1 {
			w.Announce(fmt.Sprintf("== %s (%d of %d)", runs[i].scenario.Name, i+1, len(runs)))
		}
		return true, j.runOne(ctx, w, runs[i], func(entries []reports.Entry) {
			judged[i] = entries
			if len(runs) > 1 {
				for _, entry := range entries {
					w.Progress.Note(entry.Headline())
				}
			}
		})
	})
	var entries []reports.Entry
	for _, ofOneRun := range judged {
		entries = append(entries, ofOneRun...)
	}
	return entries, err
}

// runOne gives judged an entry for each case that could be judged, even with an error. That may be after it returns.
func (j Job) runOne(ctx context.Context, w *worker.Worker, run plannedRun, judged func([]reports.Entry)) error {
	if run.needsNewCluster {
		w.Close()
	}
	w.Seed = j.Seed + int64(run.repeat)
	if why := j.Unfit[run.scenario]; why != "" {
		entries, err := w.Judge(ctx, run.slots, w.Skip(run.scenario, run.slots, why))
		judged(entries)
		return err
	}
	return w.RunAndJudgeInBackground(ctx, run.scenario, run.slots, judged)
}
