package search

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/internal/worker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/known"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/testbed"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/nemesis"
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
	// Parallel is how many labs run at once. Zero is one.
	Parallel int
	// Faults is how many each schedule has, or zero for a few.
	Faults int
	// Beyond lets the faults go beyond what the brokers' settings promise.
	Beyond bool
	// FailFast ends the search at its first failure.
	FailFast bool
	// AllowKnown keeps a failure from counting if recorded defects of Kafka wholly account for it.
	AllowKnown bool
	// Coverage is a file that keeps what earlier searches covered, and that this one adds to. It may be empty.
	Coverage string
	Out      string
	// Testbed is nil, except in ackproof's own tests.
	Testbed testbed.Testbed
}

// Check refuses flags and files that no schedule can run with. It touches nothing.
func (e Exploration) Check() error {
	_, err := e.newExplorer(nil)
	return err
}

// explorer is an Exploration that is under way.
type explorer struct {
	Exploration
	pool    *worker.Pool
	started time.Time

	// mu guards all that follows, since several workers may run schedules at once.
	mu        sync.Mutex
	space     *space
	generator *generator
	// reached is what this search has covered, and covered includes the earlier ones.
	reached, covered *coverage
	// statesBefore is how many states the earlier ones had reached.
	statesBefore int
	entries      []reports.Entry
	// timesSeen counts the runs by their verdict and anomalies.
	timesSeen map[string]int
}

// Run searches until the budget is spent or ctx ends. It leaves the reports to the caller.
func (e Exploration) Run(ctx context.Context, progress harness.Progress) (reports.Result, error) {
	x, err := e.newExplorer(progress)
	if err != nil {
		return reports.Result{}, err
	}
	if err := x.saveCoverage(); err != nil { // A file that cannot be written is found before the first cluster starts.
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
	x.pool.WarnIfOverloaded(x.space.cluster)
	x.started = time.Now()
	err = x.pool.Run(ctx, func(w *worker.Worker) (bool, error) { return x.runNext(ctx, w) })
	return x.result(cmp.Or(err, context.Cause(ctx))), nil
}

func (e Exploration) newExplorer(progress harness.Progress) (*explorer, error) {
	s, err := newSpace(e.Overrides, e.Beyond)
	if err != nil {
		return nil, err
	}
	covered, err := readCoverage(e.Coverage)
	if err != nil {
		return nil, err
	}
	x := &explorer{
		Exploration:  e,
		space:        s,
		generator:    newGenerator(s, covered, e.Seed, e.Shard, e.Faults),
		reached:      newCoverage(),
		covered:      covered,
		statesBefore: len(covered.States),
		timesSeen:    map[string]int{},
	}
	x.pool = worker.NewPool(e.Parallel, harness.Runner{
		Runtime:    e.Runtime,
		Seed:       e.Seed,
		Progress:   progress,
		AllowKnown: e.AllowKnown,
		Testbed:    e.Testbed,

		ReuseAfterDataLoss: s.sparesAllTopics(),
	})
	return x, nil
}

// savedSchedule is a schedule that is ready to run.
type savedSchedule struct {
	plan     schedule
	scenario *scenario.Scenario
	file     string
	slot     harness.Slot
}

// runNext saves, runs and judges the next schedule. An error ends the search.
func (x *explorer) runNext(ctx context.Context, w *worker.Worker) (more bool, err error) {
	next, err := x.nextSchedule()
	if next == nil {
		return false, err
	}
	elapsed := time.Since(x.started).Round(time.Second)
	w.Progress.Note(fmt.Sprintf("== %s: %s (%s of %s)", next.slot.Name, next.plan.workload, elapsed, x.Budget))
	entries, runErr := w.RunAndJudge(ctx, next.scenario, []harness.Slot{next.slot})
	if len(entries) == 0 {
		return false, runErr
	}
	if mayLeaveSomething(entries[0]) {
		w.Close()
	}
	return true, errors.Join(runErr, x.record(next, entries[0], w.Progress))
}

// mayLeaveSomething says whether the next run on this cluster could show this one's anomaly. Even an allowed anomaly
// may leave a transaction open, but the duplicates after a restart go when their topic is deleted.
func mayLeaveSomething(entry reports.Entry) bool {
	onlyRestartDuplicates := entry.KnownAllowed && slices.Equal(entry.Known, []string{known.RestartDuplicates})
	return entry.Verdict != checker.Pass || len(entry.Anomalies) > 0 && !onlyRestartDuplicates
}

// nextSchedule returns nil when the search is over. There is at least one schedule, whatever the budget.
func (x *explorer) nextSchedule() (*savedSchedule, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	spent := x.generator.generated > 0 && time.Since(x.started) >= x.Budget
	failed := func(entry reports.Entry) bool { return entry.Verdict == checker.Fail }
	if spent || (x.FailFast && slices.ContainsFunc(x.entries, failed)) {
		return nil, nil
	}
	name := fmt.Sprintf("schedule-%d", x.Shard+x.generator.generated*x.Shards)
	plan, varied := x.generator.next()
	s, err := x.space.scenario(plan, name, describe(plan, varied), x.Seed)
	if err != nil {
		return nil, err
	}
	x.space.equip(&s.Cluster)
	slot := harness.Slot{Name: name, Dir: filepath.Join(x.Out, name)}
	if err := suite.Vacant(slot.Dir); err != nil {
		return nil, err
	}
	file := filepath.Join(x.Out, schedulesDir, name+".yaml")
	if err := os.WriteFile(file, s.Text, 0o644); err != nil {
		return nil, err
	}
	return &savedSchedule{plan, s, file, slot}, nil
}

// record adds a judged run to the search, and credits its schedule with the new states that it reached.
func (x *explorer) record(ran *savedSchedule, entry reports.Entry, progress harness.Progress) error {
	x.mu.Lock()
	defer x.mu.Unlock()
	entry.Schedule = ran.file
	x.entries = append(x.entries, entry)
	h, err := history.Open(ran.slot.Dir)
	if err != nil {
		return err
	}
	planned := x.space.build(ran.plan).combinations
	x.reached.add(h, planned)
	newStates := x.covered.add(h, planned)
	x.generator.credit(ran.plan, newStates)
	counted := text.Counted(newStates, "new state")
	progress.Note(fmt.Sprintf("%s; %s, %d in all", entry.Headline(), counted, len(x.covered.States)))
	err = h.Close()
	if !x.worthKeeping(entry) {
		x.entries[len(x.entries)-1].Forget()
		err = errors.Join(err, os.RemoveAll(ran.slot.Dir))
	}
	return errors.Join(err, x.saveCoverage(), x.prepareForNext(ran.scenario, h.Run, entry))
}

func (x *explorer) saveCoverage() error {
	if x.Coverage == "" {
		return nil
	}
	return errors.Join(os.MkdirAll(filepath.Dir(x.Coverage), 0o755), x.covered.save(x.Coverage))
}

func describe(plan schedule, varied bool) string {
	if varied {
		return fmt.Sprintf("A variation on a schedule over the %s workload that reached new states.", plan.workload)
	}
	return fmt.Sprintf("A random schedule over the %s workload.", plan.workload)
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
	for _, facility := range append(s.Facilities(), nemesis.Disks, nemesis.Byteman) {
		if facility.Name == skipped.MissingFacility {
			if !slices.Contains(x.space.missingFacilities, facility) {
				x.space.missingFacilities = append(x.space.missingFacilities, facility)
			}
			return nil
		}
	}
	workload := s.Cases[0].Workload.Kind
	if workload == x.space.workloads[0] || skipped.SkippedCode == reason.NoRuntime || skipped.Kafka == "" {
		return errors.New("its schedules cannot run")
	}
	if slices.Contains(x.space.workloads, workload) { // Another worker may have dropped it meanwhile.
		x.generator.dropWorkload(workload, skipped.Skipped)
	}
	return nil
}

// result takes why the search ended before its budget did, or nil.
func (x *explorer) result(cutShort error) reports.Result {
	for i, entry := range x.entries {
		x.pool.SetCleanup(&x.entries[i], filepath.Join(x.Out, entry.Name))
	}
	summary := reports.Exploration{
		States:     len(x.reached.States),
		FaultPairs: len(x.reached.Pairs),
		Moments:    len(x.reached.Moments),
		Schedules:  len(x.entries),
		Seconds:    time.Since(x.started).Round(time.Second).Seconds(),
		Seed:       x.Seed,
		Covers:     []int{x.Shard},
		Shards:     x.Shards,
		Limits:     x.space.limits(),
	}
	if x.Coverage != "" {
		summary.Coverage = &reports.Coverage{
			States: len(x.covered.States), NewStates: len(x.covered.States) - x.statesBefore,
			FaultPairs: len(x.covered.Pairs), Moments: len(x.covered.Moments),
		}
	}
	if cutShort != nil {
		summary.CutShort = cutShort.Error()
	}
	return x.pool.WithLeftovers(reports.Merge(x.entries).Explored(summary))
}
