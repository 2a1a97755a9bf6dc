package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/lint"
)

func (c *cli) lintCommand() *cobra.Command {
	var bootstrap, commandConfig, kafka string
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "lint FILE... | --bootstrap HOST:PORT",
		Short: "Find settings that put writes or availability at risk; needs no lab",
		Long: `lint reads the files of brokers, clients (Java, librdkafka, Spring Boot), Kafka Streams,
Connect and MirrorMaker 2; Compose, Kubernetes and Strimzi files; the output of kafka-topics
and kafka-configs --describe; and a folder that import wrote. The file - is standard input.
With --bootstrap it asks a live cluster.

Exit codes: 0 no risk of loss, 1 a risk of loss, 2 bad usage or input,
4 a setting that decides loss is unknown or was not understood, or the cluster did not answer.`,
		Example: `  ackproof lint server.properties producer.properties
  ackproof lint --kafka 4.4.0 compose.yaml
  ackproof lint src/main/resources/application.yml
  helm template kafka ./chart | ackproof lint -
  ackproof lint --bootstrap kafka-1:9092,kafka-2:9092
  ackproof lint --bootstrap kafka-1:9093 --command-config client.properties`,
		RunE: func(cmd *cobra.Command, paths []string) (err error) {
			var version lint.Version
			if cmd.Flags().Changed("kafka") {
				version, err = lint.ParseVersion(kafka)
				if err != nil {
					return badUsage("--kafka: %w", err)
				}
			}
			var result *lint.Result
			live := cmd.Flags().Changed("bootstrap")
			hasFiles := len(paths) > 0
			switch {
			case live == hasFiles:
				return badUsage("lint takes either files or --bootstrap HOST:PORT")
			case live:
				result, err = lintCluster(cmd.Context(), version, bootstrap, commandConfig)
			case cmd.Flags().Changed("command-config"):
				return badUsage("--command-config goes with --bootstrap; " +
					"to judge a client's file, give it with no flag")
			default:
				result, err = lint.Files(version, paths...)
			}
			if err != nil {
				return err
			}
			return c.printLint(result, asJSON)
		},
	}
	cmd.Flags().StringVar(&bootstrap, "bootstrap", "",
		"judge the live cluster at these `addresses` (HOST:PORT,...); read-only")
	cmd.Flags().StringVar(&commandConfig, "command-config", "",
		"a Java client's properties `file` with the TLS and SASL settings for --bootstrap")
	cmd.Flags().StringVar(&kafka, "kafka", "",
		"the `version` for defaults and removed keys (default: the files' own, else 4.4.0, or 3.9.2 with ZooKeeper)")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the findings as JSON on standard output, and nothing else there")
	return cmd
}

func lintCluster(ctx context.Context, version lint.Version, bootstrap, commandConfig string) (*lint.Result, error) {
	addresses, err := bootstrapAddresses("--bootstrap", bootstrap)
	if err != nil {
		return nil, err
	}
	auth, err := clientauth.Read(commandConfig)
	if err != nil {
		return nil, err
	}
	return lint.Cluster(ctx, version, auth, addresses...)
}

func (c *cli) printLint(result *lint.Result, asJSON bool) (err error) {
	if asJSON {
		err = result.WriteJSON(c.stdout)
	} else {
		_, err = fmt.Fprint(c.stdout, printable(result.String()))
	}
	if err != nil {
		return err
	}
	switch result.Verdict {
	case lint.Fail:
		return exitCode(exitFail)
	case lint.Inconclusive:
		return exitCode(exitInconclusive)
	default:
		return nil
	}
}
