package main

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
)

const maxSoak = 24 * time.Hour

func (c *cli) runCommand() *cobra.Command { return runCommandWith(&jobFlags{cli: c}) }

// runCommandWith returns the run command, which parses its flags into job.
func runCommandWith(job *jobFlags) *cobra.Command {
	overrides := &job.lab.overrides
	var planOnly bool
	cmd := &cobra.Command{
		Use:   "run [SCENARIO|FILE]... [-- COMMAND...]",
		Short: "Run built-in scenarios or YAML files on real Kafka; with none, the demo",
		Long:  applicationHelp,
		Example: `  ackproof run
  ackproof run leader-isolate -- python orders.py --bootstrap {bootstrap} --topic {topic}
  ackproof run leader-isolate --acks 1
  ackproof run rolling-upgrade --kafka 3.9.2 --to 4.4.0 --config server.properties
  ackproof run leader-kill --config server.properties --plan
  ackproof run --suite nightly --shard 1/2 --out results
  ackproof run --soak 1h`,
		RunE: func(cmd *cobra.Command, args []string) error {
			names, err := job.lab.takeApplication(cmd, args)
			if err != nil {
				return err
			}
			if err := job.check(cmd); err != nil {
				return err
			}
			if cmd.Flags().Changed("soak") && (overrides.Soak <= 0 || overrides.Soak > maxSoak) {
				return badUsage("--soak takes a time above zero and up to 24h, as in 1h")
			}
			if overrides.Soak > 0 && len(names) == 0 && job.Suite == "" {
				names = []string{scenario.DefaultSoak}
			}
			if err := job.load(names); err != nil {
				return err
			}
			if err := job.checkUpgrade(); err != nil {
				return err
			}
			if planOnly {
				return job.printPlan(job.stdout)
			}
			return job.run(cmd.Context())
		},
	}
	job.addTo(cmd)
	job.lab.addDurabilityTo(cmd)
	job.lab.addApplicationTo(cmd)
	job.addAllowKnown(cmd)
	job.addParallel(cmd)
	cmd.Flags().StringVar(&job.Suite, "suite", "", "run a `suite`: "+strings.Join(suite.Names(), ", "))
	cmd.Flags().StringVar(&overrides.To, "to", "", "the `version` that a scenario's upgrade goes to")
	cmd.Flags().StringArrayVar(&job.lab.nextConfig, "to-config", nil,
		"the server `file` that replaces --config on upgraded nodes (repeatable)")
	cmd.Flags().BoolVar(&overrides.Timed, "timed", false,
		"keep Kafka's own timers and JVM flags, so that recovery times and throughput are realistic")
	cmd.Flags().DurationVar(&overrides.Soak, "soak", 0,
		"repeat the steps on one cluster for this `long`; with no scenario, those of "+scenario.DefaultSoak)
	cmd.Flags().BoolVar(&planOnly, "plan", false,
		"check the input and print what would be run, without starting anything")
	complete(cmd, "suite", suite.Names())
	return cmd
}

func (f *jobFlags) checkUpgrade() error {
	hasUpgradeFlags := f.lab.overrides.To != "" || f.lab.nextConfig != nil
	upgrades := func(s *scenario.Scenario) bool { return s.To != "" }
	if hasUpgradeFlags && !slices.ContainsFunc(f.Scenarios, upgrades) {
		return badUsage("--to and --to-config need a scenario that upgrades, such as rolling-upgrade; " +
			"to run both sides apart, use compare")
	}
	if next := f.lab.overrides.NextConfig; len(next.Clients)+len(next.Topics) > 0 {
		return badUsage("an upgrade changes only the servers' settings; " +
			"give clients' and topics' files as --config, not --to-config")
	}
	return nil
}
