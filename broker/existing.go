package broker

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// Existing is a cluster that ackproof did not start.
type Existing struct {
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// ClientOptions are what every client needs in order to log in.
	ClientOptions []kgo.Opt
	// Topic is the only one that is watched. Whoever attaches creates it.
	Topic string
	// Hosts has an entry for each node of the Spec.
	Hosts map[int32]*Host
	// QuorumHidden says that the cluster does not tell which KRaft controller is active.
	QuorumHidden bool
	// Leave is called by Close, once nothing uses the hosts any more.
	Leave func() error
}

// Host is where one node of an existing cluster runs.
type Host struct {
	// Endpoint is a broker's advertised address.
	Endpoint string
	// Agent is nil where the operator causes the faults. Alive ends when it is lost.
	Agent *wire.Client
	Alive context.Context
	// ClientPort is the port behind Endpoint, Ports are those of all the node's listeners, and PeerPorts those that it connects to.
	ClientPort       uint16
	Ports, PeerPorts []uint16
	// Rest is how long a killed broker must stay down.
	Rest time.Duration
}

// Attach starts to watch an existing cluster. Close it.
func Attach(spec Spec, existing Existing) (*Cluster, error) {
	c := newCluster(spec, Discard{})
	c.existing = &existing
	for _, n := range c.nodes {
		if n.Host = existing.Hosts[n.ID]; n.Host.Agent != nil {
			n.Agent = n.Host.Agent
			context.AfterFunc(n.Host.Alive, func() {
				c.fail(fmt.Errorf("%s's agent is lost, and its watchdog undoes any fault: %w", n.Name, context.Cause(n.Host.Alive)))
			})
		}
	}
	return c, c.observer.start()
}

// ClientOptions are what a client needs besides Seeds and Dial.
func (c *Cluster) ClientOptions() []kgo.Opt {
	if c.existing == nil {
		return nil
	}
	return slices.Clone(c.existing.ClientOptions)
}

func (c *Cluster) detach() error {
	c.stop()
	c.background.Wait()
	for _, n := range c.Brokers() {
		if n.admin != nil {
			n.admin.Close()
		}
	}
	return c.existing.Leave()
}

// ExitUnseen is the exit code of a process that is not the agent's child.
const ExitUnseen = -2

// stopService is never cut short, or the undo could overtake it.
func (n *Node) stopService(ctx context.Context, how Ending) (int, error) {
	n.setDowns(1)
	stopping := wire.Stopping{Kill: how == Kill}
	if stopping.Kill {
		stopping.Rest = n.Host.Rest
	}
	if _, err := wire.Stop.Call(context.WithoutCancel(ctx), n.Agent, stopping); err != nil {
		return history.None, err
	}
	n.record(history.Exited)
	return ExitUnseen, nil
}

func (n *Node) startService(ctx context.Context) error {
	if _, err := wire.Undo.Call(ctx, n.Agent, 0); err != nil {
		return err
	}
	n.setDowns(0)
	n.record(history.Started)
	return nil
}

func (n *Node) setDowns(downs int) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.downs = downs
}

// watchQuorum asks through a few brokers, since a controller's own listener is not for clients. A broker can be stuck
// for 30 s on a controller that is cut off, so a newer election is also taken from the controllers' own files.
func (o *observer) watchQuorum() error {
	c := o.cluster
	if c.spec.ZooKeeper || c.existing.QuorumHidden {
		return nil
	}
	const enough = 3
	for _, n := range c.Brokers()[:min(enough, c.spec.Brokers)] {
		err := o.watch(n, ClientPort, func(ctx context.Context, via kmsg.Requestor) {
			quorum, err := AskQuorum(ctx, via)
			o.sawQuorum(n, quorum, err == nil)
		})
		if err != nil {
			return err
		}
	}
	for _, n := range c.controllers() {
		if n.Agent != nil {
			o.poll(func(ctx context.Context) {
				vote, err := wire.Vote.Call(ctx, n.Agent, wire.Nothing{})
				o.sawVote(n, vote, err == nil)
			}, func() {})
		}
	}
	return nil
}

func (o *observer) sawQuorum(via *Node, quorum Quorum, answered bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	before := o.confirmed
	if quorum.Leader.Epoch > before.Epoch {
		o.confirmed = quorum.Leader
	}
	if o.setClaim(witness{node: via.ID}, quorum.Leader); !answered || quorum.Leader.Epoch < before.Epoch {
		return
	}
	for _, n := range o.cluster.controllers() {
		if !n.Broker {
			if o.confirmed != before && n.ID != before.ID && o.reachable[n.ID] { // nobody could vouch for it during the election
				o.answered[n.ID] = time.Now()
			}
			lag, following := quorum.Lags[n.ID]
			if o.setReachable(n, following); following {
				o.answered[n.ID] = time.Now().Add(-lag)
			}
		}
	}
}

func (o *observer) sawVote(n *Node, vote wire.Election, read bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	claim := noController
	if read && vote.Leader == n.ID && vote.Epoch > o.confirmed.Epoch && o.confirmed.Epoch > 0 {
		claim = history.Controller{ID: vote.Leader, Epoch: vote.Epoch}
	}
	o.setClaim(witness{node: n.ID, file: true}, claim)
}

// pingVoter takes the quorum's word.
func (n *Node) pingVoter() error {
	if !n.Answers() {
		return errors.New("it has not caught up with the quorum")
	}
	return nil
}
