package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/outdir"
	"github.com/ackproof/ackproof/reports"
)

func openHistory(path string) (*history.History, error) {
	if path == "-" {
		return history.Read("standard input", os.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, usageError{err}
	}
	defer file.Close() //nolint:errcheck // only read from
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return history.Read(path, file)
	}
	if runs, _ := filepath.Glob(filepath.Join(path, "*", "run.json")); len(runs) > 0 && !history.IsRunDir(path) {
		return nil, badUsage(fmt.Sprintf("%s is an output directory; name one run in it, such as %s, or use `ackproof report`", path, filepath.Dir(runs[0])))
	}
	return history.Open(path)
}

func checkCommand() *cobra.Command {
	var format, out string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "check RUN_DIR|FILE|-",
		Short: "Judge a saved run or a history file; needs no cluster, Java or root",
		Example: `  ackproof check results/leader-kill
  ackproof check history.jsonl.zst
  ackproof check --format verifiable producer.log consumer.log`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			var h *history.History
			switch {
			case format == "verifiable":
				h, err = history.ReadVerifiable(paths...)
			case format != "exchange":
				return badUsage(fmt.Sprintf("--format %q is unknown; use exchange or verifiable", format))
			case len(paths) > 1:
				return badUsage("check takes one history; for several runs use `ackproof report`")
			default:
				h, err = openHistory(paths[0])
			}
			if err != nil {
				return err
			}
			defer h.Close() //nolint:errcheck // only read from
			if h.Run != nil {
				h.Run.Plan = nil // the other runs of its job were not asked about
			}
			entry, err := reports.Judge(cmd.Context(), h)
			if err != nil {
				return err
			}
			result := reports.Merge([]reports.Entry{entry})
			if out == "" {
				return conclude(result, "", asJSON)
			}
			return lockAndConclude(result, out, asJSON)
		},
	}
	cmd.Flags().StringVar(&format, "format", "exchange", "of the files: exchange, or verifiable for the logs of Kafka's VerifiableProducer and VerifiableConsumer")
	cmd.Flags().StringVar(&out, "out", "", "also write the reports to this `folder`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON on standard output, and nothing else there")
	complete(cmd, "format", []string{"exchange", "verifiable"})
	return cmd
}

func exportCommand() *cobra.Command {
	return &cobra.Command{
		Use: "export RUN_DIR", Short: "Print a run's history in the exchange format", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			h, err := openHistory(paths[0])
			if err != nil {
				return err
			}
			defer h.Close() //nolint:errcheck // only read from
			return h.Export(os.Stdout)
		},
	}
}

func reportCommand() *cobra.Command {
	var out string
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "report DIR...",
		Short:   "Write the reports again from saved runs, merging several; needs no cluster or Java",
		Example: "  ackproof report shard-1 shard-2 --out merged",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			if out == "" && len(paths) == 1 {
				out = paths[0]
			}
			return report(cmd.Context(), paths, out, asJSON)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "the `folder` for the reports (default: DIR itself, or a new one for several)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print result.json on standard output, and nothing else there")
	return cmd
}

// report locks a folder that exists before it reads anything, since a job may still be writing its runs there.
// It creates a folder only once there is a result to put in it.
func report(ctx context.Context, paths []string, out string, asJSON bool) error {
	finish := lockAndConclude
	if info, err := os.Stat(out); err == nil && info.IsDir() {
		unlock, err := outdir.Lock(out)
		if err != nil {
			return usageError{err}
		}
		defer unlock()
		finish = conclude
	}
	result, err := reports.Rebuild(ctx, paths...)
	if err != nil {
		return err
	}
	if out == "" {
		out, err = newOutDir()
	}
	if err != nil {
		return concludeWithoutFolder(result, asJSON, err)
	}
	return finish(result, out, asJSON)
}

func lockAndConclude(result reports.Result, out string, asJSON bool) error {
	unlock, err := outdir.Lock(out)
	if err != nil {
		return concludeWithoutFolder(result, asJSON, err)
	}
	defer unlock()
	return conclude(result, out, asJSON)
}

// concludeWithoutFolder still shows the verdict if the disk is full. Any other cause is a bad choice of folder.
func concludeWithoutFolder(result reports.Result, asJSON bool, cause error) error {
	if !errors.Is(cause, syscall.ENOSPC) && !errors.Is(cause, syscall.EDQUOT) {
		return usageError{cause}
	}
	return unsaved(conclude(result, "", asJSON), cause)
}

func trendCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use: "trend DIR", Short: "Compare the result.json files below a folder, night by night", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			trend, err := reports.ReadTrend(paths[0])
			if err != nil {
				return err
			}
			if asJSON {
				return trend.WriteJSON(os.Stdout)
			}
			trend.Print(os.Stdout)
			return nil
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the trend as JSON")
	return cmd
}
