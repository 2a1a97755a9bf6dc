package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness"
)

// doctorReport is what `doctor --json` prints.
type doctorReport struct {
	Version  int                 `json:"version"`
	Runtimes []harness.Diagnosis `json:"runtimes"`
}

func (c *cli) doctorCommand() *cobra.Command {
	var where harness.Where
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Try each runtime and fault on this machine, and say how to fix what does not work",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := where.Validate(); err != nil {
				return usageError{err}
			}
			found := c.diagnose(cmd.Context(), where)
			if asJSON {
				if err := json.NewEncoder(c.stdout).Encode(doctorReport{Version: 1, Runtimes: found}); err != nil {
					return err
				}
			} else {
				c.printDiagnoses(found)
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

// diagnose tries the chosen runtime or, for auto, each one that can run the chosen Kafka.
func (c *cli) diagnose(ctx context.Context, where harness.Where) []harness.Diagnosis {
	shown := startProgress(c.stderr)
	defer shown.close()
	var found []harness.Diagnosis
	for _, name := range harness.Runtimes() {
		canRun := name == "docker" || where.Kafka.Image == ""
		if where.Runtime == name || (where.Runtime == "auto" && canRun) {
			runner := harness.Runner{Runtime: name, Progress: shown, Testbed: c.testbed}
			found = append(found, runner.Diagnose(ctx, where.Kafka))
		}
	}
	return found
}

func okOrNo(works bool) string {
	if works {
		return "ok"
	}
	return "NO"
}

func (c *cli) printDiagnoses(found []harness.Diagnosis) {
	for _, d := range found {
		fmt.Fprintf(c.stdout, "\n%s  %s runtime: %s\n", okOrNo(d.Works), d.Runtime, printable(d.Detail))
		if !d.Works {
			fmt.Fprintf(c.stdout, "    Fix: %s\n", d.Fix)
		}
		for _, facility := range d.Faults {
			fmt.Fprintf(c.stdout, "    %s  %s:\n", okOrNo(facility.Works), facility.Needs)
			for kinds := range slices.Chunk(facility.Kinds, 7) {
				fmt.Fprintf(c.stdout, "          %s\n", strings.Join(kinds, " "))
			}
			if !facility.Works {
				fmt.Fprintf(c.stdout, "        %s\n        Fix: %s\n", printable(facility.Problem), facility.Fix)
			}
		}
	}
}
