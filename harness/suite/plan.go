package suite

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/judge/decision"
	"github.com/ackproof/ackproof/reports"
)

// plannedRun is one run of one scenario, with a slot for each of its cases.
type plannedRun struct {
	scenario *scenario.Scenario
	slots    []harness.Slot
	// repeat counts from 0.
	repeat int
	// side is "before" or "after" in a comparison, and otherwise empty.
	side string
	// needsNewCluster keeps one side of a comparison from gaining by a cluster that the other has warmed up.
	// A soak has it too, because a failure on a reused cluster is run again, and a soak is too long for that.
	needsNewCluster bool
}

// Planned lists the scenario of each of this shard's runs, in order.
func (j Job) Planned() []*scenario.Scenario {
	var planned []*scenario.Scenario
	for _, run := range j.plan() {
		planned = append(planned, run.scenario)
	}
	return planned
}

// plan returns this shard's runs. It first names the runs of every shard, so that the shards agree on the names
// and a merged report can tell what is missing.
func (j Job) plan() []plannedRun {
	all := j.repeatedRuns()
	if j.After != nil {
		all = j.comparedRuns()
	}
	j.assignSlots(all)
	var ofThisShard []plannedRun
	for i, run := range all {
		if i%j.Shards != j.Shard-1 {
			continue
		}
		if run.side != "" && len(ofThisShard) > 0 {
			previous := ofThisShard[len(ofThisShard)-1]
			run.needsNewCluster = previous.side != run.side || previous.repeat != run.repeat
		}
		ofThisShard = append(ofThisShard, run)
	}
	return ofThisShard
}

func (j Job) repeatedRuns() []plannedRun {
	var runs []plannedRun
	for _, s := range j.Scenarios {
		for repeat := range j.Repeat {
			runs = append(runs, plannedRun{scenario: s, repeat: repeat, needsNewCluster: s.Overrides.Soak > 0})
		}
	}
	return runs
}

// comparedRuns lets the two sides take turns to go first, so that a change in the machine's load favours neither.
func (j Job) comparedRuns() []plannedRun {
	var runs []plannedRun
	scenarios := map[string][]*scenario.Scenario{decision.Before: j.Scenarios, decision.After: j.After}
	sides := []string{decision.Before, decision.After}
	for repeat := range j.Repeat {
		for _, side := range sides {
			for _, s := range scenarios[side] {
				runs = append(runs, plannedRun{scenario: s, repeat: repeat, side: side})
			}
		}
		slices.Reverse(sides)
	}
	return runs
}

// assignSlots gives each case of each run a name and a directory of its own.
func (j Job) assignSlots(runs []plannedRun) {
	setup := j.setupKey()
	var names nameList
	dirs := nameList{reports.EarlierDir}
	for i, run := range runs {
		for _, c := range run.scenario.Cases {
			plan := &history.Plan{Suite: j.Suite, Setup: setup, Shard: j.Shard, Shards: j.Shards, Strict: j.Strict}
			name := c.Name
			if run.side != "" {
				plan.Side = run.side
				plan.Compared = name
				name = run.side + "-" + name
			}
			if j.Repeat > 1 {
				plan.RepeatOf = name
				name = fmt.Sprintf("%s-%d", name, run.repeat+1)
			}
			dir := filepath.Join(j.Out, dirs.addUnique(dirName(name)))
			runs[i].slots = append(runs[i].slots, harness.Slot{Name: names.addUnique(name), Dir: dir, Plan: plan})
		}
	}
	for _, run := range runs {
		for _, slot := range run.slots {
			slot.Plan.Entries = names
		}
	}
}

// setupKey is the same for all shards of one job. It leaves out what may differ between the machines that run them:
// paths, the runtime and the seed.
func (j Job) setupKey() string {
	var facts []string
	for _, s := range slices.Concat(j.Scenarios, j.After) {
		facts = append(facts, s.Kafka.Release(), s.Kafka.Image, s.To, fmt.Sprint(s.Kafka.Home != "", s.Cluster))
		for _, c := range s.Cases {
			// fmt would print the addresses of the workload's optional values. Plain values always marshal.
			workload, _ := json.Marshal(c.Workload)
			facts = append(facts, fmt.Sprint(c.Topic), string(workload))
		}
	}
	return host.Key(facts...)
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// dirName keeps to what every file system and Kafka accept, because a run's topic is named after its directory.
func dirName(name string) string {
	const maxLength = 100
	dir := strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(name), "-"), "-")
	return cmp.Or(dir[:min(len(dir), maxLength)], "scenario")
}

type nameList []string

// addUnique adds the name, with a number after it if it is taken, and returns what it added.
func (l *nameList) addUnique(name string) string {
	unique := name
	for n := 2; slices.Contains(*l, unique); n++ {
		unique = fmt.Sprintf("%s-%d", name, n)
	}
	*l = append(*l, unique)
	return unique
}

func namesAndDirs(runs []plannedRun) (names, dirs []string) {
	for _, run := range runs {
		for _, slot := range run.slots {
			names = append(names, slot.Name)
			dirs = append(dirs, slot.Dir)
		}
	}
	return names, dirs
}
