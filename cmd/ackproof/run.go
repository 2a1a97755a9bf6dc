package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
)

func whereFlags(cmd *cobra.Command, where *harness.Where) {
	flags := cmd.Flags()
	flags.StringVar(&where.Runtime, "runtime", "auto", "what the nodes are: auto, docker or namespace")
	flags.StringVar(&where.Kafka.Version, "kafka", "", "the `version` of Kafka (default "+dist.DefaultVersion+")")
	flags.StringVar(&where.Kafka.Home, "kafka-home", "", "run the Kafka release that is unpacked in this `folder`")
	flags.StringVar(&where.Kafka.Image, "image", "", "run the Kafka in this `image`, laid out like apache/kafka or cp-kafka")
	complete(cmd, "runtime", append(harness.Runtimes(), "auto"))
}

func complete(cmd *cobra.Command, flag string, choices []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

// jobFlags are what run and matrix share.
type jobFlags struct {
	suite.Job
	shard string
	json  bool
}

func (f *jobFlags) addTo(cmd *cobra.Command) {
	whereFlags(cmd, &f.Where)
	flags := cmd.Flags()
	flags.StringVar(&f.Out, "out", "", "the `folder` for the runs and the reports (default ackproof-out/DATE-TIME)")
	flags.BoolVar(&f.json, "json", false, "print result.json on standard output, and nothing else there")
	flags.Int64Var(&f.Seed, "seed", 0, "fixes ackproof's own random choices, not Kafka's timing (default: random)")
	flags.StringVar(&f.shard, "shard", "1/1", "run only part `I/N` of the scenarios; report merges the parts")
	flags.IntVar(&f.Repeat, "repeat", 1, "run each scenario `N` times, and report a rate")
	flags.BoolVar(&f.Strict, "strict", false, "exit 4 if any scenario is skipped")
	cmd.ValidArgsFunction = cobra.FixedCompletions(scenario.Builtins(), cobra.ShellCompDirectiveDefault)
}

func (f *jobFlags) check(cmd *cobra.Command) error {
	shard, shards, _ := strings.Cut(f.shard, "/")
	f.Shard, _ = strconv.Atoi(shard)
	if f.Shards, _ = strconv.Atoi(shards); f.Shard < 1 || f.Shard > f.Shards {
		return badUsage(fmt.Sprintf("--shard %q is not I/N with I from 1 to N, as in 2/4", f.shard))
	}
	if f.Repeat < 1 || f.Repeat > 1000 {
		return badUsage("--repeat takes 1 to 1000")
	}
	if !cmd.Flags().Changed("seed") {
		f.Seed = rand.Int64N(1_000_000)
	}
	if err := f.Validate(); err != nil {
		return usageError{err}
	}
	return nil
}

func (f *jobFlags) run(ctx context.Context) (err error) {
	if runs := len(f.Scenarios) * f.Repeat; f.Shard > runs {
		return badUsage(fmt.Sprintf("shard %s is empty; use at most %d shards", f.shard, runs))
	}
	if f.Out == "" {
		if f.Out, err = newOutDir(); err != nil {
			return usageError{fmt.Errorf("%w; name another folder with --out", err)}
		}
	}
	shown := startProgress()
	result, err := f.Run(ctx, shown)
	shown.close()
	if err != nil {
		return err
	}
	return conclude(result, f.Out, f.json)
}

// newOutDir is a folder that no other run has, even one that started in the same second.
func newOutDir() (string, error) {
	const root = "ackproof-out"
	if err := os.MkdirAll(root, 0o755); err != nil {
		return "", err
	}
	name := filepath.Join(root, time.Now().Format("2006-01-02-150405"))
	for n, dir := 2, name; ; n, dir = n+1, fmt.Sprintf("%s-%d", name, n) {
		if err := os.Mkdir(dir, 0o755); !os.IsExist(err) {
			return dir, err
		}
	}
}

func checkAcks(acks string) (string, error) {
	if acks = strings.ToLower(acks); acks == "-1" {
		return "all", nil
	}
	if !slices.Contains([]string{"0", "1", "all"}, acks) {
		return "", badUsage(fmt.Sprintf("--acks %q is unknown; use 0, 1 or all", acks))
	}
	return acks, nil
}

func runCommand() *cobra.Command {
	var job jobFlags
	var overrides scenario.Overrides
	cmd := &cobra.Command{
		Use:   "run [SCENARIO|FILE]...",
		Short: "Run built-in scenarios or YAML files on real Kafka; with none, the demo",
		Example: `  ackproof run
  ackproof run leader-isolate --acks 1
  ackproof run --suite nightly --shard 1/2 --out results`,
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			if cmd.Flags().Changed("acks") {
				if overrides.Acks, err = checkAcks(overrides.Acks); err != nil {
					return err
				}
			}
			if cmd.Flags().Changed("min-isr") && overrides.MinISR < 1 {
				return badUsage("--min-isr must be 1 or more")
			}
			if err := job.check(cmd); err != nil {
				return err
			}
			if err := job.load(names, overrides); err != nil {
				return err
			}
			return job.run(cmd.Context())
		},
	}
	job.addTo(cmd)
	cmd.Flags().StringVar(&job.Suite, "suite", "", "run a `suite`: "+strings.Join(suite.Names(), ", "))
	cmd.Flags().StringVar(&overrides.Acks, "acks", "", "the producers' acks, over the scenario's: 0, 1 or all")
	cmd.Flags().IntVar(&overrides.MinISR, "min-isr", 0, "the topics' min.insync.replicas, over the scenario's")
	complete(cmd, "suite", suite.Names())
	complete(cmd, "acks", []string{"0", "1", "all"})
	return cmd
}

// load reads every scenario before any runs. Flags that do not fit one refuse the job, unless a suite brought it in.
func (f *jobFlags) load(names []string, overrides scenario.Overrides) (err error) {
	var members []string
	if f.Suite != "" {
		if members, err = suite.Members(f.Suite); err != nil {
			return usageError{err}
		}
	} else if len(names) == 0 {
		names = []string{"demo"}
	}
	f.Unfit = map[string]string{}
	for i, name := range append(members, names...) {
		s, err := scenario.Load(name, overrides)
		if err != nil && i < len(members) {
			f.Unfit[name] = "the flags do not fit it: " + err.Error()
			s, err = scenario.Load(name, scenario.Overrides{})
		}
		if err != nil {
			return err
		}
		f.Scenarios = append(f.Scenarios, s)
	}
	return nil
}

func matrixCommand() *cobra.Command {
	var job jobFlags
	var acks []string
	var minISRs []int
	cmd := &cobra.Command{
		Use:   "matrix [SCENARIO|FILE]...",
		Short: "Measure loss, duplicates, outage and latency for each acks and min ISR, under each scenario's faults",
		Long: "Each scenario lends its cluster and its steps, which all cells share, each on a topic of its own.\n" +
			"A measured loss does not prevent exit 0. The default scenarios are " + strings.Join(suite.MatrixFaults(), ", ") + ".",
		RunE: func(cmd *cobra.Command, names []string) (err error) {
			for i := range acks {
				if acks[i], err = checkAcks(acks[i]); err != nil {
					return err
				}
			}
			if err := job.check(cmd); err != nil {
				return err
			}
			if len(names) == 0 {
				names = suite.MatrixFaults()
			}
			if err := job.load(names, scenario.Overrides{}); err != nil {
				return err
			}
			for i, s := range job.Scenarios {
				if job.Scenarios[i], err = s.Matrix(acks, minISRs); err != nil {
					return err
				}
			}
			return job.run(cmd.Context())
		},
	}
	job.addTo(cmd)
	cmd.Flags().StringSliceVar(&acks, "acks", []string{"0", "1", "all"}, "the values of acks")
	cmd.Flags().IntSliceVar(&minISRs, "min-isr", []int{1, 2}, "the values of min.insync.replicas")
	return cmd
}
