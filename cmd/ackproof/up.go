package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/twin"
	"github.com/ackproof/ackproof/internal/wire"
)

func upCommand() *cobra.Command {
	var lab labFlags
	var cluster broker.Spec
	var topic scenario.Topic
	var name, topicName string
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Keep a lab running for your own clients, until Ctrl-C or down",
		Long:  "up prints the lab's bootstrap address, alone on a line of standard output, and stays in the foreground.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := lab.settle(); err != nil {
				return err
			}
			lab.overrides.MinISR = topic.MinISR
			s, err := scenario.ForLab("up", cluster, topic, lab.overrides)
			if err = errors.Join(err, broker.CheckTopicName(topicName)); err != nil {
				return usageError{err}
			}
			if cluster.FirstPort < 0 || cluster.FirstPort+s.Cluster.Brokers > 1<<16 {
				return badUsage("--port leaves no room for a port for each broker; use one from 1024 to 65000")
			}
			imported := twin.Plan(s)
			ownTopic := slices.ContainsFunc([]string{"topic", "partitions", "min-isr"}, cmd.Flags().Changed)
			if name, topic, found := imported.OwnTopic(); found && !ownTopic {
				topicName, s.Cases[0].Topic = name, topic
			}
			control, err := listenForOrders(name)
			if err != nil {
				return err
			}
			defer control.Close()
			shown := startProgress()
			defer shown.close()
			session, err := harness.Up(cmd.Context(), lab.where.Runtime, s, topicName, shown)
			if err != nil {
				return err
			}
			if err := imported.Finish(cmd.Context(), session.Cluster); err != nil {
				return errors.Join(err, session.Close())
			}
			for _, note := range imported.Notes {
				shown.Note(note)
			}
			shown.Note(fmt.Sprintf("the lab is up, with the topic %s; try `ackproof inject kill`, and end with `ackproof down` or Ctrl-C", topicName))
			shown.idle()
			fmt.Println(strings.Join(session.Bootstrap(), ","))
			return serveOrders(cmd.Context(), control, session, shown)
		},
	}
	lab.addTo(cmd)
	nameFlag(cmd, &name)
	flags := cmd.Flags()
	flags.IntVar(&cluster.Brokers, "brokers", 0, "how many brokers (default: as in --config, or 3)")
	flags.IntVar(&cluster.Controllers, "controllers", 0, "how many dedicated controllers (default: as in --config, or 1)")
	flags.StringVar(&cluster.Timers, "timers", "short", "short, for quick failovers, or default, for Kafka's own")
	flags.IntVar(&cluster.FirstPort, "port", 0, "the first broker's port on 127.0.0.1; the others follow (default: any free ones)")
	flags.StringVar(&topicName, "topic", "ackproof", "the topic to create")
	flags.IntVar(&topic.Partitions, "partitions", 0, "its partitions (default: as in --config, or 1)")
	flags.IntVar(&topic.MinISR, "min-isr", 0, "its min.insync.replicas (default 2)")
	return cmd
}

// serveOrders keeps the lab until it is told to go, and then removes it.
func serveOrders(ctx context.Context, control net.Listener, session *harness.Session, shown *progress) error {
	ctx, goDown := session.UntilFailure(ctx)
	defer goDown()
	removed := sync.OnceValue(func() error {
		shown.Doing("removing the lab", nil)
		return session.Close()
	})
	var serving sync.WaitGroup
	context.AfterFunc(ctx, func() { control.Close() })
	for {
		conn, err := control.Accept()
		if err != nil {
			break
		}
		serving.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { _ = conn.SetReadDeadline(time.Now()) })()
			switch request, err := wire.Receive[order](conn); {
			case err != nil:
			case request.Down:
				goDown()
				_ = wire.Send(conn, answerTo(removed()))
			default:
				serveFault(ctx, conn, session, request)
			}
		})
	}
	serving.Wait()
	return errors.Join(session.Failure(), removed())
}

// serveFault holds a fault for as long as it was asked to, and no longer than the asker's connection lasts.
func serveFault(ctx context.Context, conn net.Conn, session *harness.Session, request order) {
	fault, err := session.Inject(ctx, request.Topic, request.Fault)
	if err != nil {
		_ = wire.Send(conn, answerTo(err))
		return
	}
	_ = wire.Send(conn, answer{Summary: fault.Summary})
	if !fault.Instant {
		_ = conn.SetReadDeadline(time.Now().Add(request.For))
		if ctx.Err() == nil {
			_, _ = io.Copy(io.Discard, conn)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	record, err := fault.Heal(ctx)
	outcome := answerTo(err)
	outcome.Fault = record
	_ = wire.Send(conn, outcome)
}

func downCommand() *cobra.Command {
	var name string
	cmd := &cobra.Command{
		Use: "down", Short: "Remove the lab that up is keeping", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			conn, err := sendOrder(name, order{Down: true})
			if err != nil {
				return err
			}
			defer conn.Close() //nolint:errcheck // the answer has been read
			if _, err := receiveAnswer(conn); err != nil {
				return err
			}
			fmt.Fprintln(os.Stderr, "the lab is gone")
			return nil
		},
	}
	nameFlag(cmd, &name)
	return cmd
}
