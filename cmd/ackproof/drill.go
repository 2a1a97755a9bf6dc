package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/user"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/drill"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/reports"
)

type drillFlags struct {
	job                                 jobFlags
	drill                               drill.Drill
	target                              drill.Target
	bootstrap, commandConfig, inventory string
	lab, plan, init, heal, pause        bool
}

func drillCommand() *cobra.Command {
	var f drillFlags
	cmd := &cobra.Command{
		Use:   "drill [FILE] (--lab | --bootstrap HOST:PORT)",
		Short: "Run the disaster-recovery drill, on a lab or on an existing cluster, and write its evidence",
		Long: "The drill is the scenario that `ackproof show drill` prints, or your own FILE. There is no default target.\n" +
			"Exit codes: 0 pass, 1 data lost or duplicated, 3 over a budget, 4 inconclusive, 5 refused, 6 clean-up not verified.",
		Example: `  ackproof drill --lab --hold 20s
  ackproof drill --bootstrap kafka-1:9093 --command-config client.properties --init > inventory.yaml
  ackproof drill --bootstrap kafka-1:9093 --command-config client.properties --inventory inventory.yaml --plan
  ackproof drill --bootstrap kafka-1:9093 --manual --confirm-cluster-id ID
  ackproof drill --heal --inventory inventory.yaml`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.drill.Scenario = cmp.Or(append(args, "drill")...)
			if err := f.checkModes(cmd); err != nil {
				return err
			}
			if err := f.settle(cmd); err != nil {
				return err
			}
			return f.dispatch(cmd.Context())
		},
	}
	f.job.addSeeded(cmd)
	f.job.lab.addLoadTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.lab, "lab", false, "rehearse on a throwaway cluster")
	flags.StringVar(&f.bootstrap, "bootstrap", "", "drill the existing cluster at these `addresses` (HOST:PORT,...)")
	flags.StringVar(&f.commandConfig, "command-config", "", "the client.properties `file` with the cluster's TLS and SASL settings")
	flags.StringVar(&f.inventory, "inventory", "", "the `file` with each node's command prefix, and its stop and start commands")
	flags.BoolVar(&f.target.Manual, "manual", false, "you cause each fault, and ackproof sees it, measures and checks")
	flags.StringVar(&f.target.Confirm, "confirm-cluster-id", "", "the `ID` of the cluster that you mean to drill")
	flags.BoolVar(&f.target.AllowBlackout, "allow-blackout", false, "allow a step that makes other topics' partitions unavailable, as the port drop does")
	flags.BoolVar(&f.target.AllowHeavyLoad, "allow-heavy-load", false, "allow a drill with many partitions, clients or bytes, or a long one, on an existing cluster")
	flags.BoolVar(&f.init, "init", false, "print a draft of the inventory, or write it to a new --inventory file")
	flags.BoolVar(&f.plan, "plan", false, "print every action with its undo, and change nothing")
	flags.BoolVar(&f.heal, "heal", false, "undo whatever a drill left")
	flags.BoolVar(&f.pause, "pause", false, "ask before each step")
	flags.StringSliceVar(&f.drill.Steps, "steps", nil, "run only these `steps`, or all; on an existing cluster, kills and isolation run only if named")
	flags.StringSliceVar(&f.drill.Holds, "hold", nil, "how long the longest step lasts, or another, as `[STEP=]TIME` (repeatable)")
	flags.StringSliceVar(&f.drill.Budgets, "budget", nil, "a budget for every step, or for one, as `[STEP:]CHECKPOINT=TIME` (repeatable)")
	flags.StringVar(&f.drill.Operator, "operator", "", "the operator's `name`, for the evidence (default: your login)")
	flags.StringVar(&f.drill.Ticket, "ticket", "", "the change `ticket`, for the evidence")
	return cmd
}

func (f *drillFlags) checkModes(cmd *cobra.Command) error {
	given := func(names ...string) (found []string) {
		for _, name := range names {
			if cmd.Flags().Changed(name) {
				found = append(found, "--"+name)
			}
		}
		return found
	}
	forExisting := given("bootstrap", "command-config", "inventory", "manual", "confirm-cluster-id", "init", "heal")
	forLab, running := given("runtime", "kafka", "kafka-home", "image", "zookeeper", "feature"), !f.init && !f.plan && !f.heal
	switch {
	case f.lab && forExisting != nil:
		return badUsage(forExisting[0] + " is for an existing cluster, so it cannot go with --lab")
	case !f.lab && f.bootstrap == "" && (!f.heal || f.inventory == ""):
		return badUsage("a drill has no default target; give --lab for a rehearsal, or --bootstrap HOST:PORT for an existing cluster")
	case !f.lab && forLab != nil:
		return badUsage(forLab[0] + " is only for --lab")
	case len(given("init", "plan", "heal")) > 1:
		return badUsage("give only one of --init, --plan and --heal")
	case f.target.Manual && f.inventory != "":
		return badUsage("--manual touches no host, so it takes no --inventory")
	case !f.lab && running && f.target.Confirm == "":
		return badUsage("a drill on an existing cluster needs --confirm-cluster-id; --plan shows the ID, and what the drill would do")
	case !f.lab && running && !f.target.Manual && f.inventory == "":
		return badUsage("give --inventory, which --init drafts, or --manual to cause the faults yourself")
	}
	return nil
}

// settle reads every file before anything is touched.
func (f *drillFlags) settle(cmd *cobra.Command) (err error) {
	if err := f.job.check(cmd); err != nil {
		return err
	}
	d := &f.drill
	d.Overrides, d.Runtime, d.Seed = f.job.lab.overrides, f.job.Runtime, f.job.Seed
	if me, err := user.Current(); err == nil && d.Operator == "" {
		d.Operator = me.Username
	}
	if f.lab {
		return d.Check()
	}
	d.Target = &f.target
	if config := d.Overrides.Config; len(config.Broker)+len(config.Controller) > 0 {
		return badUsage("a drill changes no broker's settings, so on an existing cluster --config takes only a client's or a topic's file")
	}
	if f.bootstrap != "" {
		if f.target.Bootstrap, err = bootstrapAddresses(f.bootstrap); err != nil {
			return err
		}
	}
	if f.target.Login, err = clientauth.Read(f.commandConfig); err != nil {
		return err
	}
	if f.inventory != "" && !f.init {
		f.target.Inventory, err = scenario.ReadInventory(f.inventory)
	}
	return cmp.Or(err, d.Check())
}

func (f *drillFlags) dispatch(ctx context.Context) error {
	switch {
	case f.init:
		return f.draftInventory(ctx)
	case f.plan:
		return f.printPlan(ctx)
	case f.heal:
		return f.healAll(ctx)
	}
	return f.job.produce(ctx, func(ctx context.Context, out string, shown *progress) (reports.Result, error) {
		if f.drill.Out = out; f.pause {
			f.drill.Pause = askOperator(shown)
		}
		return f.drill.Run(ctx, shown)
	})
}

// askOperator takes the end of its input for a no: nobody is there to say yes.
func askOperator(shown *progress) func(context.Context, string) drill.Answer {
	typed := sync.OnceValue(func() <-chan string {
		lines := make(chan string)
		go func() {
			defer close(lines)
			for input := bufio.NewScanner(os.Stdin); input.Scan(); {
				lines <- strings.ToLower(strings.TrimSpace(input.Text()))
			}
		}()
		return lines
	})
	answers := map[string]drill.Answer{"y": drill.Go, "yes": drill.Go, "s": drill.Skip, "skip": drill.Skip, "n": drill.Quit, "no": drill.Quit, "q": drill.Quit, "quit": drill.Quit}
	return func(ctx context.Context, question string) drill.Answer {
		for shown.idle(); ; {
			fmt.Fprintf(os.Stderr, "%s\nGo on? [yes, skip, quit] ", printable(question))
			select {
			case <-ctx.Done():
				return drill.Quit
			case line, more := <-typed():
				if answer, known := answers[line]; known {
					return answer
				} else if !more {
					return drill.Quit
				}
			}
		}
	}
}
