// Package containers lets a drill act on Kafka nodes that run in containers: Kubernetes pods through kubectl, and the
// services of a Docker Compose project through docker. It uses those commands so that the user's own login works.
//
// A platform finds the nodes, and stops and starts them. For a network fault it starts a helper container in the
// node's network, from the node's own image, and the drill's usual agent and watchdog run there.
package containers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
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
	// The unread are sentences on those that may be Kafka's, but that could not be identified.
	Find(ctx context.Context) (nodes []*Node, unread []string, err error)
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
	// startHelper starts helperScript as root, with NET_ADMIN, in the container's network. It returns its shell.
	startHelper(ctx context.Context) ([]string, error)
	// helperRuns says whether any drill's helper still runs beside the container.
	helperRuns(ctx context.Context) (bool, error)
	// mayHaveRules is false if every helper is known to have undone its fault.
	mayHaveRules() bool
	// address is the container's present IP address.
	address() string

	// prepareKill does what is slow beforehand, so that the time of the kill is known.
	prepareKill(ctx context.Context, n *Node) error
	// stop and kill return what showed that Kafka has ended.
	stop(ctx context.Context) (proof string, err error)
	kill(ctx context.Context, n *Node, details backend.KillDetails) (proof string, err error)
	// start returns once the container runs again.
	start(ctx context.Context) error
}

// Node is one Kafka process, and the container that it runs in. It is a backend.Container.
type Node struct {
	Name string
	process
	// FirstAddress is the IP address that the container had when it was found.
	FirstAddress string
	// Unfit is a sentence on why the node would not come back whole, or empty.
	Unfit string
	// Probed says that a liveness probe may restart the node if its port is blocked.
	Probed bool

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
	// It gives the agent 40 s to arrive.
	helperScript = `i=0; until [ -d ` + helperDir + ` ] || [ $i -ge 200 ]; do sleep 0.2; i=$((i+1)); done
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
	n.pid, n.endsContainer = found.pid, found.endsContainer

	switch means {
	case trait.Firewall:
		return n.startAgent(ctx)
	case trait.KillSignal:
		return n.prepareKill(ctx, n)
	default:
		return nil
	}
}

func (n *Node) openAgent(ctx context.Context) error {
	n.closeAgent()
	shell, err := n.startHelper(ctx)
	if err != nil {
		return fmt.Errorf("no helper container could be started: %w", err)
	}
	route := attached.Route{Prefix: text.Shell(shell...), Dir: helperDir}
	if n.agent, err = attached.Open(ctx, route, wire.Service{ClusterID: n.ClusterID, NodeID: n.ID}); err != nil {
		// No fault is in force yet, so the helper may end. If this fails too, Heal says so.
		_, _ = output(context.WithoutCancel(ctx), nil, append(shell, "rm", "-rf", helperDir)...)
	}
	return err
}

// startAgent opens an agent that is able to apply rules.
func (n *Node) startAgent(ctx context.Context) error {
	if err := n.openAgent(ctx); err != nil {
		return err
	}
	view, err := wire.Look.Call(ctx, n.agent.Client, wire.Nothing{})
	switch {
	case err != nil:
		return err
	case view.NoFirewall != "":
		return fmt.Errorf("the agent cannot change the firewall (%s); the kernel needs nftables", view.NoFirewall)
	case len(view.Left) > 0:
		return fmt.Errorf("it still has %s; run `ackproof drill --heal`", strings.Join(view.Left, " and "))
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
	if _, err := wire.Undo.Call(ctx, n.agent.Client, id); err != nil {
		// The helper may have been killed, and its watchdog with it.
		_, err = n.removeRules(ctx)
		return err
	}
	return n.verifyNoRules(ctx)
}

func (n *Node) verifyNoRules(ctx context.Context) error {
	view, err := wire.Look.Call(ctx, n.agent.Client, wire.Nothing{})
	if err == nil && len(view.Left) > 0 {
		return fmt.Errorf("it still has %s", strings.Join(view.Left, " and "))
	}
	return err
}

// Stop ends Kafka gracefully, and says what showed that.
func (n *Node) Stop(ctx context.Context) (string, error) { return n.stop(ctx) }

// Kill ends Kafka at once, and says what showed that.
func (n *Node) Kill(ctx context.Context, details backend.KillDetails) (string, error) {
	return n.kill(ctx, n, details)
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

// Heal removes the rules of a helper that was killed, and waits until Kafka runs and no helper does.
// It says what it saw.
func (n *Node) Heal(ctx context.Context) (string, error) {
	n.Close()
	err := n.awaitAlone(ctx)
	var done []string
	if err == nil && n.mayHaveRules() {
		done, err = n.removeRules(ctx)
	}
	done = append(done, "no helper container of a drill runs", fmt.Sprintf("Kafka runs as process %d", n.pid))
	return fmt.Sprintf("%s: %s.", n.Name, strings.Join(done, "; ")), err
}

func (n *Node) awaitAlone(ctx context.Context) error {
	return await(ctx, func() error {
		helperRuns, err := n.helperRuns(ctx)
		if err != nil || helperRuns {
			return cmp.Or(err, errors.New("a helper container still runs beside it"))
		}
		found, err := findProcess(ctx, n.shell())
		n.pid = found.pid
		return err
	})
}

func (n *Node) removeRules(ctx context.Context) (done []string, err error) {
	if err := n.openAgent(ctx); err != nil {
		return nil, err
	}
	if done, err = wire.Heal.Call(ctx, n.agent.Client, wire.Nothing{}); err == nil {
		err = n.verifyNoRules(ctx)
	}
	n.closeAgent()
	return done, cmp.Or(err, n.awaitAlone(ctx))
}

// HoldsTopic says whether the node has the first partition of a topic on its disk.
func (n *Node) HoldsTopic(ctx context.Context, topic string) bool {
	return slices.ContainsFunc(n.dirs, func(dir string) bool {
		_, err := output(ctx, nil, append(n.shell(), "ls", "-d", path.Join(dir, topic+"-0"))...)
		return err == nil
	})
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
