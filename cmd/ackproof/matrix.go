package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/suite"
)

func matrixCommand() *cobra.Command {
	var job jobFlags
	var acks []string
	var minISRs []int
	cmd := &cobra.Command{
		Use:   "matrix [SCENARIO|FILE]...",
		Short: "Measure loss, duplicates, outage and latency for each acks and min ISR, under each scenario's faults",
		Long: "Each scenario lends its cluster and its steps, which all cells share, each on a topic of its own.\n" +
			"A loss that the settings or the faults account for is only measured. Any other with acks=all exits 1.\n" +
			"The default scenarios are " + strings.Join(suite.MatrixFaults(), ", ") + ".",
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			for i := range acks {
				if acks[i], err = checkAcks(acks[i]); err != nil {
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
				if job.Scenarios[i], err = s.Matrix(acks, minISRs); err != nil {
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
