package main

import (
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/reports/compare"
)

func (c *cli) compareCommand() *cobra.Command {
	job := jobFlags{cli: c}
	var otherKafka dist.Source
	var otherConfig []string
	cmd := &cobra.Command{
		Use:   "compare [SCENARIO|FILE]... [-- COMMAND...]",
		Short: "Run two versions, images or configs under the same schedules, and decide GO or NO-GO",
		Long: `The second side is the first side with the changes that the --to flags ask for.
Both sides keep Kafka's own timers and JVM flags. If the files differ in something that
a lab cannot try, such as a certificate or a path, the decision is inconclusive.

Exit codes: 0 GO, 1 NO-GO, 4 INCONCLUSIVE.`,
		Example: `  ackproof compare --kafka 3.9.2 --to 4.4.0 --config server.properties
  ackproof compare --config old.properties --to-config new.properties`,
		RunE: func(cmd *cobra.Command, args []string) error {
			names, err := job.lab.takeApplication(cmd, args)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("repeat") {
				job.Repeat = compare.MinRuns
			}
			job.lab.overrides.Timed = true
			if err := job.check(cmd); err != nil {
				return err
			}
			if otherKafka == (dist.Source{}) && otherConfig == nil {
				return badUsage("say what the other side is, with --to, --to-image, --to-kafka-home or --to-config")
			}
			if len(names) == 0 {
				names = suite.Compared()
			}
			other := jobFlags{lab: job.lab}
			if otherKafka != (dist.Source{}) {
				other.lab.where.Kafka = otherKafka
			}
			if otherConfig != nil {
				other.lab.config = otherConfig
			}
			if err := other.lab.readFiles(); err != nil {
				return err
			}
			if err := job.load(names); err != nil {
				return err
			}
			if err := other.load(names); err != nil {
				return err
			}
			job.After = other.Scenarios
			before := job.lab.overrides.Config.Config
			after := other.lab.overrides.Config.Config
			bothSides := slices.Concat(job.Scenarios, job.After)
			markMaskedDifferences(bothSides, before, after)
			markUnevenChanges(bothSides, before, after)
			return job.run(cmd.Context())
		},
	}
	job.addTo(cmd)
	job.lab.addApplicationTo(cmd)
	flags := cmd.Flags()
	flags.Lookup("repeat").DefValue = strconv.Itoa(compare.MinRuns)
	flags.StringVar(&otherKafka.Version, "to", "", "the other side's `version` of Kafka")
	flags.StringVar(&otherKafka.Image, "to-image", "", "the other side's `image`")
	flags.StringVar(&otherKafka.Home, "to-kafka-home", "", "the `folder` of the other side's release")
	flags.StringArrayVar(&otherConfig, "to-config", nil,
		"the other side's `file`s, in place of every --config (repeatable)")
	return cmd
}
