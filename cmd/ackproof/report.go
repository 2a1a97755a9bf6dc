package main

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/internal/outdir"
	"github.com/ackproof/ackproof/reports"
)

func (c *cli) reportCommand() *cobra.Command {
	var out string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "report DIR...",
		Short:   "Write the reports again from saved runs, merging several; needs no cluster or Java",
		Example: "  ackproof report shard-1 shard-2 --out merged",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			if out == "" && len(paths) == 1 {
				out = paths[0]
			}
			return c.report(cmd.Context(), paths, out, asJSON)
		},
	}
	cmd.Flags().StringVar(&out, "out", "",
		"the `folder` for the reports (default: DIR itself, or a new one for several)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print result.json on standard output, and nothing else there")
	return cmd
}

// report locks a folder that exists before it reads anything, since a job may still be writing its runs there.
// It creates a folder only once there is a result to put in it.
func (c *cli) report(ctx context.Context, paths []string, out string, asJSON bool) error {
	conclude := c.lockAndConclude
	if info, err := os.Stat(out); err == nil && info.IsDir() {
		unlock, err := outdir.Lock(out)
		if err != nil {
			return usageError{err}
		}
		defer unlock()
		conclude = c.conclude
	}
	result, err := reports.Rebuild(ctx, paths...)
	if err != nil {
		return err
	}
	if out == "" {
		out, err = outdir.New()
	}
	if err != nil {
		return c.concludeWithoutFolder(result, asJSON, err)
	}
	return conclude(result, out, asJSON)
}

func (c *cli) lockAndConclude(result reports.Result, out string, asJSON bool) error {
	unlock, err := outdir.Lock(out)
	if err != nil {
		return c.concludeWithoutFolder(result, asJSON, err)
	}
	defer unlock()
	return c.conclude(result, out, asJSON)
}

// concludeWithoutFolder still shows the verdict if the disk is full. Any other cause is a bad choice of folder.
func (c *cli) concludeWithoutFolder(result reports.Result, asJSON bool, cause error) error {
	if !errors.Is(cause, syscall.ENOSPC) && !errors.Is(cause, syscall.EDQUOT) {
		return usageError{cause}
	}
	return c.unsaved(c.conclude(result, "", asJSON), cause)
}
