// Package worker runs and judges a job's scenarios, on one lab or on several at once.
package worker

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/rundir"
	"github.com/ackproof/ackproof/reports"
)

// Worker has one lab, on which it runs scenarios one after another.
type Worker struct{ harness.Runner }

// RunAndJudge returns an entry for each case that could be judged, even with an error. After a failure it removes the
// cluster, so that what the failure left behind is not blamed on the next scenario.
func (w *Worker) RunAndJudge(ctx context.Context, s *scenario.Scenario, slots []harness.Slot) ([]reports.Entry, error) {
	entries, err := w.Judge(ctx, slots, w.Run(ctx, s, slots))
	if !slices.ContainsFunc(entries, failed) {
		return entries, err
	}
	w.Close()
	if err != nil || !entries[0].ReusedCluster {
		return entries, err
	}
	rerunErr := w.rerun(ctx, s, slots, entries)
	entries, err = w.Judge(ctx, slots, nil)
	return entries, errors.Join(rerunErr, err)
}

func failed(entry reports.Entry) bool { return entry.Verdict == checker.Fail }

// rerun runs the scenario on a new cluster, and records in each failed run whether it failed again in the same way.
// The first verdict stands in any case.
func (w *Worker) rerun(ctx context.Context, s *scenario.Scenario, slots []harness.Slot, first []reports.Entry) error {
	w.Progress.Note("it failed on a cluster that earlier runs had used, so it is run again on a new one")
	var nested []harness.Slot
	for _, slot := range slots {
		nested = append(nested, harness.Slot{Name: slot.Name, Dir: rerunDir(slot.Dir)})
	}
	second, err := w.Judge(ctx, nested, w.Run(ctx, s, nested))
	w.Close()
	for i, slot := range slots {
		if err == nil && failed(first[i]) {
			err = saveRerun(slot.Dir, compare(first[i], second[i]))
		}
	}
	return err
}

// rerunDir is inside the first run's directory, where no report takes it for another run of the job.
func rerunDir(dir string) string { return filepath.Join(dir, "rerun-"+filepath.Base(dir)) }

func compare(first, second reports.Entry) history.Rerun {
	recurs := func(earlier reason.Reason) bool {
		fails := earlier.Code == reason.Anomaly || earlier.Code == reason.AssertionFailed
		return fails && slices.ContainsFunc(second.Why, func(later reason.Reason) bool {
			return later.Code == earlier.Code && later.Anomaly == earlier.Anomaly
		})
	}
	switch {
	case failed(second) && slices.ContainsFunc(first.Why, recurs):
		return history.Reproduced
	case second.Verdict == checker.Pass || failed(second):
		return history.NotReproduced
	}
	return history.RerunInconclusive
}

func saveRerun(dir string, outcome history.Rerun) error {
	first, firstErr := history.ReadRun(dir)
	second, secondErr := history.ReadRun(rerunDir(dir))
	if err := cmp.Or(firstErr, secondErr); err != nil {
		return err
	}
	first.Rerun = outcome
	if second.Cleanup != history.CleanupVerified {
		first.Cleanup = second.Cleanup
	}
	return history.SaveRun(dir, *first)
}

// Judge judges the run directory of each case. It goes on past one that does not open, since another may show a loss.
// saveErr is the error that saving them gave, or nil.
func (w *Worker) Judge(ctx context.Context, slots []harness.Slot, saveErr error) ([]reports.Entry, error) {
	w.Progress.Doing("checking the history", nil)
	var entries []reports.Entry
	firstErr := saveErr
	for _, slot := range slots {
		h, err := rundir.Open(slot.Dir, saveErr)
		if err != nil {
			firstErr = cmp.Or(firstErr, err)
			continue
		}
		entry, err := reports.Judge(context.WithoutCancel(ctx), h)
		if err == nil {
			entries = append(entries, entry)
		}
		firstErr = cmp.Or(firstErr, err, h.Close())
	}
	return entries, firstErr
}
