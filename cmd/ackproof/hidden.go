package main

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/internal/agent"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/wire"
)

// The commands in this file are hidden, because only ackproof starts them, each as a process of its own.

func agentCommand() *cobra.Command {
	var options agent.Options
	cmd := &cobra.Command{
		Use:    "agent",
		Short:  "Serve the harness on a node",
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return agent.Run(options, wire.Pipes{ReadCloser: os.Stdin, WriteCloser: os.Stdout})
		},
	}
	cmd.Flags().StringVar(&options.Lab, "lab", "", "the lab's ID")
	cmd.Flags().StringVar(&options.Dir, "dir", "", "the node's folder")
	cmd.Flags().BoolVar(&options.Private, "private", false, "set up new mount and PID namespaces")
	cmd.Flags().BoolVar(&options.Rescue, "rescue", false, "thaw the lab's disks and exit")
	cmd.Flags().BoolVar(&options.Attached, "attached", false, "serve a drill on an existing host")
	cmd.Flags().BoolVar(&options.Uploaded, "uploaded", false, "delete this executable")
	return cmd
}

func watchdogCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "watchdog JOURNAL OWNER",
		Short:  "Undo a drill's fault when its lease ends",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			return agent.Watchdog(args[0], args[1], os.Stdin, os.Stdout)
		},
	}
}

func janitorCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "janitor RUNTIME LAB",
		Short:  "Remove a lab when its owner dies",
		Hidden: true,
		Args:   cobra.ExactArgs(2),
		RunE:   func(_ *cobra.Command, args []string) error { return harness.Janitor(os.Stdin, args[0], args[1]) },
	}
}

func superviseCommand() *cobra.Command {
	return &cobra.Command{
		Use:    "supervise -- COMMAND...",
		Short:  "Run the user's application, and kill all of it when the input ends",
		Hidden: true,
		Args:   cobra.MinimumNArgs(1),
		RunE:   func(_ *cobra.Command, args []string) error { return exitWith(app.Supervise(args, os.Stdin)) },
	}
}
