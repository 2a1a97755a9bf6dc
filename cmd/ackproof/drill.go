package main

import (
	"cmp"
	"context"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/harness/drill"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/containers"
	"github.com/ackproof/ackproof/internal/site"
	"github.com/ackproof/ackproof/reports"
)

// drillFlags holds the flags of the drill command, and the drill.Drill that they fill in.
type drillFlags struct {
	*cli
	job                                 jobFlags
	drill                               drill.Drill
	target                              drill.Target
	bootstrap, commandConfig, inventory string
	kubernetes                          containers.Kubernetes
	compose                             containers.Compose
	standby, standbyConfig              string
	// acrossSites says that the scenario is a drill across two clusters.
	acrossSites                  bool
	lab, plan, init, heal, pause bool
}

func (c *cli) drillCommand() *cobra.Command {
	f := drillFlags{cli: c, job: jobFlags{cli: c}}
	cmd := &cobra.Command{
		Use:   "drill [FILE] (--lab | --bootstrap HOST:PORT | --kube-context CONTEXT ...)",
		Short: "Run the disaster-recovery drill, on a lab or on an existing cluster, and write its evidence",
		Long: `The drill runs your own FILE, or else the scenario that "ackproof show drill" prints.
"ackproof drill site-failover" moves clients between two mirrored clusters, and measures RPO and RTO.
There is no default target.

Exit codes: 0 pass, 1 data lost or duplicated, 3 over a budget, 4 inconclusive,
5 refused by a safety check, 6 clean-up not verified.`,
		Example: `  ackproof drill --lab --hold 20s
  ackproof drill --bootstrap kafka-1:9093 --command-config client.properties --init > inventory.yaml
  ackproof drill --bootstrap kafka-1:9093 --command-config client.properties --inventory inventory.yaml --plan
  ackproof drill --bootstrap kafka-1:9093 --manual --confirm-cluster-id ID
  ackproof drill --heal --inventory inventory.yaml
  ackproof drill --kube-context prod --namespace kafka --selector app=kafka --plan
  ackproof drill site-failover --lab --config mm2.properties
  ackproof drill site-failover --bootstrap east-1:9092 --standby west-1:9092`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.drill.Scenario = "drill"
			if len(args) > 0 {
				f.drill.Scenario = cmp.Or(args[0], "drill")
			}
			f.acrossSites = scenario.IsSiteDrill(f.drill.Scenario)
			if err := cmp.Or(f.choosePlatform(cmd), f.checkModes(cmd)); err != nil {
				return err
			}
			if err := f.readFiles(cmd); err != nil {
				return err
			}
			return f.dispatch(cmd.Context())
		},
	}
	f.job.addCommonTo(cmd)
	f.job.lab.addDurabilityTo(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&f.lab, "lab", false, "rehearse on a throwaway cluster")
	flags.StringVar(&f.bootstrap, "bootstrap", "", "drill the existing cluster at these `addresses` (HOST:PORT,...)")
	flags.StringVar(&f.commandConfig, "command-config", "",
		"the client.properties `file` with the cluster's TLS and SASL settings")
	flags.StringVar(&f.standby, "standby", "", "the `addresses` of the cluster to which a site drill fails over")
	flags.StringVar(&f.standbyConfig, "standby-command-config", "", "the client.properties `file` for the standby")
	flags.DurationVar(&f.drill.MirrorTimeout, "mirror-timeout", 0,
		"how long your mirror may take to notice the drill's topic and group (default 12m)")
	flags.StringVar(&f.inventory, "inventory", "",
		"the `file` with each node's command prefix, and its stop and start commands")
	f.addPlatformFlags(cmd)
	flags.BoolVar(&f.target.Manual, "manual", false, "you cause each fault, and ackproof sees it, measures and checks")
	flags.StringVar(&f.target.Confirm, "confirm-cluster-id", "", "the `ID` of the cluster that you mean to drill")
	flags.BoolVar(&f.target.AllowBlackout, "allow-blackout", false,
		"allow a step that makes other topics' partitions unavailable, as the port drop does")
	flags.BoolVar(&f.target.AllowHeavyLoad, "allow-heavy-load", false,
		"allow a drill with many partitions, clients or bytes, or a long one, on an existing cluster")
	flags.BoolVar(&f.init, "init", false, "print a draft of the inventory, or write it to a new --inventory file")
	flags.BoolVar(&f.plan, "plan", false, "print every action with its undo, and change nothing")
	flags.BoolVar(&f.heal, "heal", false, "undo whatever a drill left")
	flags.BoolVar(&f.pause, "pause", false, "ask before each step")
	flags.StringSliceVar(&f.drill.Steps, "steps", nil,
		"run only these `steps`, or all; on an existing cluster, kills and isolation run only if named, "+
			"and all leaves out zone-loss")
	flags.StringSliceVar(&f.drill.Holds, "hold", nil,
		"how long the longest step lasts, or another, as `[STEP=]TIME` (repeatable)")
	flags.StringSliceVar(&f.drill.Budgets, "budget", nil,
		"a budget for every step, or for one, as `[STEP:]CHECKPOINT=TIME` (repeatable)")
	flags.StringVar(&f.drill.Operator, "operator", "", "the operator's `name`, for the evidence (default: your login)")
	flags.StringVar(&f.drill.Ticket, "ticket", "", "the change `ticket`, for the evidence")
	return cmd
}

// changedFlags lists those of the flags that the command line has.
func changedFlags(cmd *cobra.Command, names ...string) (found []string) {
	for _, name := range names {
		if cmd.Flags().Changed(name) {
			found = append(found, "--"+name)
		}
	}
	return found
}

// checkModes refuses flags that cannot go together, and a drill that lacks a flag which it needs.
func (f *drillFlags) checkModes(cmd *cobra.Command) error {
	changed := func(names ...string) []string { return changedFlags(cmd, names...) }
	forExisting := changed("bootstrap", "command-config", "inventory", "manual", "confirm-cluster-id", "init", "heal")
	forLab := changed("runtime", "kafka", "kafka-home", "image", "zookeeper", "feature")
	forSites := changed("standby", "standby-command-config", "mirror-timeout")
	forExisting = append(forExisting, forSites...)
	// A site drill asks for consent itself, and only if one of its steps has a real fault.
	running := !f.init && !f.plan && !f.heal && !f.acrossSites
	switch {
	case f.lab && forExisting != nil:
		return badUsage("%s is for an existing cluster, so it cannot go with --lab", forExisting[0])
	case !f.lab && f.target.Containers == nil && f.bootstrap == "" && (!f.heal || f.inventory == ""):
		return badUsage("a drill has no default target; " +
			"give --lab for a rehearsal, or --bootstrap HOST:PORT for an existing cluster")
	case forSites != nil && !f.acrossSites:
		return badUsage("%s is for a drill across two clusters; write `ackproof drill site-failover`", forSites[0])
	case f.acrossSites && f.heal:
		return badUsage("after a site drill, `ackproof clean` removes its topics and groups, " +
			"and `ackproof drill --heal --inventory FILE` undoes a fault")
	case f.acrossSites && !f.lab && !f.init && f.standby == "":
		return badUsage("a site drill on existing clusters needs --standby HOST:PORT beside --bootstrap")
	case f.drill.MirrorTimeout < 0:
		return badUsage("--mirror-timeout takes a time such as 2m")
	case !f.lab && forLab != nil:
		return badUsage("%s is only for --lab", forLab[0])
	case len(changed("init", "plan", "heal")) > 1:
		return badUsage("give only one of --init, --plan and --heal")
	case f.target.Manual && f.inventory != "":
		return badUsage("--manual touches no host, so it takes no --inventory")
	case !f.lab && running && f.target.Confirm == "":
		return badUsage("a drill on an existing cluster needs --confirm-cluster-id; " +
			"--plan shows the ID, and what the drill would do")
	case !f.lab && running && !f.target.Manual && f.inventory == "" && f.target.Containers == nil:
		return badUsage("give --inventory, which --init drafts, or --manual to cause the faults yourself; " +
			"for containers, give --kube-context or --compose-project")
	}
	return nil
}

// readFiles reads every file before anything is touched.
func (f *drillFlags) readFiles(cmd *cobra.Command) (err error) {
	if lab := &f.job.lab; f.acrossSites {
		if lab.overrides.MirrorFile, lab.config, err = site.ReadMirrorFile(lab.config); err != nil {
			return err
		}
	}
	if err := f.job.check(cmd); err != nil {
		return err
	}
	d := &f.drill
	d.Overrides = f.job.lab.overrides
	d.Runtime = f.job.Runtime
	d.Seed = f.job.Seed
	d.Testbed = f.testbed
	if me, err := user.Current(); err == nil && d.Operator == "" {
		d.Operator = me.Username
	}
	if f.lab {
		return d.Check()
	}
	d.Target = &f.target
	if config := d.Overrides.Config; len(config.Broker)+len(config.Controller) > 0 {
		return badUsage("a drill changes no broker's settings, " +
			"so on an existing cluster --config takes only a client's or a topic's file")
	}
	if f.bootstrap != "" {
		f.target.Bootstrap, err = bootstrapAddresses("--bootstrap", f.bootstrap)
		if err != nil {
			return err
		}
	}
	f.target.Login, err = clientauth.Read(f.commandConfig)
	if err != nil {
		return err
	}
	if f.inventory != "" && !f.init {
		f.target.Inventory, err = scenario.ReadInventory(f.inventory)
	}
	if err != nil {
		return err
	}
	return cmp.Or(f.readStandby(), d.Check())
}

// readStandby never lends the primary's login to the standby, so that no password goes where it was not meant to.
func (f *drillFlags) readStandby() (err error) {
	if f.standby == "" {
		return nil
	}
	if f.drill.Overrides.MirrorFile != nil {
		return badUsage("the drill does not change your mirror, so it takes an mm2.properties only with --lab")
	}
	f.drill.Standby = &drill.Target{}
	if f.drill.Standby.Bootstrap, err = bootstrapAddresses("--standby", f.standby); err != nil {
		return err
	}
	f.drill.Standby.Login, err = clientauth.Read(f.standbyConfig)
	return err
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
	return f.runAndConclude(f.job.output, func(out string, shown *progress) (reports.Result, error) {
		f.drill.Out = out
		if f.pause {
			f.drill.Pause = f.askOperator(shown)
		}
		return f.drill.Run(ctx, shown)
	})
}
