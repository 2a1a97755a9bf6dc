package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/nemesis"
)

func (c *cli) injectCommand() *cobra.Command {
	var name, target string
	var request labRequest
	var kinds []string
	for _, kind := range nemesis.Kinds() {
		needsScenario := kind.Group || kind.Upgrade || kind.Traits.Migrates || kind.Traits.Fires
		if !needsScenario {
			kinds = append(kinds, kind.Name)
		}
	}
	cmd := &cobra.Command{
		Use:   "inject FAULT [KEY=VALUE]...",
		Short: "Cause one fault in the lab that `ackproof up` started",
		Long: "The fault heals when its time is up, or as soon as this command ends. The keys are those of the\n" +
			"fault's step in a scenario. The faults: " + strings.Join(kinds, ", ") + ".\n" +
			"app-kill and app-pause need a lab that was started with an application.",
		Example: `  ackproof inject kill --target leader --for 10s
  ackproof inject delay target=broker-2 by=200ms`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(kinds, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if target != "" {
				args = append(args, "target="+target)
			}
			request.Fault, err = scenario.FaultKeys(args[0], args[1:])
			if err != nil {
				return err
			}
			if request.For <= 0 {
				return badUsage("--for must be a time above zero, as in 10s")
			}
			return c.inject(cmd.Context(), name, request)
		},
	}
	nameFlag(cmd, &name)
	cmd.Flags().StringVar(&target, "target", "",
		"the nodes to affect, by role or name (default: the leader, for most faults)")
	cmd.Flags().StringVar(&request.Topic, "topic", "",
		"the topic whose leader and followers are meant (default: the lab's own)")
	cmd.Flags().DurationVar(&request.For, "for", 10*time.Second, "how long the fault lasts")
	return cmd
}

func (c *cli) inject(ctx context.Context, lab string, request labRequest) error {
	conn, err := sendRequest(lab, request)
	if err != nil {
		return err
	}
	defer conn.Close() //nolint:errcheck // The reply has been read.
	// Closing only the sending side makes the lab heal the fault at once, and its reply can still be read.
	stopWatching := context.AfterFunc(ctx, func() { _ = conn.CloseWrite() })
	defer stopWatching()
	shown := startProgress(c.stderr)
	defer shown.close()
	shown.Doing("causing "+request.Fault[0][1], nil)
	started, err := c.receiveReply(conn)
	if err != nil {
		return err
	}
	shown.Doing("holding, then healing: "+started.Summary, nil)
	ended, err := c.receiveReply(conn)
	if err != nil {
		return err
	}
	shown.idle()
	fault := ended.Fault
	fmt.Fprintf(c.stdout, "took hold: %s (%s)\n", yesOrNotShown(fault.Proven), printable(fault.Proof))
	fmt.Fprintf(c.stdout, "healed:    %s (%s)\n", yesOrNotShown(fault.Healed), printable(fault.HealProof))
	if !fault.Proven || !fault.Healed {
		return exitCode(exitInconclusive)
	}
	return nil
}

func yesOrNotShown(proven bool) string {
	if proven {
		return "yes"
	}
	return "NOT SHOWN"
}
