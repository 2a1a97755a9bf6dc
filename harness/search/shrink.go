package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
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

// Check settles which anomaly is to stay, or says why there is none.
func (s *Shrinking) Check() error {
	if cell := s.Failed.Cell; cell != nil {
		return fmt.Errorf("%s is a cell of the matrix; run %s with --acks %s --min-isr %d, and shrink that", s.Failed.Name, cell.Fault, cell.Acks, cell.MinISR)
	}
	found := slices.DeleteFunc(checker.Kinds(), func(kind string) bool { return s.Failed.Anomalies[kind] == 0 })
	if len(found) == 0 {
		return fmt.Errorf("%s shows no anomaly, so there is nothing to shrink", s.Failed.Name)
	}
	failing := slices.DeleteFunc(slices.Clone(found), func(kind string) bool { return slices.Contains(s.Failed.Allow, kind) })
	if s.Anomaly = cmp.Or(s.Anomaly, append(failing, found...)[0]); !slices.Contains(found, s.Anomaly) {
		return fmt.Errorf("%s shows no %s; it shows %s", s.Failed.Name, s.Anomaly, text.Listed(found))
	}
	return nil
}

type shrinker struct {
	Shrinking
	runner  harness.Runner
	caseAt  int
	trials  int
	unclean bool
	until   time.Time
}

var errBudgetSpent = errors.New("the budget is spent")

// Run shrinks, writes the scenario, and returns the runs that measured its rate.
func (s Shrinking) Run(ctx context.Context, progress harness.Progress) (reports.Result, error) {
	outline, err := s.Scenario.Outline()
	if err != nil {
		return reports.Result{}, err
	}
	failed, err := history.ReadRun(s.Failed.Dir)
	if err != nil {
		return reports.Result{}, err
	}
	if failed.Case < 0 || failed.Case >= len(s.Scenario.Cases) {
		return reports.Result{}, fmt.Errorf("%w: the scenario in %s no longer has the case that was run", suite.ErrUsage, s.Failed.Dir)
	}
	outline.Name = "shrunk"
	whole, valid := candidate{outline, s.Scenario}.with(func(int) bool { return true })
	if !valid {
		return reports.Result{}, fmt.Errorf("%w: %s has no fault to leave out", suite.ErrUsage, s.Failed.Name)
	}
	if err := suite.MakeRoom(s.Out, []string{ShrunkFile}, nil, progress); err != nil {
		return reports.Result{}, err
	}
	k := &shrinker{Shrinking: s, caseAt: failed.Case, until: time.Now().Add(s.Budget)}
	k.runner = harness.Runner{Runtime: s.Runtime, Seed: s.Seed, Progress: progress, Cleaned: func(_ string, cleanup history.Cleanup) {
		k.unclean = k.unclean || cleanup == history.CleanupUnverified
	}}
	k.runner.Testbed = s.Testbed
	defer k.runner.Close()
	best, err := reduce(whole, func(c candidate, reliably bool) (bool, error) { return k.shows(ctx, c, reliably) })
	if err != nil && !errors.Is(err, errBudgetSpent) && ctx.Err() == nil {
		return reports.Result{}, err
	}
	shrunk := reports.Shrunk{
		Anomaly: s.Anomaly, File: filepath.Join(s.Out, ShrunkFile), Minimal: err == nil, Trials: k.trials,
		FaultsBefore: len(whole.faults()), Faults: len(best.faults()), StepsBefore: len(whole.Steps), Steps: len(best.Steps),
	}
	entries, err := k.measure(ctx, best, &shrunk)
	if err != nil {
		return reports.Result{}, err
	}
	best.outline.Description = shrunk.Sentence() + howToRun(s.Scenario, s.Seed)
	return reports.Merge(entries).Shrank(shrunk), os.WriteFile(shrunk.File, best.outline.Text(), 0o644)
}

// howToRun is a sentence with the flags that a scenario file cannot hold.
func howToRun(s *scenario.Scenario, seed int64) string {
	argv := []string{"--seed", strconv.FormatInt(seed, 10)}
	for pair := range slices.Chunk(append(s.Kafka.Flag(), s.Flags()...), 2) {
		if slices.Contains([]string{"--image", "--kafka-home", "--config", "--to-config"}, pair[0]) {
			argv = append(argv, pair...)
		}
	}
	return " Run it with " + text.Shell(argv...) + "."
}

// shows wants the anomaly more than once. Taking each candidate that shows it once drifts towards one that seldom does.
func (k *shrinker) shows(ctx context.Context, c candidate, reliably bool) (bool, error) {
	hits, misses := 2, k.Tries
	if reliably {
		hits, misses = 4, max(1, k.Tries/2)
	}
	for hits > 0 && misses > 0 {
		if time.Now().After(k.until) {
			return false, errBudgetSpent
		}
		k.trials++
		k.runner.Progress.Note(fmt.Sprintf("== trial %d: %s in %s", k.trials, text.Counted(len(c.faults()), "fault"), text.Counted(len(c.Steps), "step")))
		entries, err := k.run(ctx, c, fmt.Sprintf("trial-%d", k.trials))
		for _, entry := range entries {
			err = errors.Join(err, os.RemoveAll(entry.Dir))
		}
		if err = cmp.Or(err, context.Cause(ctx)); err != nil {
			return false, err
		}
		switch entry := entries[k.caseAt]; {
		case entry.Verdict == checker.Skipped:
			return false, fmt.Errorf("%w: %s", harness.ErrCannotRun, entry.Headline())
		case !k.standsIn(entry):
			misses--
		default:
			hits--
		}
	}
	return hits == 0, nil
}

// standsIn turns down a run with a new doubt, such as a wait for a heal that was left out. That scenario would
// sit out its time-out on every run, and could not pass once the cause is fixed.
func (k *shrinker) standsIn(entry reports.Entry) bool {
	return k.reproduced(entry) && entry.Doubts <= k.Failed.Doubts
}

// reproduced also asks for the same kind of cause. Without a wait between them, faults that stayed within
// Kafka's promise may go beyond it, and lose data for another reason.
func (k *shrinker) reproduced(entry reports.Entry) bool {
	return entry.Anomalies[k.Anomaly] > 0 && (entry.Cause.Class == k.Failed.Cause.Class || entry.Cause.Class != checker.BeyondPromise)
}

func (k *shrinker) run(ctx context.Context, c candidate, name string) ([]reports.Entry, error) {
	var slots []harness.Slot
	var dirs []string
	for i := range c.Cases {
		if i > 0 {
			name += "b"
		}
		if err := suite.Vacant(filepath.Join(k.Out, name)); err != nil {
			return nil, err
		}
		slots, dirs = append(slots, harness.Slot{Name: name, Dir: filepath.Join(k.Out, name)}), append(dirs, filepath.Join(k.Out, name))
	}
	if err := k.runner.Run(ctx, c.Scenario, slots); err != nil {
		return nil, err
	}
	entries, err := reports.Load(context.WithoutCancel(ctx), dirs...)
	if err == nil {
		k.runner.Progress.Note(entries[k.caseAt].Headline())
	}
	return entries, err
}

// measure uses runs of its own: those that chose the candidate would flatter its rate.
func (k *shrinker) measure(ctx context.Context, best candidate, shrunk *reports.Shrunk) (entries []reports.Entry, err error) {
	for ; shrunk.Runs < k.Repeat && ctx.Err() == nil; shrunk.Runs++ {
		k.runner.Progress.Note(fmt.Sprintf("== measuring the rate: run %d of %d", shrunk.Runs+1, k.Repeat))
		judged, err := k.run(ctx, best, fmt.Sprintf("shrunk-%d", shrunk.Runs+1))
		if err != nil {
			return nil, err
		}
		if entries = append(entries, judged[k.caseAt]); k.reproduced(judged[k.caseAt]) {
			shrunk.Reproduced++
		}
	}
	k.runner.Close()
	for i := range entries {
		entries[i].RepeatOf = best.Name
		entries[i].SetCleanup(map[bool]history.Cleanup{false: history.CleanupVerified, true: history.CleanupUnverified}[k.unclean])
	}
	return entries, nil
}
