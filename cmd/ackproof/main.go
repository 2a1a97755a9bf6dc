// Command ackproof checks that a Kafka set-up keeps the writes that it acknowledged when things break.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/testbed"
)

func main() { os.Exit(runProcess(nil)) }

// runProcess runs the process's command line with its streams and signals, and returns the exit code.
func runProcess(bed testbed.Testbed) int {
	ctx, interrupt := context.WithCancelCause(context.Background())
	c := &cli{
		stdin:        os.Stdin,
		stdout:       os.Stdout,
		stderr:       os.Stderr,
		testbed:      bed,
		clean:        cleanAll,
		catchSignals: func() { catchSignals(interrupt) },
	}
	return c.execute(ctx, os.Args[1:])
}

// cli holds what the commands take from the process, so that tests can run them in-process.
type cli struct {
	stdin          io.Reader
	stdout, stderr io.Writer
	// testbed is nil for real Kafka.
	testbed testbed.Testbed
	// clean removes what dead runs left on this machine.
	clean func(ctx context.Context, report func(line string)) error
	// catchSignals makes a signal end the context instead of the process.
	catchSignals func()
}

// execute runs one command line, and returns its exit code.
func (c *cli) execute(ctx context.Context, args []string) int {
	root := c.rootCommand()
	root.SetArgs(args)
	started := false
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		started = true
		if cleansUp(cmd) {
			c.catchSignals()
		}
	}
	err := root.ExecuteContext(ctx)
	// Bad flags and arguments are already usage errors, so any other error before the start is a bad command.
	_, explained := errors.AsType[usageError](err)
	if err != nil && !started && !explained {
		err = unknownCommand(root, args)
	}
	code := c.finish(err)
	// The exit code for an unverified clean-up outranks that of the signal which interrupted the command.
	if stopped, ok := errors.AsType[interrupted](context.Cause(ctx)); ok && code != exitLeftovers {
		return stopped.exitCode()
	}
	return code
}

// cleansUp says that a command may have something to heal or remove, so a signal must not end it at once.
// Every command that can start a cluster has the --runtime flag.
func cleansUp(cmd *cobra.Command) bool {
	return cmd.Flags().Lookup("runtime") != nil || cmd.Name() == "inject"
}

func (c *cli) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ackproof",
		Short: "Check that Kafka keeps the writes that it acknowledged when things break",
		Long: `ackproof starts real Kafka brokers, breaks them under load, and checks that no
acknowledged write was lost and that the log is linearizable. Start with: ackproof run

` + exitCodesHelp,
		Version:       host.Version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)
	root.AddCommand(
		c.runCommand(), c.matrixCommand(), c.compareCommand(), c.exploreCommand(), c.shrinkCommand(), c.drillCommand(),
		c.lintCommand(), c.importCommand(), c.listCommand(), c.showCommand(),
		c.checkCommand(), c.exportCommand(), c.reportCommand(), c.trendCommand(),
		c.upCommand(), c.injectCommand(), c.downCommand(),
		c.doctorCommand(), c.cleanCommand(), c.versionCommand(),
		agentCommand(), watchdogCommand(), janitorCommand(), superviseCommand(),
	)
	c.explainUsageErrors(root)
	return root
}

func (c *cli) versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Args:  cobra.NoArgs,
		Run:   func(*cobra.Command, []string) { fmt.Fprintln(c.stdout, "ackproof", host.Version()) },
	}
}
