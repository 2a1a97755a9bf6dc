package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/reports"
)

// jobFlags are what the commands that run scenarios share.
type jobFlags struct {
	suite.Job
	outputFlags
	lab   labFlags
	shard string
	// leftOut says which members do not belong to the suite on this cluster, and why.
	leftOut []string
}

func (f *jobFlags) addSeeded(cmd *cobra.Command) {
	f.lab.addTo(cmd)
	f.outputFlags.addTo(cmd)
	f.Repeat, f.shard = 1, "1/1"
	cmd.Flags().Int64Var(&f.Seed, "seed", 0, "fixes ackproof's own random choices, not Kafka's timing (default: random)")
}

func (f *jobFlags) addSharded(cmd *cobra.Command) {
	f.addSeeded(cmd)
	cmd.Flags().StringVar(&f.shard, "shard", "1/1", "run only part `I/N` of the scenarios; report merges the parts")
}

func (f *jobFlags) addTo(cmd *cobra.Command) {
	f.addSharded(cmd)
	cmd.Flags().IntVar(&f.Repeat, "repeat", 1, "run each scenario `N` times, and report a rate")
	cmd.Flags().BoolVar(&f.Strict, "strict", false, "exit 4 if any scenario is skipped")
	cmd.ValidArgsFunction = cobra.FixedCompletions(scenario.Builtins(), cobra.ShellCompDirectiveDefault)
}

func (f *jobFlags) addAllowKnown(cmd *cobra.Command) {
	const usage = "do not fail on anomalies that a recorded defect of Kafka wholly accounts for"
	cmd.Flags().BoolVar(&f.AllowKnown, "allow-known", false, usage)
}

func (f *jobFlags) check(cmd *cobra.Command) error {
	shard, shards, _ := strings.Cut(f.shard, "/")
	f.Shard, _ = strconv.Atoi(shard)
	if f.Shards, _ = strconv.Atoi(shards); f.Shard < 1 || f.Shard > f.Shards {
		return badUsage(fmt.Sprintf("--shard %q is not I/N with I from 1 to N, as in 2/4", f.shard))
	}
	if f.Repeat < 1 || f.Repeat > 1000 {
		return badUsage("--repeat takes 1 to 1000")
	}
	if !cmd.Flags().Changed("seed") {
		f.Seed = rand.Int64N(1_000_000)
	}
	f.Runtime = f.lab.where.Runtime
	if err := f.lab.checkLoad(cmd); err != nil {
		return err
	}
	return f.lab.settle()
}

func (f *jobFlags) checkShard() error {
	if runs := len(f.Scenarios) * f.Repeat; f.Shard > runs {
		return badUsage(fmt.Sprintf("shard %s is empty; use at most %d shards", f.shard, runs))
	}
	return nil
}

func (f *jobFlags) run(ctx context.Context) error {
	if err := f.checkShard(); err != nil {
		return err
	}
	return f.produce(ctx, func(ctx context.Context, out string, shown *progress) (reports.Result, error) {
		f.Out = out
		for _, note := range f.leftOut {
			shown.Note(note)
		}
		return f.Run(ctx, shown)
	})
}

func runCommand() *cobra.Command { return runCommandWith(&jobFlags{}) }

func runCommandWith(job *jobFlags) *cobra.Command {
	overrides := &job.lab.overrides
	var planOnly bool
	cmd := &cobra.Command{
		Use:   "run [SCENARIO|FILE]...",
		Short: "Run built-in scenarios or YAML files on real Kafka; with none, the demo",
		Example: `  ackproof run
  ackproof run leader-isolate --acks 1
  ackproof run rolling-upgrade --kafka 3.9.2 --to 4.4.0 --config server.properties
  ackproof run leader-kill --config server.properties --plan
  ackproof run --suite nightly --shard 1/2 --out results`,
		RunE: func(cmd *cobra.Command, names []string) error {
			if err := job.check(cmd); err != nil {
				return err
			}
			if err := job.load(names); err != nil {
				return err
			}
			if (overrides.To != "" || job.lab.nextConfig != nil) && !slices.ContainsFunc(job.Scenarios, func(s *scenario.Scenario) bool { return s.To != "" }) {
				return badUsage("--to and --to-config need a scenario that upgrades, such as rolling-upgrade; to run both sides apart, use compare")
			}
			if next := overrides.NextConfig; len(next.Clients)+len(next.Topics) > 0 {
				return badUsage("an upgrade changes only the servers' settings; give clients' and topics' files as --config, not --to-config")
			}
			if planOnly {
				return job.printPlan(cmd.OutOrStdout())
			}
			return job.run(cmd.Context())
		},
	}
	job.addTo(cmd)
	job.lab.addLoadTo(cmd)
	job.addAllowKnown(cmd)
	cmd.Flags().StringVar(&job.Suite, "suite", "", "run a `suite`: "+strings.Join(suite.Names(), ", "))
	cmd.Flags().StringVar(&overrides.To, "to", "", "the `version` that a scenario's upgrade goes to")
	cmd.Flags().StringArrayVar(&job.lab.nextConfig, "to-config", nil, "the server `file` that replaces --config on upgraded nodes (repeatable)")
	cmd.Flags().BoolVar(&overrides.Timed, "timed", false, "keep Kafka's own timers and JVM flags, so that recovery times and throughput are realistic")
	cmd.Flags().BoolVar(&planOnly, "plan", false, "check the input and print what would be run, without starting anything")
	complete(cmd, "suite", suite.Names())
	return cmd
}

// load reads every scenario before any runs. Flags that do not fit one refuse the job, unless a suite brought it in.
func (f *jobFlags) load(names []string) (err error) {
	var members []string
	if f.Suite != "" {
		if members, err = suite.Members(f.Suite); err != nil {
			return usageError{err}
		}
	} else if len(names) == 0 {
		names = []string{"demo"}
	}
	f.Unfit = map[*scenario.Scenario]string{}
	var misfit error
	for i, name := range append(members, names...) {
		// A suite's first member shows which mode the version, the flags and the files lead to.
		zooKeeper := len(f.Scenarios) > 0 && f.Scenarios[0].Cluster.ZooKeeper
		if why := suite.LeftOut(f.Suite, name, zooKeeper); why != "" && i < len(members) {
			f.leftOut = append(f.leftOut, why)
			continue
		}
		s, err := scenario.Load(name, f.lab.overrides)
		if mistake, ok := errors.AsType[*scenario.Error](err); ok && i < len(members) && mistake.File == name {
			s, err = scenario.Load(name, scenario.Overrides{})
			f.Unfit[s], misfit = "the flags or files do not fit it: "+mistake.Error(), cmp.Or(misfit, error(mistake))
		}
		if err != nil {
			return err
		}
		f.Scenarios = append(f.Scenarios, s)
	}
	if len(f.Unfit)+len(f.leftOut) == len(members) {
		return misfit
	}
	return nil
}
