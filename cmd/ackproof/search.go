package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/search"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

func exploreCommand() *cobra.Command {
	var job jobFlags
	var e search.Exploration
	cmd := &cobra.Command{
		Use:   "explore",
		Short: "Search for failures with random, overlapping faults",
		Long: "Each schedule is saved as a scenario file. A seed fixes the schedules, not Kafka's timing.\n" +
			"The faults stay within what the brokers' settings promise an acks=all client.",
		Example: `  ackproof explore --budget 30m --seed 7 --config server.properties --allow-known
  ackproof explore --acks 1 --fail-fast`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if e.Budget <= 0 || e.Faults < 0 || e.Faults > 100 {
				return badUsage("--budget takes a time above zero, and --faults 1 to 100")
			}
			if err := job.check(cmd); err != nil {
				return err
			}
			e.Runtime, e.Overrides, e.Seed, e.Shard, e.Shards = job.Runtime, job.lab.overrides, job.Seed, job.Shard, job.Shards
			e.AllowKnown = job.AllowKnown
			if err := e.Check(); err != nil {
				return err
			}
			return job.produce(cmd.Context(), func(ctx context.Context, out string, shown *progress) (reports.Result, error) {
				e.Out = out
				return e.Run(ctx, shown)
			})
		},
	}
	job.addSharded(cmd)
	job.lab.addLoadTo(cmd)
	job.addAllowKnown(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&e.Budget, "budget", 30*time.Minute, "start new schedules for this `long`")
	flags.IntVar(&e.Faults, "faults", 0, "give each schedule `N` faults (default 4 to 7)")
	flags.BoolVar(&e.Beyond, "beyond-promise", false, "also try faults that the brokers' settings do not promise to survive")
	flags.BoolVar(&e.FailFast, "fail-fast", false, "stop at the first failure")
	return cmd
}

func shrinkCommand() *cobra.Command {
	var output outputFlags
	var s search.Shrinking
	var config []string
	cmd := &cobra.Command{
		Use:   "shrink RUN_DIR",
		Short: "Cut a failing run down to the fewest steps that still show its anomaly",
		Long: "It writes " + search.ShrunkFile + ", and measures how often that shows the anomaly.\n" +
			"Exit codes: 0 it does, 4 it could not be shown again.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if s.Tries < 1 || s.Repeat < 1 || s.Budget <= 0 {
				return badUsage("--tries, --repeat and --budget must be above zero")
			}
			entries, err := reports.Load(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if s.Failed = entries[0]; len(entries) > 1 {
				return badUsage(fmt.Sprintf("%s holds %d runs; name one, such as %s", args[0], len(entries), s.Failed.Dir))
			}
			if err := s.Check(); err != nil {
				return usageError{err}
			}
			lab, err := replayed(s.Failed, s.Runtime, config)
			if err != nil {
				return err
			}
			if s.Scenario, err = scenario.Load(filepath.Join(s.Failed.Dir, history.ScenarioFile), lab.overrides); err != nil {
				return err
			}
			s.Runtime, s.Seed = lab.where.Runtime, s.Failed.Seed
			return output.produce(cmd.Context(), func(ctx context.Context, out string, shown *progress) (reports.Result, error) {
				s.Out = out
				return s.Run(ctx, shown)
			})
		},
	}
	output.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.Runtime, "runtime", "", "what the nodes are: auto, docker or namespace (default: as in the run)")
	flags.StringArrayVar(&config, "config", nil, "the run's configuration `file`s, if they are no longer where they were (repeatable)")
	flags.StringVar(&s.Anomaly, "anomaly", "", "the `kind` that must stay (default: the first that failed the run)")
	flags.IntVar(&s.Tries, "tries", 2, "give a candidate up after `N` runs without the anomaly; raise it for an anomaly that seldom shows")
	flags.IntVar(&s.Repeat, "repeat", 5, "measure the rate over `N` runs")
	flags.DurationVar(&s.Budget, "budget", 30*time.Minute, "try new candidates for this `long`")
	complete(cmd, "runtime", append(harness.Runtimes(), "auto"))
	return cmd
}

// replayed reads the flags that a run was made with back from its replay command.
func replayed(run reports.Entry, runtime string, config []string) (labFlags, error) {
	var job jobFlags
	cmd := runCommandWith(&job)
	if !slices.Contains(run.Replay, "run") {
		return job.lab, badUsage(run.Dir + " is a drill's; shrink takes what run, matrix or explore saved")
	}
	if runtime != "" {
		run.Replay = append(run.Replay, "--runtime", runtime)
	}
	if err := cmd.ParseFlags(run.Replay); err != nil {
		return job.lab, usageError{fmt.Errorf("%s has a replay command that this ackproof cannot read: %w", run.Dir, err)}
	}
	if config != nil {
		job.lab.config = config
	}
	err := job.check(cmd)
	return job.lab, err
}
