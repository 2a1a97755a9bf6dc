package worker

import (
	"context"
	"errors"
	"sync"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

// backgroundCheck judges one run while the next cluster starts.
type backgroundCheck struct {
	running sync.WaitGroup
	entries []reports.Entry
	err     error

	judged      func([]reports.Entry)
	nextHeading string
}

// RunAndJudgeInBackground is RunAndJudge for a caller that does not choose the next run by the verdict. It passes the
// entries to judged. That may happen after it returns, but before the next run's clients start or Pool.Run returns.
func (w *Worker) RunAndJudgeInBackground(
	ctx context.Context, s *scenario.Scenario, slots []harness.Slot, judged func([]reports.Entry),
) error {
	saveErr := w.Run(ctx, s, slots)
	if saveErr != nil || !ownClusterIsGone(slots[0].Dir) {
		entries, err := w.judgeAndRerun(ctx, s, slots, saveErr)
		judged(entries)
		return err
	}
	check := &backgroundCheck{judged: judged}
	check.running.Go(func() { check.entries, check.err = judge(ctx, slots, nil) })
	w.check = check
	return nil
}

// ownClusterIsGone says whether the run had a cluster to itself, which has been removed. Otherwise the verdict is
// needed first, since a failure ends a cluster that was kept, and is run again if the cluster was reused.
func ownClusterIsGone(dir string) bool {
	run, err := history.ReadRun(dir)
	return err == nil && !run.ReusedCluster && run.Cleanup == history.CleanupVerified
}

// Announce notes the heading of the next run. It holds that back during a check, so that the last run's verdict does
// not stand under the next one's heading.
func (w *Worker) Announce(heading string) {
	if w.check != nil {
		w.check.nextHeading = heading
		return
	}
	w.Progress.Note(heading)
}

func (w *Worker) awaitCheck() {
	check := w.check
	if check == nil {
		return
	}
	w.Progress.Doing(checking, nil)
	check.running.Wait()
	w.check, w.checkErr = nil, errors.Join(w.checkErr, check.err)
	check.judged(check.entries)
	if check.nextHeading != "" {
		w.Progress.Note(check.nextHeading)
	}
}
