package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/internal/outdir"
	"github.com/ackproof/ackproof/reports"
)

// outputFlags say where the results of a command that runs something go.
type outputFlags struct {
	out  string
	json bool
}

func (f *outputFlags) addTo(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.out, "out", "",
		"the `folder` for the runs and the reports (default ackproof-out/DATE-TIME, in UTC)")
	cmd.Flags().BoolVar(&f.json, "json", false, "print result.json on standard output, and nothing else there")
}

// runAndConclude locks the output folder, shows the work's progress, and then saves and prints its result.
func (c *cli) runAndConclude(flags outputFlags, work func(out string, shown *progress) (reports.Result, error)) error {
	out := flags.out
	if out == "" {
		created, err := outdir.New()
		if err != nil {
			return usageError{err}
		}
		out = created
	}
	unlock, err := outdir.Lock(out)
	if err != nil {
		return usageError{err}
	}
	defer unlock()
	shown := startProgress(c.stderr)
	shown.StartClock(time.Time{}) // Lines show the time within a run, so there is none before the first run.
	result, err := work(out, shown)
	shown.close()
	if err != nil {
		return err
	}
	return c.conclude(result, out, flags.json)
}
