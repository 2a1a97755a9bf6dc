package worker

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/reports"
)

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
