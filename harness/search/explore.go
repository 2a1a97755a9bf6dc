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
	"github.com/ackproof/ackproof/workloads"
)

const (
	schedulesDir = "schedules"
	// mostKept bounds the disk that a search takes on a config that fails all the time.
	mostKept = 20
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

type explorer struct {
	Exploration
	*dealer
	runner  harness.Runner
	reached states
	entries []reports.Entry
	kept    map[string]int // run directories, by what they show
}

// Check refuses flags and files that no schedule can run with. It touches nothing.
func (e Exploration) Check() error {
	_, err := survey(e.Overrides, e.Beyond)
	return err
}

// Run searches until the budget is spent or ctx ends. It leaves the reports to the caller.
func (e Exploration) Run(ctx context.Context, progress harness.Progress) (reports.Result, error) {
	g, err := survey(e.Overrides, e.Beyond)
	if err != nil {
		return reports.Result{}, err
	}
	if err := suite.MakeRoom(e.Out, []string{schedulesDir}, nil, progress); err != nil {
		return reports.Result{}, err
	}
	if err := os.Mkdir(filepath.Join(e.Out, schedulesDir), 0o755); err != nil {
		return reports.Result{}, err
	}
	cleanups := map[string]history.Cleanup{}
	x := &explorer{Exploration: e, dealer: newDealer(g, e.Seed, e.Shard, e.Faults), reached: states{}, kept: map[string]int{}}
	x.runner = harness.Runner{Runtime: e.Runtime, Seed: e.Seed, Progress: progress, Cleaned: func(dir string, cleanup history.Cleanup) {
		cleanups[filepath.Base(dir)] = cleanup
	}}
	x.runner.AllowKnown = e.AllowKnown
	x.runner.Testbed = e.Testbed
	defer x.runner.Close()
	progress.Note(fmt.Sprintf("exploring for %s with seed %d, which fixes the schedules and not Kafka's timing", e.Budget, e.Seed))
	started := time.Now()
	for number, more := e.Shard, true; more && err == nil && ctx.Err() == nil && (number == e.Shard || time.Since(started) < e.Budget); number += e.Shards {
		more, err = x.try(ctx, fmt.Sprintf("schedule-%d", number), time.Since(started))
	}
	x.runner.Close()
	for i, entry := range x.entries {
		x.entries[i].SetCleanup(cleanups[entry.Name])
	}
	cutShort := ""
	if err = cmp.Or(err, context.Cause(ctx)); err != nil {
		cutShort = err.Error()
	}
	return reports.Merge(x.entries).Explored(reports.Exploration{
		States: len(x.reached), Schedules: len(x.entries), Seconds: time.Since(started).Round(time.Second).Seconds(), Seed: e.Seed,
		Covers: []int{e.Shard}, Shards: e.Shards, Limits: g.limits(), CutShort: cutShort,
	}), nil
}

// try runs the next schedule, and says whether to go on.
func (x *explorer) try(ctx context.Context, name string, elapsed time.Duration) (more bool, err error) {
	plan, varied := x.next()
	description := fmt.Sprintf("A random schedule over the %s workload.", plan.load)
	if varied {
		description = fmt.Sprintf("A variation on a schedule over the %s workload that reached new states.", plan.load)
	}
	s, err := x.scenario(plan, name, description, x.Seed)
	if err != nil {
		return false, err
	}
	file, dir := filepath.Join(x.Out, schedulesDir, name+".yaml"), filepath.Join(x.Out, name)
	if err := cmp.Or(suite.Vacant(dir), os.WriteFile(file, s.Text, 0o644)); err != nil {
		return false, err
	}
	x.runner.Progress.Note(fmt.Sprintf("== %s: %s (%s of %s)", name, plan.load, elapsed.Round(time.Second), x.Budget))
	slot := harness.Slot{Name: name, Dir: dir}
	unsaved := x.runner.Run(ctx, s, []harness.Slot{slot})
	h, err := rundir.Open(dir, unsaved)
	if err != nil {
		return false, err
	}
	entry, err := reports.Judge(context.WithoutCancel(ctx), h)
	fresh := x.reached.add(h)
	if err = errors.Join(err, h.Close()); err != nil {
		return false, err
	}
	x.credit(plan, fresh)
	x.runner.Progress.Note(fmt.Sprintf("%s; %s, %d in all", entry.Headline(), text.Counted(fresh, "new state"), len(x.reached)))
	if entry.Schedule = file; !x.worthKeeping(entry) {
		entry.Forget()
		err = os.RemoveAll(dir)
	}
	x.entries = append(x.entries, entry)
	if unsaved != nil {
		return false, unsaved
	}
	if len(entry.Anomalies) > 0 {
		// What an anomaly left behind, such as an open transaction, must not be blamed on the next schedule.
		x.runner.Close()
	}
	if entry.Verdict == checker.Skipped {
		return true, cmp.Or(err, x.doWithout(s, h.Run))
	}
	const hopeless = 3
	if len(x.entries) >= hopeless && !slices.ContainsFunc(x.entries, func(e reports.Entry) bool { return len(e.Faults) > 0 }) {
		err = errors.Join(err, errors.New("no schedule got as far as its first fault"))
	}
	return !x.FailFast || entry.Verdict != checker.Fail, err
}

// worthKeeping is true of the first few runs that show each thing, and of no pass without an anomaly.
func (x *explorer) worthKeeping(entry reports.Entry) bool {
	shows := fmt.Sprint(entry.Verdict, entry.Known)
	for _, kind := range checker.Kinds() {
		if entry.Anomalies[kind] > 0 {
			shows += " " + kind
		}
	}
	x.kept[shows]++
	clean := entry.Verdict == checker.Pass && !entry.KnownAllowed
	return !clean && x.kept[shows] <= mostKept
}

// doWithout leaves out from now on the faults or the workload that a schedule was skipped for, if it can.
func (x *explorer) doWithout(s *scenario.Scenario, skipped *history.Run) error {
	load := s.Cases[0].Workload.Kind
	for _, facility := range s.Facilities() {
		if facility.Name == skipped.MissingFacility {
			x.lacking = append(x.lacking, facility)
			return nil
		}
	}
	if load == workloads.Append || skipped.SkippedCode == reason.NoRuntime || skipped.Kafka == "" {
		return errors.New("its schedules cannot run")
	}
	x.loads, x.loadDeck, x.parents = slices.DeleteFunc(x.loads, func(other string) bool { return other == load }), nil, nil
	x.dropped = append(x.dropped, "The "+load+" workload was left out: "+skipped.Skipped+".")
	return nil
}
