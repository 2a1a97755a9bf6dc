package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/internal/clientauth"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/survey"
	"github.com/ackproof/ackproof/internal/text"
)

func (c *cli) importCommand() *cobra.Command {
	var bootstrap, commandConfig, out string
	cmd := &cobra.Command{
		Use:   "import --bootstrap HOST:PORT --out DIR",
		Short: "Save a live cluster's shape and settings as files, for lint and --config",
		Long: `import only reads from the cluster, and writes no secret.

Exit codes: 0 everything was read, 2 bad usage or input,
4 the cluster did not answer, or part of it could not be read and the files say so.`,
		Example: `  ackproof import --bootstrap kafka-1:9093 --command-config client.properties --out prod
  ackproof lint prod
  ackproof run leader-kill --config prod`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			addresses, err := bootstrapAddresses("--bootstrap", bootstrap)
			if err != nil {
				return err
			}
			if out == "" {
				return badUsage("import needs --out DIR, a new or empty folder")
			}
			if err := survey.CheckFolder(out); err != nil {
				return usageError{err}
			}
			auth, err := clientauth.Read(commandConfig)
			if err != nil {
				return err
			}
			snapshot, err := survey.Take(cmd.Context(), auth, addresses...)
			if err != nil {
				return err
			}
			if err := survey.Save(out, snapshot); err != nil {
				return err
			}
			return c.printImport(out, snapshot)
		},
	}
	cmd.Flags().StringVar(&bootstrap, "bootstrap", "", "read the cluster at these `addresses` (HOST:PORT,...)")
	cmd.Flags().StringVar(&commandConfig, "command-config", "",
		"the client.properties `file` with the cluster's TLS and SASL settings")
	cmd.Flags().StringVar(&out, "out", "", "the `folder` to write: new, empty, or an earlier import")
	return cmd
}

func (c *cli) printImport(dir string, s *kafkaconf.Snapshot) error {
	fmt.Fprintf(c.stdout, "Wrote %s and %s to %s.\n", text.Counted(len(s.Brokers), "broker"),
		text.Counted(len(s.Topics), "topic"), printable(dir))
	if s.Cluster.Kafka != "" {
		fmt.Fprintf(c.stdout, "The requests that it serves are those of Kafka %s. "+
			"A lab made from it runs %s unless you give --kafka.\n",
			s.Cluster.Kafka, s.Cluster.Release())
	}
	fmt.Fprintln(c.stdout, "A topic that this user may not describe is invisible, and so is not in the import.")
	unread := survey.Unread(s)
	for _, line := range unread {
		fmt.Fprintln(c.stdout, "Not read:", printable(line))
	}
	if len(unread) > 0 {
		fmt.Fprintln(c.stdout, "lint cannot pass this import. "+
			"With ACLs, the user needs Describe and DescribeConfigs on the cluster and the topics.")
		return exitWith(exitInconclusive)
	}
	fmt.Fprintln(c.stdout, "Next: ackproof lint", printable(text.Shell(dir)))
	return nil
}
