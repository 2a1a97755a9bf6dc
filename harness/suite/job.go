package suite

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/known"
	"github.com/ackproof/ackproof/internal/rundir"
	"github.com/ackproof/ackproof/reports"
)

// Job is scenarios to run, and where.
type Job struct {
	Runtime   string
	Scenarios []*scenario.Scenario
	// After is the same scenarios on the other side of a comparison, or nil.
	After []*scenario.Scenario
	// Unfit says why a scenario is to be skipped.
	Unfit map[*scenario.Scenario]string
	Suite string
	// Shard counts from 1. Every shard must be given the same scenarios.
	Shard, Shards int
	Repeat        int
	Strict        bool
	Seed          int64
	Out           string
	// AllowKnown keeps a failure from counting if recorded defects of Kafka wholly account for it.
	AllowKnown bool
}

// unit is one run of one scenario.
type unit struct {
	scenario *scenario.Scenario
	round    int
	side     string // of a comparison
	fresh    bool   // it must not inherit a cluster that an earlier run has warmed up
	slots    []harness.Slot
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// order lists every shard's runs. In a comparison the sides take turns to go first, with the same seed,
// so that neither is favoured by the machine's mood.
func (j Job) order() (all []unit) {
	for round := 0; round < j.Repeat && j.After != nil; round++ {
		sides := []string{"before", "after"}
		if round%2 == 1 {
			slices.Reverse(sides)
		}
		for _, side := range sides {
			for i, s := range map[string][]*scenario.Scenario{"before": j.Scenarios, "after": j.After}[side] {
				all = append(all, unit{scenario: s, round: round, side: side, fresh: i == 0})
			}
		}
	}
	for _, s := range j.Scenarios {
		for round := 0; round < j.Repeat && j.After == nil; round++ {
			all = append(all, unit{scenario: s, round: round})
		}
	}
	return all
}

// plan names every run of every shard, so that shards agree and a merged report can tell what is missing.
func (j Job) plan() (mine []unit) {
	all, dirs, setup := j.order(), []string{reports.EarlierDir}, j.setup()
	var names []string
	for i, u := range all {
		for _, c := range u.scenario.Cases {
			name, plan := c.Name, &history.Plan{Suite: j.Suite, Setup: setup, Shard: j.Shard, Shards: j.Shards, Strict: j.Strict}
			if u.side != "" {
				name, plan.Side, plan.Compared = u.side+"-"+name, u.side, name
			}
			if j.Repeat > 1 {
				name, plan.RepeatOf = fmt.Sprintf("%s-%d", name, u.round+1), name
			}
			// The folder's name is also the topic's, so it is kept to what every file system and Kafka take.
			dir := strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
			if dir = dir[:min(len(dir), 100)]; dir == "" {
				dir = "scenario"
			}
			slot := harness.Slot{Name: claim(&names, name), Dir: filepath.Join(j.Out, claim(&dirs, dir)), Plan: plan}
			if j.AllowKnown {
				slot.Amend = known.Allow
			}
			all[i].slots = append(all[i].slots, slot)
		}
	}
	for i, u := range all {
		for _, slot := range u.slots {
			slot.Plan.Entries = names
		}
		if i%j.Shards == j.Shard-1 {
			mine = append(mine, u)
		}
	}
	return mine
}

// setup leaves out what may differ between the machines that run the shards: paths, the runtime and the seed.
func (j Job) setup() string {
	var facts []string
	for _, s := range slices.Concat(j.Scenarios, j.After) {
		facts = append(facts, s.Kafka.Release(), s.Kafka.Image, s.To, fmt.Sprint(s.Kafka.Home != "", s.Cluster))
		for _, c := range s.Cases {
			workload, _ := json.Marshal(c.Workload) // plain values, some behind pointers
			facts = append(facts, fmt.Sprint(c.Topic), string(workload))
		}
	}
	return host.Key(facts...)
}

func dirsOf(units []unit) (dirs []string) {
	for _, u := range units {
		for _, slot := range u.slots {
			dirs = append(dirs, slot.Dir)
		}
	}
	return dirs
}

// claim adds a number to a name that is taken.
func claim(taken *[]string, name string) string {
	free := name
	for n := 2; slices.Contains(*taken, free); n++ {
		free = fmt.Sprintf("%s-%d", name, n)
	}
	*taken = append(*taken, free)
	return free
}

// ErrUsage marks a job that was refused before anything was touched.
var ErrUsage = errors.New("nothing was run")

// Run runs this shard, and judges each run from its directory alone. When ctx ends it heals, saves and judges
// what there is. It leaves the reports to the caller.
func (j Job) Run(ctx context.Context, progress harness.Progress) (reports.Result, error) {
	units := j.plan()
	if err := MakeRoom(j.Out, nil, dirsOf(units), progress); err != nil {
		return reports.Result{}, err
	}
	cleanups := map[string]history.Cleanup{}
	runner := harness.Runner{Runtime: j.Runtime, Progress: progress, Cleaned: func(dir string, cleanup history.Cleanup) { cleanups[dir] = cleanup }}
	defer runner.Close()
	var entries []reports.Entry
	for i, u := range units {
		if ctx.Err() != nil {
			break
		}
		if len(units) > 1 {
			progress.Note(fmt.Sprintf("== %s (%d of %d)", u.scenario.Name, i+1, len(units)))
		}
		if u.fresh {
			runner.Close()
		}
		judged, err := j.runUnit(ctx, &runner, u)
		entries = append(entries, judged...)
		for _, entry := range judged {
			if len(units) > 1 {
				progress.Note(entry.Headline())
			}
		}
		if err != nil && entries == nil {
			return reports.Result{}, err
		} else if err != nil { // what has been found stands, and the rest is missing
			progress.Note("the job cannot go on: " + err.Error())
			break
		}
	}
	runner.Close()
	for i, entry := range entries {
		entries[i].SetCleanup(cleanups[entry.Dir])
	}
	var planned []string
	for _, u := range units {
		for _, slot := range u.slots {
			planned = append(planned, slot.Name)
		}
	}
	return reports.MergeShard(entries, planned), nil
}

// runUnit returns an entry for each run that could be judged, even with an error.
func (j Job) runUnit(ctx context.Context, runner *harness.Runner, u unit) ([]reports.Entry, error) {
	runner.Seed = j.Seed + int64(u.round)
	var unsaved error
	if why := j.Unfit[u.scenario]; why != "" {
		unsaved = runner.Skip(u.scenario, u.slots, why)
	} else {
		unsaved = runner.Run(ctx, u.scenario, u.slots)
	}
	runner.Progress.Doing("checking the history", nil)
	return judgeSlots(context.WithoutCancel(ctx), u.slots, unsaved)
}

// judgeSlots goes on past a directory that does not open, since another case's may hold a loss.
func judgeSlots(ctx context.Context, slots []harness.Slot, unsaved error) ([]reports.Entry, error) {
	var entries []reports.Entry
	failure := unsaved
	for _, slot := range slots {
		h, err := rundir.Open(slot.Dir, unsaved)
		if err != nil {
			failure = cmp.Or(failure, err)
			continue
		}
		entry, err := reports.Judge(ctx, h)
		if err == nil {
			entries = append(entries, entry)
		}
		failure = cmp.Or(failure, err, h.Close())
	}
	return entries, failure
}
