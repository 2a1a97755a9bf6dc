package main

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/internal/agent"
	"github.com/ackproof/ackproof/internal/wire"
)

func doctorCommand() *cobra.Command {
	var where harness.Where
	var asJSON bool
	cmd := &cobra.Command{
		Use: "doctor", Short: "Try each runtime and fault on this machine, and say how to fix what does not work", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := where.Validate(); err != nil {
				return usageError{err}
			}
			var found []harness.Diagnosis
			shown := startProgress()
			for _, name := range harness.Runtimes() {
				if where.Runtime == name || where.Runtime == "auto" && (name == "docker" || where.Kafka.Image == "") {
					found = append(found, harness.Diagnose(cmd.Context(), harness.Where{Runtime: name, Kafka: where.Kafka}, shown))
				}
			}
			shown.close()
			if !asJSON {
				printDiagnoses(found)
			} else if err := json.NewEncoder(os.Stdout).Encode(struct {
				Version  int                 `json:"version"`
				Runtimes []harness.Diagnosis `json:"runtimes"`
			}{1, found}); err != nil {
				return err
			}
			if !slices.ContainsFunc(found, func(d harness.Diagnosis) bool { return d.Works }) {
				return exitCode(exitInconclusive)
			}
			return nil
		},
	}
	whereFlags(cmd, &where)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON")
	return cmd
}

func printDiagnoses(found []harness.Diagnosis) {
	mark := map[bool]string{true: "ok", false: "NO"}
	for _, d := range found {
		fmt.Printf("\n%s  %s runtime: %s\n", mark[d.Works], d.Runtime, printable(d.Detail))
		if !d.Works {
			fmt.Printf("    Fix: %s\n", d.Fix)
		}
		for _, trial := range d.Faults {
			fmt.Printf("    %s  %s:\n", mark[trial.Works], trial.Needs)
			for kinds := range slices.Chunk(trial.Kinds, 7) {
				fmt.Printf("          %s\n", strings.Join(kinds, " "))
			}
			if !trial.Works {
				fmt.Printf("        %s\n        Fix: %s\n", printable(trial.Problem), trial.Fix)
			}
		}
	}
}

func cleanCommand() *cobra.Command {
	return &cobra.Command{
		Use: "clean", Short: "Remove whatever dead runs left; live runs are left alone", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := harness.Clean(cmd.Context(), func(line string) { fmt.Println(printable(line)) })
			if err == nil {
				fmt.Println("nothing is left of any dead run")
			}
			return err
		},
	}
}

func agentCommand() *cobra.Command {
	var options agent.Options
	cmd := &cobra.Command{
		Use: "agent", Short: "Serve the harness on a node", Hidden: true, Args: cobra.NoArgs,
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
		Use: "watchdog JOURNAL OWNER", Short: "Undo a drill's fault when its lease ends", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error {
			return agent.Watchdog(args[0], args[1], os.Stdin, os.Stdout)
		},
	}
}

func janitorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "janitor RUNTIME LAB", Short: "Remove a lab when its owner dies", Hidden: true, Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return harness.Janitor(os.Stdin, args[0], args[1]) },
	}
}
