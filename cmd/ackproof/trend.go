package main

import (
	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/reports"
)

func (c *cli) trendCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "trend DIR",
		Short: "Compare the result.json files below a folder, night by night",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			trend, err := reports.ReadTrend(paths[0])
			if err != nil {
				return err
			}
			if asJSON {
				return trend.WriteJSON(c.stdout)
			}
			trend.Print(c.stdout)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the trend as JSON")
	return cmd
}
