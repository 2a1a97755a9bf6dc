package main

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/search"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports"
)

func (c *cli) shrinkCommand() *cobra.Command {
	var output outputFlags
	s := search.Shrinking{Testbed: c.testbed}
	var config []string
	cmd := &cobra.Command{
		Use:   "shrink RUN_DIR [-- COMMAND...]",
		Short: "Cut a failing run down to the fewest steps that still show its anomaly",
		Long: "shrink writes " + search.ShrunkFile + ", and measures how often that scenario shows the anomaly.\n\n" +
			"Exit codes: 0 the anomaly showed again, 4 it did not.",
		Args: beforeDash(cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			if s.Tries < 1 || s.Repeat < 1 || s.Budget <= 0 {
				return badUsage("--tries, --repeat and --budget must be above zero")
			}
			args, command := splitAtDash(cmd, args)
			entries, err := reports.Load(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			s.Failed = entries[0]
			if len(entries) > 1 {
				return badUsage("%s holds %d runs; name one, such as %s", args[0], len(entries), s.Failed.Dir)
			}
			if err := s.Check(); err != nil { // A run with nothing to shrink may have no scenario to load.
				return usageError{err}
			}
			lab, err := labFlagsOf(s.Failed, s.Runtime, config, command)
			if err != nil {
				return err
			}
			s.Scenario, err = scenario.Load(filepath.Join(s.Failed.Dir, history.ScenarioFile), lab.overrides)
			if err != nil {
				return err
			}
			if err := s.Check(); err != nil {
				return usageError{err}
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
// The runtime, the files and the application's command take the place of the run's own, unless they are empty.
func labFlagsOf(run reports.Entry, runtime string, config, command []string) (labFlags, error) {
	var job jobFlags
	cmd := runCommandWith(&job)
	if len(run.Replay) < 2 || run.Replay[1] != "run" {
		return job.lab, badUsage("%s cannot be run again as it was; shrink takes what run, matrix or explore saved",
			run.Dir)
	}
	if err := cmd.ParseFlags(run.Replay); err != nil {
		return job.lab, badUsage("%s has a replay command that this ackproof cannot read: %w",
			run.Dir, flagError(cmd, err))
	}
	job.lab.where.Runtime = cmp.Or(runtime, job.lab.where.Runtime)
	if config != nil {
		job.lab.config = config
	}
	if command == nil {
		_, command = splitAtDash(cmd, cmd.Flags().Args())
	}
	if slices.ContainsFunc(command, func(arg string) bool { return strings.HasSuffix(arg, text.Mask) }) {
		return job.lab, badUsage("%s does not keep those of the application's arguments that may be secrets; "+
			"fill them in: ackproof shrink %s -- %s", run.Dir, text.Shell(run.Dir), text.Shell(command...))
	}
	if err := job.lab.useApplication(cmd, command); err != nil {
		return job.lab, err
	}
	err := job.check(cmd)
	return job.lab, err
}
