package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/harness/suite"
	"github.com/ackproof/ackproof/internal/twin"
	"github.com/ackproof/ackproof/reports"
)

type upFlags struct {
	*cli
	lab                labFlags
	cluster            broker.Spec
	topic              scenario.Topic
	labName, topicName string
	output             outputFlags
}

func (c *cli) upCommand() *cobra.Command {
	f := upFlags{cli: c}
	cmd := &cobra.Command{
		Use:   "up [-- COMMAND...]",
		Short: "Keep a lab running for your own clients, until Ctrl-C or down",
		Long: "up prints the lab's bootstrap address on standard output, and stays in the foreground.\n" +
			"With a command, it runs and records that application, and judges it after `ackproof down`.",
		Args: beforeDash(cobra.NoArgs),
		RunE: f.run,
	}
	f.lab.addTo(cmd)
	f.lab.addRecordFlagsTo(cmd)
	f.output.addTo(cmd)
	nameFlag(cmd, &f.labName)
	flags := cmd.Flags()
	flags.IntVar(&f.cluster.Brokers, "brokers", 0, "how many brokers (default: as in --config, or 3)")
	flags.IntVar(&f.cluster.Controllers, "controllers", 0,
		"how many dedicated controllers (default: as in --config, or 1)")
	flags.StringVar(&f.cluster.Timers, "timers", "short", "short, for quick failovers, or default, for Kafka's own")
	flags.IntVar(&f.cluster.FirstPort, "port", 0,
		"the first broker's port on 127.0.0.1; the others follow (default: any free ones)")
	flags.StringVar(&f.topicName, "topic", "ackproof", "the topic to create")
	flags.IntVar(&f.topic.Partitions, "partitions", 0, "the topic's partitions (default: as in --config, or 1)")
	flags.IntVar(&f.topic.MinISR, "min-isr", 0, "the topic's min.insync.replicas (default 2)")
	return cmd
}

func (f *upFlags) run(cmd *cobra.Command, args []string) error {
	_, command := splitAtDash(cmd, args)
	if err := f.lab.useApplication(cmd, command); err != nil {
		return err
	}
	application := f.lab.overrides.Application
	if application == nil && (cmd.Flags().Changed("out") || f.output.json) {
		return badUsage("--out and --json are for the verdict on an application; give its command after --")
	}
	if err := f.lab.readFiles(); err != nil {
		return err
	}
	f.lab.overrides.MinISR = f.topic.MinISR
	s, err := scenario.ForLab("up", f.cluster, f.topic, f.lab.overrides)
	if err := errors.Join(err, broker.CheckTopicName(f.topicName)); err != nil {
		return usageError{err}
	}
	if f.cluster.FirstPort < 0 || f.cluster.FirstPort+s.Cluster.Brokers > 1<<16 {
		return badUsage("--port leaves no room for a port for each broker; use one from 1024 to 65000")
	}
	imported := twin.Plan(s)
	topicFromFlags := slices.ContainsFunc([]string{"topic", "partitions", "min-isr"}, cmd.Flags().Changed)
	if name, topic, found := imported.OwnTopic(); found && !topicFromFlags {
		f.topicName = name
		s.Cases[0].Topic = topic
	}
	listener, err := listenForRequests(f.labName)
	if err != nil {
		return err
	}
	defer listener.Close()
	if application != nil {
		application.Topic = f.topicName
		return f.judgeApplication(cmd.Context(), s, imported, listener)
	}
	shown := startProgress(f.stderr)
	defer shown.close()
	runner := harness.Runner{Runtime: f.lab.where.Runtime, Progress: shown, Testbed: f.testbed}
	session, err := runner.Up(cmd.Context(), s, f.topicName)
	if err != nil {
		return err
	}
	if err := f.announce(cmd.Context(), session, imported, shown); err != nil {
		return errors.Join(err, session.Close())
	}
	down := serveUntilDown(cmd.Context(), listener, session)
	shown.Doing("removing the lab", nil)
	err = session.Close()
	down.reply(err)
	return errors.Join(session.Failure(), err)
}

// judgeApplication makes a run whose faults come from inject commands, and which a down command ends.
func (f *upFlags) judgeApplication(
	ctx context.Context, s *scenario.Scenario, imported *twin.Twin, listener net.Listener,
) error {
	var down downRequest
	verdict := f.runAndConclude(f.output, func(out string, shown *progress) (reports.Result, error) {
		job := suite.Job{
			Runtime: f.lab.where.Runtime, Scenarios: []*scenario.Scenario{s}, Out: out, Testbed: f.testbed,
			Shard: 1, Shards: 1, Repeat: 1,
			Operator: func(ctx context.Context, session *harness.Session) error {
				if err := f.announce(ctx, session, imported, shown); err != nil {
					return err
				}
				down = serveUntilDown(ctx, listener, session)
				return context.Cause(ctx)
			},
		}
		return job.Run(ctx, shown)
	})
	down.reply(verdict)
	return verdict
}

// announce finishes the lab, and prints its address.
func (f *upFlags) announce(ctx context.Context, session *harness.Session, imported *twin.Twin, shown *progress) error {
	if err := imported.Finish(ctx, session.Cluster); err != nil {
		return err
	}
	for _, note := range imported.Notes {
		shown.Note(note)
	}
	shown.Note("the lab is up, with the topic " + f.topicName +
		"; try `ackproof inject kill`, and end with `ackproof down` or Ctrl-C")
	shown.idle()
	screen := f.stdout
	if f.output.json {
		screen = f.stderr
	}
	fmt.Fprintln(screen, strings.Join(session.Bootstrap(), ","))
	return nil
}

func (c *cli) downCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use:   "down",
		Short: "Remove the lab that `ackproof up` started",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			conn, err := sendRequest(name, labRequest{Down: true})
			if err != nil {
				return err
			}
			defer conn.Close() //nolint:errcheck // The reply has been read.
			if _, err := c.receiveReply(conn); err != nil {
				return err
			}
			fmt.Fprintln(c.stderr, "the lab is gone")
			return nil
		},
	}
	nameFlag(cmd, &name)
	return cmd
}
