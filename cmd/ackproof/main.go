// Command ackproof checks that a Kafka set-up keeps the writes that it acknowledged when things break.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/host"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	exitUsage        = 2
	exitInconclusive = 4
	exitLeftovers    = 6
)

// exitCode ends a command that has already said why.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprintf("exit code %d", int(c)) }

func exitWith(code int) error {
	if code == 0 {
		return nil
	}
	return exitCode(code)
}

// usageError is a mistake in the command line, found before anything was touched.
type usageError struct{ error }

func badUsage(problem string) error { return usageError{errors.New(problem)} }

func main() {
	root := &cobra.Command{
		Use:   "ackproof",
		Short: "Check that Kafka keeps the writes that it acknowledged when things break",
		Long: `ackproof starts real Kafka brokers, breaks them under load, and checks that no
acknowledged write was lost and that the log is linearizable. Start with: ackproof run

Exit codes: 0 pass, 1 fail, 2 bad usage or input, 3 over a drill's budget, 4 inconclusive,
5 refused by a drill's safety rail, 6 clean-up not verified.`,
		Version: host.Version(), SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(runCommand(), matrixCommand(), compareCommand(), exploreCommand(), shrinkCommand(), drillCommand(),
		lintCommand(), importCommand(), listCommand(), showCommand(), checkCommand(), exportCommand(),
		reportCommand(), trendCommand(), upCommand(), injectCommand(), downCommand(),
		doctorCommand(), cleanCommand(), versionCommand(), agentCommand(), watchdogCommand(), janitorCommand())
	parsed := false
	ctx, interrupt := context.WithCancelCause(context.Background())
	root.PersistentPreRun = func(cmd *cobra.Command, _ []string) {
		// Only a command that may have something to heal or remove takes its time over a signal.
		if parsed = true; cmd.Flags().Lookup("runtime") != nil || cmd.Name() == "inject" {
			catchSignals(interrupt)
		}
	}
	err := root.ExecuteContext(ctx)
	if err != nil && !parsed {
		err = usageError{fmt.Errorf("%w\nSee `ackproof --help`", err)}
	}
	code := exitCodeOf(err)
	if stopped, ok := errors.AsType[interrupted](context.Cause(ctx)); ok && code != exitLeftovers {
		code = stopped.exitCode()
	}
	os.Exit(code)
}

// exitCodeOf prints the error.
func exitCodeOf(err error) int {
	if err == nil {
		return 0
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	fmt.Fprintln(os.Stderr, "ackproof:", printable(err.Error()))
	return codeFor(err)
}

// codeFor takes trouble of our own as inconclusive, never as a failure of Kafka's.
func codeFor(err error) int {
	_, usage := errors.AsType[usageError](err)
	_, badHistory := errors.AsType[*history.InputError](err)
	_, badConfig := errors.AsType[*kafkaconf.Error](err)
	switch {
	case errors.Is(err, broker.ErrLeftovers):
		return exitLeftovers
	case usage || badHistory || badConfig || errors.Is(err, suite.ErrUsage):
		return exitUsage
	default:
		return exitInconclusive
	}
}

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { fmt.Println("ackproof", host.Version()) },
	}
}
