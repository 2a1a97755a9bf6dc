package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/app"
)

// whereFlags adds the flags that choose the Kafka to run and the runtime to run it on.
func whereFlags(cmd *cobra.Command, where *harness.Where) {
	flags := cmd.Flags()
	flags.StringVar(&where.Runtime, "runtime", "auto", "how to run the nodes: auto, docker or namespace")
	flags.StringVar(&where.Kafka.Version, "kafka", "", "the `version` of Kafka (default "+dist.DefaultVersion+")")
	flags.StringVar(&where.Kafka.Home, "kafka-home", "", "run the Kafka release that is unpacked in this `folder`")
	flags.StringVar(&where.Kafka.Image, "image", "",
		"run the Kafka in this `image`, laid out like apache/kafka or cp-kafka")
	complete(cmd, "runtime", append(harness.Runtimes(), "auto"))
}

// complete offers the choices when the shell completes the flag's value.
func complete(cmd *cobra.Command, flag string, choices []string) {
	completions := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, completions))
}

func checkAcks(acks string) (string, error) {
	acks = strings.ToLower(acks)
	if acks == "-1" {
		return "all", nil
	}
	if !slices.Contains([]string{"0", "1", "all"}, acks) {
		return "", badUsage("--acks %q is unknown; use 0, 1 or all", acks)
	}
	return acks, nil
}

// labFlags say what cluster to start. Every command that starts one has them.
type labFlags struct {
	where              harness.Where
	overrides          scenario.Overrides
	config, nextConfig []string
	hasDurabilityFlags bool
	application        app.Spec
}

func (f *labFlags) addTo(cmd *cobra.Command) {
	whereFlags(cmd, &f.where)
	flags := cmd.Flags()
	flags.StringArrayVar(&f.config, "config", nil,
		"take the lab's shape and settings from this `file`, of any kind that lint reads, or an import (repeatable)")
	flags.BoolVar(&f.overrides.ZooKeeper, "zookeeper", false, "run on a ZooKeeper ensemble, with Kafka 3.x or older")
	flags.StringVar(&f.overrides.Security, "security", "",
		"secure every listener with this `protocol`: none, ssl, mtls, sasl-plaintext or sasl-ssl")
	complete(cmd, "security", []string{"none", "ssl", "mtls", "sasl-plaintext", "sasl-ssl"})
	flags.IntVar(&f.overrides.LogDirs, "log-dirs", 0,
		"give each broker this `number` of log directories, each its own disk")
	flags.BoolVar(&f.overrides.Tiered, "tiered", false, "offload the topics' segments to a remote store")
	flags.StringToIntVar(&f.overrides.Features, "feature", nil,
		"format the cluster with this feature level, as in transaction.version=0 (repeatable)")
}

// addDurabilityTo adds the flags that override acks and min.insync.replicas in every case of a scenario.
func (f *labFlags) addDurabilityTo(cmd *cobra.Command) {
	f.hasDurabilityFlags = true
	cmd.Flags().StringVar(&f.overrides.Acks, "acks", "", "the producers' acks, in place of the scenario's: 0, 1 or all")
	cmd.Flags().IntVar(&f.overrides.MinISR, "min-isr", 0, "the topics' min.insync.replicas, in place of the scenario's")
	complete(cmd, "acks", []string{"0", "1", "all"})
}

func (f *labFlags) checkDurability(cmd *cobra.Command) (err error) {
	if f.hasDurabilityFlags && cmd.Flags().Changed("min-isr") && f.overrides.MinISR < 1 {
		return badUsage("--min-isr must be 1 or more")
	}
	if f.hasDurabilityFlags && cmd.Flags().Changed("acks") {
		f.overrides.Acks, err = checkAcks(f.overrides.Acks)
	}
	return err
}

// readFiles checks the flags and reads the files that they name.
func (f *labFlags) readFiles() (err error) {
	if err := f.where.Validate(); err != nil {
		return usageError{err}
	}
	f.overrides.Kafka = f.where.Kafka
	f.overrides.Config, err = scenario.ReadFiles(f.config)
	if err != nil {
		return err
	}
	f.overrides.NextConfig, err = scenario.ReadFiles(f.nextConfig)
	return err
}
