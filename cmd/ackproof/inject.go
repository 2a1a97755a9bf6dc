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

func injectCommand() *cobra.Command {
	var name, target string
	var request order
	var kinds []string
	for _, kind := range nemesis.Kinds() {
		if !kind.Requests && !kind.Group && !kind.Upgrade { // those are only for scenarios
			kinds = append(kinds, kind.Name)
		}
	}
	cmd := &cobra.Command{
		Use:   "inject FAULT [KEY=VALUE]...",
		Short: "Cause one fault in the lab that up is keeping",
		Long: "The fault heals when its time is up, or as soon as this command ends. The keys are those of the\n" +
			"fault's step in a scenario. The faults: " + strings.Join(kinds, ", ") + ".",
		Example: `  ackproof inject kill --target leader --for 10s
  ackproof inject delay target=broker-2 by=200ms`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.FixedCompletions(kinds, cobra.ShellCompDirectiveNoFileComp),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if target != "" {
				args = append(args, "target="+target)
			}
			if request.Fault, err = scenario.FaultKeys(args[0], args[1:]); err != nil {
				return err
			}
			if request.For <= 0 {
				return badUsage("--for must be a time above zero, as in 10s")
			}
			return inject(cmd.Context(), name, request)
		},
	}
	nameFlag(cmd, &name)
	cmd.Flags().StringVar(&target, "target", "", "the nodes to hit, by role or name (default: the leader, for most faults)")
	cmd.Flags().StringVar(&request.Topic, "topic", "", "the topic whose leader and followers are meant (default: the lab's own)")
	cmd.Flags().DurationVar(&request.For, "for", 10*time.Second, "how long the fault lasts")
	return cmd
}

func inject(ctx context.Context, lab string, request order) error {
	conn, err := sendOrder(lab, request)
	if err != nil {
		return err
	}
	defer conn.Close()                                               //nolint:errcheck // the answer has been read
	defer context.AfterFunc(ctx, func() { _ = conn.CloseWrite() })() // heals now, and still hears how it went
	shown := startProgress()
	defer shown.close()
	shown.Doing("causing "+request.Fault[0][1], nil)
	started, err := receiveAnswer(conn)
	if err != nil {
		return err
	}
	shown.Doing("holding, then healing: "+started.Summary, nil)
	ended, err := receiveAnswer(conn)
	if err != nil {
		return err
	}
	shown.idle()
	fault, word := ended.Fault, map[bool]string{true: "yes", false: "NOT SHOWN"}
	fmt.Printf("took hold: %s (%s)\nhealed:    %s (%s)\n", word[fault.Proven], printable(fault.Proof), word[fault.Healed], printable(fault.HealProof))
	if !fault.Proven || !fault.Healed {
		return exitCode(exitInconclusive)
	}
	return nil
}
