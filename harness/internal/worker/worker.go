// Package worker runs and judges a job's scenarios, on one lab or on several at once.
package worker

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/rundir"
	"github.com/ackproof/ackproof/reports"
)

const checking = "checking the history"

// Worker has one lab, on which it runs scenarios one after another.
type Worker struct {
	harness.Runner
	// check is that of the last run, while it goes on beside the start of the next cluster. It is nil at other times.
	check *backgroundCheck
	// checkErr holds the errors of such checks. Pool.Run ends with it.
	checkErr error
}

func newWorker(runner harness.Runner) *Worker {
	w := &Worker{Runner: runner}
	// A check beside a run's clients and faults would take CPU from the brokers.
	w.AfterStart = w.awaitCheck
	return w
}

// RunAndJudge returns an entry for each case that could be judged, even with an error. After a failure it removes the
// cluster, so that what the failure left behind is not blamed on the next scenario.
func (w *Worker) RunAndJudge(ctx context.Context, s *scenario.Scenario, slots []harness.Slot) ([]reports.Entry, error) {
	return w.judgeAndRerun(ctx, s, slots, w.Run(ctx, s, slots))
}

func (w *Worker) judgeAndRerun(
	ctx context.Context, s *scenario.Scenario, slots []harness.Slot, saveErr error,
) ([]reports.Entry, error) {
	entries, err := w.Judge(ctx, slots, saveErr)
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

// Judge judges the run directory of each case. It goes on past one that does not open, since another may show a loss.
// saveErr is the error that saving them gave, or nil.
func (w *Worker) Judge(ctx context.Context, slots []harness.Slot, saveErr error) ([]reports.Entry, error) {
	w.awaitCheck()
	w.Progress.Doing(checking, nil)
	return judge(ctx, slots, saveErr)
}

func judge(ctx context.Context, slots []harness.Slot, saveErr error) ([]reports.Entry, error) {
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
