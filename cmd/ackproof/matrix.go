package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/suite"
)

func (c *cli) matrixCommand() *cobra.Command {
	job := jobFlags{cli: c}
	var acks []string
	var minISRs []int
	cmd := &cobra.Command{
		Use:   "matrix [SCENARIO|FILE]...",
		Short: "Measure loss, duplicates, outage and latency for each acks and min ISR, under each scenario's faults",
		Long: `Each pair of acks and min ISR gets a topic of its own. All pairs share the scenario's
cluster and faults. A loss that the settings or the faults account for is only measured.
Any other loss with acks=all exits with 1.

The default scenarios are ` + strings.Join(suite.MatrixFaults(), ", ") + ".",
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			for i := range acks {
				acks[i], err = checkAcks(acks[i])
				if err != nil {
					return err
				}
			}
			if err := job.check(cmd); err != nil {
				return err
			}
			if len(names) == 0 {
				names = suite.MatrixFaults()
			}
			if err := job.load(names); err != nil {
				return err
			}
			for i, s := range job.Scenarios {
				job.Scenarios[i], err = s.Matrix(acks, minISRs)
				if err != nil {
					return err
				}
			}
			return job.run(cmd.Context())
		},
	}
	job.addTo(cmd)
	cmd.Flags().StringSliceVar(&acks, "acks", []string{"0", "1", "all"}, "the values of acks")
	cmd.Flags().IntSliceVar(&minISRs, "min-isr", []int{1, 2}, "the values of min.insync.replicas")
	return cmd
}
