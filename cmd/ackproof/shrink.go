package main

import (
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

func (c *cli) shrinkCommand() *cobra.Command {
	var output outputFlags
	s := search.Shrinking{Testbed: c.testbed}
	var config []string
	cmd := &cobra.Command{
		Use:   "shrink RUN_DIR",
		Short: "Cut a failing run down to the fewest steps that still show its anomaly",
		Long: "shrink writes " + search.ShrunkFile + ", and measures how often that scenario shows the anomaly.\n\n" +
			"Exit codes: 0 the anomaly showed again, 4 it did not.",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if s.Tries < 1 || s.Repeat < 1 || s.Budget <= 0 {
				return badUsage("--tries, --repeat and --budget must be above zero")
			}
			entries, err := reports.Load(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			s.Failed = entries[0]
			if len(entries) > 1 {
				return badUsage("%s holds %d runs; name one, such as %s", args[0], len(entries), s.Failed.Dir)
			}
			if err := s.Check(); err != nil {
				return usageError{err}
			}
			lab, err := labFlagsOf(s.Failed, s.Runtime, config)
			if err != nil {
				return err
			}
			s.Scenario, err = scenario.Load(filepath.Join(s.Failed.Dir, history.ScenarioFile), lab.overrides)
			if err != nil {
				return err
			}
			s.Runtime = lab.where.Runtime
			s.Seed = s.Failed.Seed
			return c.runAndConclude(output, func(out string, shown *progress) (reports.Result, error) {
				s.Out = out
				return s.Run(cmd.Context(), shown)
			})
		},
	}
	output.addTo(cmd)
	flags := cmd.Flags()
	flags.StringVar(&s.Runtime, "runtime", "",
		"how to run the nodes: auto, docker or namespace (default: as in the run)")
	flags.StringArrayVar(&config, "config", nil,
		"the run's configuration `file`s, if they are no longer where they were (repeatable)")
	flags.StringVar(&s.Anomaly, "anomaly", "", "the `kind` that must stay (default: the first that failed the run)")
	flags.IntVar(&s.Tries, "tries", 2,
		"give a candidate up after `N` runs without the anomaly; raise it for an anomaly that seldom shows")
	flags.IntVar(&s.Repeat, "repeat", 5, "measure the rate over `N` runs")
	flags.DurationVar(&s.Budget, "budget", 30*time.Minute, "try new candidates for this `long`")
	complete(cmd, "runtime", append(harness.Runtimes(), "auto"))
	return cmd
}

// labFlagsOf reads the flags that a run was made with back from its replay command.
func labFlagsOf(run reports.Entry, runtime string, config []string) (labFlags, error) {
	var job jobFlags
	cmd := runCommandWith(&job)
	if !slices.Contains(run.Replay, "run") {
		return job.lab, badUsage("%s was saved by a drill; shrink takes what run, matrix or explore saved", run.Dir)
	}
	if runtime != "" {
		run.Replay = append(run.Replay, "--runtime", runtime)
	}
	if err := cmd.ParseFlags(run.Replay); err != nil {
		return job.lab, badUsage("%s has a replay command that this ackproof cannot read: %w",
			run.Dir, flagError(cmd, err))
	}
	if config != nil {
		job.lab.config = config
	}
	err := job.check(cmd)
	return job.lab, err
}
