package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports"
)

// jobFlags holds the flags of the commands that run scenarios, and the suite.Job that they fill in.
type jobFlags struct {
	*cli
	suite.Job
	output outputFlags
	lab    labFlags
	shard  string
	// leftOut has a sentence on each of the suite's scenarios that does not apply to this cluster.
	leftOut []string
}

// addCommonTo adds the flags of every command that runs scenarios.
func (f *jobFlags) addCommonTo(cmd *cobra.Command) {
	f.lab.addTo(cmd)
	f.output.addTo(cmd)
	f.Repeat = 1
	f.Parallel = 1
	f.shard = "1/1"
	cmd.Flags().Int64Var(&f.Seed, "seed", 0,
		"fixes ackproof's own random choices, not Kafka's timing (default: random)")
}

func (f *jobFlags) addCommonAndShardTo(cmd *cobra.Command) {
	f.addCommonTo(cmd)
	cmd.Flags().StringVar(&f.shard, "shard", "1/1", "run only part `I/N` of the scenarios; report merges the parts")
}

func (f *jobFlags) addTo(cmd *cobra.Command) {
	f.addCommonAndShardTo(cmd)
	cmd.Flags().IntVar(&f.Repeat, "repeat", 1, "run each scenario `N` times, and report a rate")
	cmd.Flags().BoolVar(&f.Strict, "strict", false, "exit 4 if any scenario is skipped")
	cmd.ValidArgsFunction = cobra.FixedCompletions(scenario.Runnable(), cobra.ShellCompDirectiveDefault)
}

func (f *jobFlags) addAllowKnown(cmd *cobra.Command) {
	const usage = "do not fail on anomalies that a recorded defect of Kafka wholly accounts for"
	cmd.Flags().BoolVar(&f.AllowKnown, "allow-known", false, usage)
}

func (f *jobFlags) addParallel(cmd *cobra.Command) {
	cmd.Flags().IntVar(&f.Parallel, "parallel", 1, "run `N` labs at once")
}

// check validates the flags, picks a seed if there is none, and reads the files that the flags name.
func (f *jobFlags) check(cmd *cobra.Command) error {
	shard, shards, _ := strings.Cut(f.shard, "/")
	f.Shard, _ = strconv.Atoi(shard)
	f.Shards, _ = strconv.Atoi(shards)
	if f.Shard < 1 || f.Shard > f.Shards {
		return badUsage("--shard %q is not I/N with I from 1 to N, as in 2/4", f.shard)
	}
	if f.Repeat < 1 || f.Repeat > 1000 {
		return badUsage("--repeat takes 1 to 1000")
	}
	if f.Parallel < 1 || f.Parallel > 64 {
		return badUsage("--parallel takes 1 to 64")
	}
	if f.Parallel > 1 && f.lab.overrides.Timed {
		return badUsage("other labs would distort the times that --timed measures; remove --parallel")
	}
	if f.Parallel > 1 && f.lab.application.Port != 0 {
		return badUsage("only one lab can listen on --port %d; remove --parallel", f.lab.application.Port)
	}
	if !cmd.Flags().Changed("seed") {
		f.Seed = rand.Int64N(1_000_000)
	}
	f.Runtime = f.lab.where.Runtime
	if err := f.lab.checkDurability(cmd); err != nil {
		return err
	}
	return f.lab.readFiles()
}

func (f *jobFlags) checkShard() error {
	if runs := (len(f.Scenarios) + len(f.After)) * f.Repeat; f.Shard > runs {
		return badUsage("shard %s is empty; use at most %s", f.shard, text.Counted(runs, "shard"))
	}
	return nil
}

func (f *jobFlags) run(ctx context.Context) error {
	if err := f.checkShard(); err != nil {
		return err
	}
	return f.runAndConclude(f.output, func(out string, shown *progress) (reports.Result, error) {
		f.Out = out
		f.Testbed = f.testbed
		for _, note := range f.leftOut {
			shown.Note(note)
		}
		return f.Run(ctx, shown)
	})
}

// load reads every scenario before any runs. If the flags do not fit a scenario that the user named, the job is
// refused. A scenario that is a member of the suite is only skipped, unless the flags fit no member.
func (f *jobFlags) load(names []string) (err error) {
	var members []string
	if f.Suite != "" {
		listMembers := suite.Members
		if f.lab.overrides.Application != nil {
			listMembers = suite.WithApplication
		}
		members, err = listMembers(f.Suite)
		if err != nil {
			return usageError{err}
		}
	} else if len(names) == 0 {
		names = []string{"demo"}
	}
	f.Unfit = map[*scenario.Scenario]string{}
	var firstMistake error
	for i, name := range slices.Concat(members, names) {
		isMember := i < len(members)
		// The first scenario shows whether the version, the flags and the files lead to ZooKeeper or to KRaft.
		zooKeeper := len(f.Scenarios) > 0 && f.Scenarios[0].Cluster.ZooKeeper
		if why := suite.LeftOut(f.Suite, name, zooKeeper); why != "" && isMember {
			f.leftOut = append(f.leftOut, why)
			continue
		}
		s, err := scenario.Load(name, f.lab.overrides)
		if mistake, ok := errors.AsType[*scenario.Error](err); ok && isMember && mistake.File == name {
			s, err = scenario.Load(name, scenario.Overrides{})
			f.Unfit[s] = "the flags or files do not fit it: " + mistake.Error()
			if firstMistake == nil {
				firstMistake = mistake
			}
		}
		if err != nil {
			return err
		}
		if s.LacksApplication() {
			return badUsage("%s acts on your application; give its command after --", name)
		}
		f.Scenarios = append(f.Scenarios, s)
	}
	if len(f.Unfit)+len(f.leftOut) == len(members) {
		return firstMistake
	}
	return nil
}
