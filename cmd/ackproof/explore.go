package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/search"
	"github.com/ackproof/ackproof/reports"
)

func (c *cli) exploreCommand() *cobra.Command {
	job := jobFlags{cli: c}
	e := search.Exploration{Testbed: c.testbed}
	cmd := &cobra.Command{
		Use:   "explore [-- COMMAND...]",
		Short: "Search for failures with random, overlapping faults",
		Long: "Each schedule is saved as a scenario file. A seed fixes the schedules, not Kafka's timing.\n" +
			"The faults stay within what the brokers' settings promise an acks=all client.",
		Example: `  ackproof explore --budget 30m --seed 7 --config server.properties --allow-known
  ackproof explore --acks 1 --fail-fast`,
		Args: beforeDash(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, command := splitAtDash(cmd, args)
			if err := job.lab.useApplication(cmd, command); err != nil {
				return err
			}
			if e.Budget <= 0 {
				return badUsage("--budget must be a time above zero, as in 30m")
			}
			if e.Faults < 0 || e.Faults > 100 {
				return badUsage("--faults takes 1 to 100")
			}
			if err := job.check(cmd); err != nil {
				return err
			}
			e.Runtime = job.Runtime
			e.Overrides = job.lab.overrides
			e.Seed = job.Seed
			e.Parallel = job.Parallel
			e.Shard, e.Shards = job.Shard, job.Shards
			e.AllowKnown = job.AllowKnown
			if err := e.Check(); err != nil {
				return err
			}
			return c.runAndConclude(job.output, func(out string, shown *progress) (reports.Result, error) {
				e.Out = out
				return e.Run(cmd.Context(), shown)
			})
		},
	}
	job.addCommonAndShardTo(cmd)
	job.lab.addDurabilityTo(cmd)
	job.lab.addApplicationTo(cmd)
	job.addAllowKnown(cmd)
	job.addParallel(cmd)
	flags := cmd.Flags()
	flags.DurationVar(&e.Budget, "budget", 30*time.Minute, "start new schedules for this `long`")
	flags.IntVar(&e.Faults, "faults", 0, "give each schedule `N` faults (default 4 to 7)")
	flags.BoolVar(&e.Beyond, "beyond-promise", false,
		"also try faults that the brokers' settings do not promise to survive")
	flags.StringVar(&e.Coverage, "coverage", "",
		"steer away from what earlier searches saved in this `file`, and add to it")
	flags.BoolVar(&e.FailFast, "fail-fast", false, "stop at the first failure")
	return cmd
}
