package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/drill"
)

// cleanAll removes what dead runs left in labs, and on the clusters of a site drill.
func cleanAll(ctx context.Context, say func(string)) error {
	return errors.Join(harness.Clean(ctx, say), drill.CleanSites(ctx, say))
}

func (c *cli) cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "clean",
		Short: "Remove whatever dead runs left; live runs are left alone",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := c.clean(cmd.Context(), func(line string) { fmt.Fprintln(c.stdout, printable(line)) })
			if err == nil {
				fmt.Fprintln(c.stdout, "nothing is left of any dead run, on the runtimes that were looked at")
			}
			return err
		},
	}
}
