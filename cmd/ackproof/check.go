package main

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/reports"
)

// openHistory opens a run directory, a history file, or standard input for "-".
func (c *cli) openHistory(path string) (*history.History, error) {
	if path == "-" {
		return history.Read("standard input", c.stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, badUsage("%s: cannot be read: %s", path, text.FileProblem(err))
	}
	defer file.Close() //nolint:errcheck // It is only read from.
	if info, err := file.Stat(); err != nil || !info.IsDir() {
		return history.Read(path, file)
	}
	runs, _ := filepath.Glob(filepath.Join(path, "*", "run.json"))
	if len(runs) > 0 && !history.IsRunDir(path) {
		return nil, badUsage("%s is an output directory; name one run in it, such as %s, or use `ackproof report`",
			path, filepath.Dir(runs[0]))
	}
	return history.Open(path)
}

func (c *cli) checkCommand() *cobra.Command {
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
				return badUsage("--format %q is unknown; use exchange or verifiable", format)
			case len(paths) > 1:
				return badUsage("check takes one history; for several runs use `ackproof report`")
			default:
				h, err = c.openHistory(paths[0])
			}
			if err != nil {
				return err
			}
			defer h.Close() //nolint:errcheck // It is only read from.
			if h.Run != nil {
				h.Run.Plan = nil // The other runs of its job must not count as missing.
			}
			entry, err := reports.Judge(cmd.Context(), h)
			if err != nil {
				return err
			}
			result := reports.Merge([]reports.Entry{entry})
			if out == "" {
				return c.conclude(result, "", asJSON)
			}
			return c.lockAndConclude(result, out, asJSON)
		},
	}
	cmd.Flags().StringVar(&format, "format", "exchange",
		"the files' format: exchange, or verifiable for the logs of VerifiableProducer and VerifiableConsumer")
	cmd.Flags().StringVar(&out, "out", "", "also write the reports to this `folder`")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON on standard output, and nothing else there")
	complete(cmd, "format", []string{"exchange", "verifiable"})
	return cmd
}

func (c *cli) exportCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "export RUN_DIR",
		Short: "Print a run's history in the exchange format",
		Args:  cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, paths []string) error {
			h, err := c.openHistory(paths[0])
			if err != nil {
				return err
			}
			defer h.Close() //nolint:errcheck // It is only read from.
			return h.Export(c.stdout)
		},
	}
}
