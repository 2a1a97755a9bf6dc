// Package containers lets a drill act on Kafka nodes that run in containers: Kubernetes pods through kubectl, and the
// services of a Docker Compose project through docker. It uses those commands so that the user's own login works.
//
// A platform finds the nodes, and stops and starts them. For a network fault it starts a helper container in the
// node's network, from the node's own image, and the drill's usual agent and watchdog run there.
package containers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/ackproof/ackproof/broker/attached"
	"github.com/ackproof/ackproof/internal/backend"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

// Platform is where a cluster's containers run.
type Platform interface {
	// String names the containers that are meant, as in "the Compose project kafka".
	String() string
	// Find looks into every container that is meant, and changes nothing. It returns those that run Kafka.
	// The refusals are sentences on why no fault may be caused.
	Find(ctx context.Context) (nodes []*Node, refusals []string, err error)
	// Unsettled says why no fault may be caused just now, as during a roll-out.
	Unsettled(ctx context.Context) (refusals []string)
	// Check says why the faults could not be caused or undone. It changes nothing.
	Check(ctx context.Context, needs []Need) (refusals []string)
	// Rights words the rights that the faults need. On Kubernetes, role is the smallest Role that has them.
	Rights(needs []Need) (sentences []string, role string)
	// Words say how a fault is caused on any of the nodes, and how it is undone.
	Words(means trait.Means, nodes []*Node) (action, undo string)
}

// Need is a way in which a step may act on a node.
type Need struct {
	Means trait.Means
	Node  *Node
}

// container is what a platform can do to the container of one node.
type container interface {
	// shell is a command that runs its further arguments in the container, with their standard input.
	shell() []string
	// startHelper starts helperScript as root, with NET_ADMIN, in the container's network. It returns the helper's shell.
	startHelper(ctx context.Context) ([]string, error)
	// helperRuns says whether any drill's helper still runs beside the container.
	helperRuns(ctx context.Context) (bool, error)
	// address is the container's present IP address.
	address() string

	// prepareKill does what is slow beforehand, so that the time of the kill is known.
	prepareKill(ctx context.Context, n *Node) error
	// stop and kill return what showed that Kafka has ended. The isolation is for a kill that has no other way.
	stop(ctx context.Context) (proof string, err error)
	kill(ctx context.Context, n *Node, isolation []wire.Rule) (proof string, err error)
	// start returns once the container runs again.
	start(ctx context.Context) error
}

// Node is one Kafka process, and the container that it runs in. It is a backend.Container.
type Node struct {
	Name string
	process
	// FirstAddress is the IP address that the container had when it was found.
	FirstAddress string

	container
	// agent runs in a helper container. It is nil unless a network fault has been prepared.
	agent *attached.Conn
	// votes reads the controller's quorum-state file. It is nil until that is asked for, and after a failure.
	votes   *session
	votesMu sync.Mutex
}

const (
	// helperPrefix starts the name of every helper container.
	helperPrefix = "ackproof-"
	// helperDir holds the agent and its journal. It is gone once the agent has exited and its fault is undone.
	helperDir = "/tmp/ackproof"
	// helperScript outlives the agent and its watchdog, because its end would kill both and leave their rules in force.
	// It gives the agent three minutes to arrive.
	helperScript = `i=0; until [ -d ` + helperDir + ` ] || [ $i -ge 900 ]; do sleep 0.2; i=$((i+1)); done
while [ -d ` + helperDir + ` ]; do sleep 1; done`
)

// Address is the container's IP address, as last seen.
func (n *Node) Address() string { return n.address() }

// Prepare gets the node ready for a fault, so that causing it takes no more than a moment. It harms nothing.
func (n *Node) Prepare(ctx context.Context, means trait.Means) error {
	found, err := findProcess(ctx, n.shell())
	switch {
	case err != nil:
		return err
	case found.ClusterID != n.ClusterID || found.ID != n.ID:
		return fmt.Errorf("it no longer runs node %d", n.ID)
	}
	n.pid = found.pid

	switch means {
	case trait.Firewall:
		return n.startAgent(ctx)
	case trait.KillSignal:
		return n.prepareKill(ctx, n)
	default:
		return nil
	}
}

func (n *Node) startAgent(ctx context.Context) error {
	n.closeAgent()
	shell, err := n.startHelper(ctx)
	if err != nil {
		return fmt.Errorf("no helper container could be started: %w", err)
	}
	route := attached.Route{Prefix: text.Shell(shell...), Dir: helperDir}
	if n.agent, err = attached.Open(ctx, route, wire.Service{ClusterID: n.ClusterID, NodeID: n.ID}); err != nil {
		return err
	}
	view, err := wire.Look.Call(ctx, n.agent.Client, wire.Nothing{})
	switch {
	case err != nil:
		return err
	case view.NoFirewall != "":
		return fmt.Errorf("the agent cannot change the firewall (%s); the kernel needs nftables", view.NoFirewall)
	case len(view.Left) > 0:
		return fmt.Errorf("it still has %s, of another drill; restart it", strings.Join(view.Left, " and "))
	}
	return nil
}

func (n *Node) closeAgent() {
	if n.agent != nil {
		n.agent.Close()
		n.agent = nil
	}
}

var errNotPrepared = errors.New("no agent runs beside the container")

// ApplyFault puts firewall rules in force, until UndoFault or until the agent's lease runs out.
func (n *Node) ApplyFault(ctx context.Context, fault wire.Fault) error {
	if n.agent == nil {
		return errNotPrepared
	}
	_, err := wire.Apply.Call(ctx, n.agent.Client, fault)
	return err
}

// MeasureFault reads the rules' counters.
func (n *Node) MeasureFault(ctx context.Context, id int) (wire.Evidence, error) {
	if n.agent == nil {
		return wire.Evidence{}, errNotPrepared
	}
	return wire.Measure.Call(ctx, n.agent.Client, id)
}

// UndoFault removes the rules, sees that they are gone, and lets the helper container end.
func (n *Node) UndoFault(ctx context.Context, id int) error {
	if n.agent == nil {
		return errNotPrepared
	}
	defer n.closeAgent()
	_, err := wire.Undo.Call(ctx, n.agent.Client, id)
	if err != nil {
		return err
	}
	view, err := wire.Look.Call(ctx, n.agent.Client, wire.Nothing{})
	if err == nil && len(view.Left) > 0 {
		return fmt.Errorf("it still has %s", strings.Join(view.Left, " and "))
	}
	return err
}

// Stop ends Kafka, and says what showed that.
func (n *Node) Stop(ctx context.Context, how backend.Ending, isolation []wire.Rule) (string, error) {
	if how == backend.Kill {
		return n.kill(ctx, n, isolation)
	}
	return n.stop(ctx)
}

// Start returns once the container runs again.
func (n *Node) Start(ctx context.Context) error { return n.start(ctx) }

// Close ends whatever the drill runs in the container or beside it.
func (n *Node) Close() {
	n.closeAgent()
	n.votesMu.Lock()
	defer n.votesMu.Unlock()
	n.votes.close()
	n.votes = nil
}

// VerifyClean waits until no helper runs beside the container and Kafka runs in it, and says so.
func (n *Node) VerifyClean(ctx context.Context) (string, error) {
	n.Close()
	var found process
	err := await(ctx, func() (err error) {
		helperRuns, err := n.helperRuns(ctx)
		if err == nil && helperRuns {
			return errors.New("a helper container still runs beside it")
		}
		if err == nil {
			found, err = findProcess(ctx, n.shell())
		}
		return err
	})
	return fmt.Sprintf("%s: no helper container of a drill runs; Kafka runs as process %d.", n.Name, found.pid), err
}

// needing lists each node on which a step may use one of those means, once.
func needing(needs []Need, means ...trait.Means) (nodes []*Node) {
	for _, need := range needs {
		if slices.Contains(means, need.Means) && !slices.Contains(nodes, need.Node) {
			nodes = append(nodes, need.Node)
		}
	}
	return nodes
}
