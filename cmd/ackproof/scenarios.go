package main

import (
	"fmt"
	"slices"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
)

func (c *cli) listCommand() *cobra.Command {
	var only string
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List the built-in scenarios",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			names := append(scenario.Runnable(), scenario.SiteDrills()...)
			if cmd.Flags().Changed("suite") {
				var err error
				if names, err = suite.Members(only); err != nil {
					return usageError{err}
				}
			}
			slices.Sort(names)
			table := tabwriter.NewWriter(c.stdout, 0, 0, 2, ' ', 0)
			for _, name := range names {
				s, err := scenario.Load(name, scenario.Overrides{SiteDrill: true})
				if err != nil {
					return err
				}
				fmt.Fprintf(table, "%s\t%s\n", name, s.Description)
			}
			return table.Flush()
		},
	}
	cmd.Flags().StringVar(&only, "suite", "", "list only this `suite`")
	complete(cmd, "suite", suite.Names())
	return cmd
}

func (c *cli) showCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "show NAME",
		Short:             "Print a built-in scenario as YAML, to edit and run",
		Args:              cobra.ExactArgs(1),
		Example:           "  ackproof show leader-kill > mine.yaml",
		ValidArgsFunction: cobra.FixedCompletions(scenario.Runnable(), cobra.ShellCompDirectiveNoFileComp),
		RunE: func(_ *cobra.Command, args []string) error {
			s, err := scenario.Load(args[0], scenario.Overrides{SiteDrill: true})
			if err != nil {
				return err
			}
			_, err = c.stdout.Write(s.Text)
			return err
		},
	}
}
