package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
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
	cmd.Flags().StringVar(&f.out, "out", "", "the `folder` for the runs and the reports (default ackproof-out/DATE-TIME, in UTC)")
	cmd.Flags().BoolVar(&f.json, "json", false, "print result.json on standard output, and nothing else there")
}

// produce shows the work's progress, and then saves and shows its result.
func (f *outputFlags) produce(ctx context.Context, work func(ctx context.Context, out string, shown *progress) (reports.Result, error)) (err error) {
	if f.out == "" {
		if f.out, err = newOutDir(); err != nil {
			return usageError{fmt.Errorf("%w; name another folder with --out", err)}
		}
	}
	unlock, err := outdir.Lock(f.out)
	if err != nil {
		return usageError{err}
	}
	defer unlock()
	shown := startProgress()
	shown.StartClock(time.Time{}) // times are those of a run, so there are none before the first
	result, err := work(ctx, f.out, shown)
	shown.close()
	if err != nil {
		return err
	}
	return conclude(result, f.out, f.json)
}

// newOutDir is a folder that no other run has, even one that started in the same second.
func newOutDir() (string, error) {
	const root = "ackproof-out"
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	name := filepath.Join(root, time.Now().UTC().Format("2006-01-02-150405"))
	for n, dir := 2, name; ; n, dir = n+1, fmt.Sprintf("%s-%d", name, n) {
		if err := os.Mkdir(dir, 0o755); !os.IsExist(err) {
			return dir, err
		}
	}
}
