package search

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/internal/worker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports"
)

// ShrunkFile is the name of the scenario that a shrink writes.
const ShrunkFile = "shrunk.yaml"

// Shrinking is a failing scenario to cut down.
type Shrinking struct {
	Runtime  string
	Scenario *scenario.Scenario
	Seed     int64
	// Failed is the judged run, and Anomaly the kind that must stay. With none, it is the first that failed the run.
	Failed  reports.Entry
	Anomaly string
	// Tries is how often a candidate may fail to show the anomaly before it is given up.
	Tries int
	// Repeat is how many fresh runs measure the rate.
	Repeat int
	// Budget is how long it tries new candidates.
	Budget time.Duration
	Out    string
	// Testbed is nil, except in ackproof's own tests.
	Testbed testbed.Testbed
}

// Check settles which anomaly is to stay, or says why the run cannot be shrunk. Scenario may still be nil.
func (s *Shrinking) Check() error {
	if s.Scenario != nil && s.Scenario.Overrides.Soak > 0 {
		return fmt.Errorf("%s is a soak; run its scenario with --repeat, and shrink a run that fails", s.Failed.Name)
	}
	if cell := s.Failed.Cell; cell != nil {
		const problem = "%s is a cell of the matrix; run %s with --acks %s --min-isr %d, and shrink that"
		return fmt.Errorf(problem, s.Failed.Name, cell.Fault, cell.Acks, cell.MinISR)
	}
	found := anomaliesOf(s.Failed)
	if len(found) == 0 {
		return fmt.Errorf("%s shows no anomaly, so there is nothing to shrink", s.Failed.Name)
	}
	if s.Anomaly == "" {
		s.Anomaly = firstFailing(found, s.Failed.Allow)
	}
	if !slices.Contains(found, s.Anomaly) {
		return fmt.Errorf("%s shows no %s; it shows %s", s.Failed.Name, s.Anomaly, text.Listed(found))
	}
	return nil
}

// firstFailing returns the first anomaly that the scenario does not allow or, if it allows all, the first.
func firstFailing(found, allowed []string) string {
	for _, kind := range found {
		if !slices.Contains(allowed, kind) {
			return kind
		}
	}
	return found[0]
}

// shrinker is a Shrinking that is under way.
type shrinker struct {
	Shrinking
	worker *worker.Worker
	// failedCase is the index of the scenario's case that failed.
	failedCase int
	deadline   time.Time
	trials     int
}

var errBudgetSpent = errors.New("the budget is spent")

// Run shrinks, writes the scenario, and returns the runs that measured its rate.
func (s Shrinking) Run(ctx context.Context, progress harness.Progress) (reports.Result, error) {
	if err := s.Check(); err != nil {
		return reports.Result{}, err
	}
	failedCase, err := s.findFailedCase()
	if err != nil {
		return reports.Result{}, err
	}
	whole, err := s.wholeScenario()
	if err != nil {
		return reports.Result{}, err
	}
	if err := suite.MakeRoom(s.Out, []string{ShrunkFile}, nil, progress); err != nil {
		return reports.Result{}, err
	}
	pool := worker.NewPool(1, harness.Runner{Runtime: s.Runtime, Seed: s.Seed, Progress: progress, Testbed: s.Testbed})
	var shrunk reports.Shrunk
	var entries []reports.Entry
	// An interrupted shrink still writes the best scenario so far.
	err = pool.Run(context.WithoutCancel(ctx), func(w *worker.Worker) (more bool, err error) {
		k := &shrinker{Shrinking: s, worker: w, failedCase: failedCase, deadline: time.Now().Add(s.Budget)}
		shrunk, entries, err = k.shrink(ctx, whole)
		return false, err
	})
	if err != nil {
		return reports.Result{}, errors.Join(err, pool.Leftovers())
	}
	for i, entry := range entries {
		pool.SetCleanup(&entries[i], entry.Dir)
	}
	return pool.WithLeftovers(reports.Merge(entries).Shrank(shrunk)), nil
}

// shrink writes the smallest scenario that it finds, and returns the runs that measured its rate.
func (k *shrinker) shrink(ctx context.Context, whole candidate) (reports.Shrunk, []reports.Entry, error) {
	best, err := reduce(whole, func(c candidate, reliably bool) (bool, error) { return k.shows(ctx, c, reliably) })
	if err != nil && !errors.Is(err, errBudgetSpent) && ctx.Err() == nil {
		return reports.Shrunk{}, nil, err
	}
	shrunk := reports.Shrunk{
		Anomaly:      k.Anomaly,
		File:         filepath.Join(k.Out, ShrunkFile),
		Minimal:      err == nil,
		Trials:       k.trials,
		FaultsBefore: len(whole.faults()),
		Faults:       len(best.faults()),
		StepsBefore:  len(whole.Steps),
		Steps:        len(best.Steps),
	}
	entries, err := k.measure(ctx, best, &shrunk)
	if err != nil {
		return reports.Shrunk{}, nil, err
	}
	best.outline.Description = shrunk.Sentence() + howToRun(k.Scenario, k.Seed)
	return shrunk, entries, os.WriteFile(shrunk.File, best.outline.Text(), 0o644)
}

func (s Shrinking) findFailedCase() (int, error) {
	failed, err := history.ReadRun(s.Failed.Dir)
	if err != nil {
		return 0, err
	}
	if failed.Case < 0 || failed.Case >= len(s.Scenario.Cases) {
		const problem = "%w: the scenario in %s no longer has the case that was run"
		return 0, fmt.Errorf(problem, suite.ErrUsage, s.Failed.Dir)
	}
	return failed.Case, nil
}

func (s Shrinking) wholeScenario() (candidate, error) {
	outline, err := s.Scenario.Outline()
	if err != nil {
		return candidate{}, err
	}
	outline.Name = "shrunk"
	whole, valid := candidate{outline, s.Scenario}.withSteps(func(int) bool { return true })
	if !valid {
		return candidate{}, fmt.Errorf("%w: %s has no fault to leave out", suite.ErrUsage, s.Failed.Name)
	}
	return whole, nil
}

// shows wants the anomaly more than once. Taking each candidate that shows it once drifts towards one that seldom does.
func (k *shrinker) shows(ctx context.Context, c candidate, reliably bool) (bool, error) {
	hitsNeeded, missesLeft := 2, k.Tries
	if reliably {
		hitsNeeded, missesLeft = 4, max(1, k.Tries/2)
	}
	for hitsNeeded > 0 && missesLeft > 0 {
		entry, err := k.runCandidate(ctx, c)
		if err != nil {
			return false, err
		}
		if k.reproducedWithoutNewDoubt(entry) {
			hitsNeeded--
		} else {
			missesLeft--
		}
	}
	return hitsNeeded == 0, nil
}

// runCandidate runs a candidate once, and removes its run directories.
func (k *shrinker) runCandidate(ctx context.Context, c candidate) (reports.Entry, error) {
	if time.Now().After(k.deadline) {
		return reports.Entry{}, errBudgetSpent
	}
	k.trials++
	size := text.Counted(len(c.faults()), "fault") + " in " + text.Counted(len(c.Steps), "step")
	k.worker.Progress.Note(fmt.Sprintf("== trial %d: %s", k.trials, size))
	entries, err := k.run(ctx, c, fmt.Sprintf("trial-%d", k.trials))
	for _, entry := range entries {
		err = errors.Join(err, os.RemoveAll(entry.Dir))
	}
	if err != nil {
		return reports.Entry{}, err
	}
	if ctx.Err() != nil {
		return reports.Entry{}, context.Cause(ctx)
	}
	entry := entries[k.failedCase]
	if entry.Verdict == checker.Skipped {
		return reports.Entry{}, fmt.Errorf("%w: %s", harness.ErrCannotRun, entry.Headline())
	}
	return entry, nil
}

// reproducedWithoutNewDoubt turns down a run with a new doubt, such as a wait for a heal that was left out.
// That scenario would wait for its time-out on every run, and could not pass once the cause is fixed.
func (k *shrinker) reproducedWithoutNewDoubt(entry reports.Entry) bool {
	return k.reproduced(entry) && entry.Doubts <= k.Failed.Doubts
}

// reproduced also asks for the same kind of cause. Without a wait between them, faults that stayed within
// Kafka's promise may go beyond it, and lose data for another reason.
func (k *shrinker) reproduced(entry reports.Entry) bool {
	if entry.Anomalies[k.Anomaly] == 0 {
		return false
	}
	return entry.Cause.Class == k.Failed.Cause.Class || entry.Cause.Class != checker.BeyondPromise
}

// run returns an entry for each case. Every case after the first adds a "b" to the name.
func (k *shrinker) run(ctx context.Context, c candidate, name string) ([]reports.Entry, error) {
	var slots []harness.Slot
	for range c.Cases {
		dir := filepath.Join(k.Out, name)
		if err := suite.Vacant(dir); err != nil {
			return nil, err
		}
		slots = append(slots, harness.Slot{Name: name, Dir: dir})
		name += "b"
	}
	entries, err := k.worker.Judge(ctx, slots, k.worker.Run(ctx, c.Scenario, slots))
	if slices.ContainsFunc(entries, mayLeaveSomething) {
		k.worker.Close()
	}
	if err == nil {
		k.worker.Progress.Note(entries[k.failedCase].Headline())
	}
	return entries, err
}

// measure uses runs of its own, because those that chose the candidate would overstate its rate.
func (k *shrinker) measure(ctx context.Context, best candidate, shrunk *reports.Shrunk) ([]reports.Entry, error) {
	var entries []reports.Entry
	for shrunk.Runs < k.Repeat && ctx.Err() == nil {
		shrunk.Runs++
		k.worker.Close() // The rate must hold on a new cluster, which is what the scenario's reader will have.
		k.worker.Progress.Note(fmt.Sprintf("== measuring the rate: run %d of %d", shrunk.Runs, k.Repeat))
		judged, err := k.run(ctx, best, fmt.Sprintf("shrunk-%d", shrunk.Runs))
		if err != nil {
			return nil, err
		}
		entry := judged[k.failedCase]
		entry.RepeatOf = best.Name
		entries = append(entries, entry)
		if k.reproduced(entry) {
			shrunk.Reproduced++
		}
	}
	return entries, nil
}
