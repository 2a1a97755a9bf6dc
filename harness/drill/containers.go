package drill

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/clock"
	"github.com/ackproof/ackproof/internal/containers"
	"github.com/ackproof/ackproof/internal/trait"
)

// usualClientPort is where a drill looks for the brokers in containers, if it is given no bootstrap address.
const usualClientPort = "9092"

// foundContainers are the containers of a Target that run Kafka.
type foundContainers struct {
	nodes []*containers.Node
	// unread has a sentence on each further container that could not be identified.
	unread []string
}

// findContainers also gives the target its bootstrap addresses, if it has none.
func (t *Target) findContainers(ctx context.Context) (found foundContainers, err error) {
	if t.Containers == nil {
		return found, nil
	}
	if found.nodes, found.unread, err = t.Containers.Find(ctx); err != nil {
		return found, err
	}
	if len(found.nodes) == 0 && (t.Bootstrap == nil || found.unread == nil) {
		problem := "none was seen to run Kafka, so nothing was touched. " + strings.Join(found.unread, " ")
		return found, &scenario.Error{File: t.Containers.String(), Problem: strings.TrimSuffix(problem, ". ")}
	}
	if t.Bootstrap == nil {
		for _, n := range found.nodes {
			t.Bootstrap = append(t.Bootstrap, net.JoinHostPort(n.FirstAddress, usualClientPort))
		}
	}
	return found, nil
}

// container returns the container that runs a node of this cluster, or nil.
func (c *existingCluster) container(id int32) *containers.Node {
	for _, n := range c.found.nodes {
		if n.ClusterID == c.id && n.ID == id {
			return n
		}
	}
	return nil
}

// dial follows a container that came back with a new IP address, which matters where brokers advertise those.
func (c *existingCluster) dial(ctx context.Context, network, address string) (net.Conn, error) {
	ip, port, _ := net.SplitHostPort(address)
	inUse := slices.ContainsFunc(c.found.nodes, func(n *containers.Node) bool { return n.Address() == ip })
	for _, n := range c.found.nodes {
		if n.FirstAddress == ip && !inUse && n.Address() != "" {
			address = net.JoinHostPort(n.Address(), port)
		}
	}
	return c.Login.Dial(ctx, network, address)
}

// checkContainers compares the containers with the cluster's own list of its nodes, and tries each step as a dry run.
func (c *existingCluster) checkContainers(ctx context.Context, steps []scenario.Step) []string {
	if c.Containers == nil {
		return nil
	}
	refusals := slices.Clone(c.found.unread)
	for _, n := range c.found.nodes {
		_, isMember := c.addresses[n.ID]
		switch {
		case n.ClusterID == c.id && n.Unfit != "":
			refusals = append(refusals, n.Unfit)
		case n.ClusterID != c.id:
			refusals = append(refusals, fmt.Sprintf("%s runs a node of another cluster, %s; name only those of %s.",
				n.Name, n.ClusterID, c.id))
		case !isMember || c.container(n.ID) != n:
			refusals = append(refusals, fmt.Sprintf("%s runs node %d, which is not in the cluster.", n.Name, n.ID))
		}
	}
	for _, n := range c.nodes() {
		if c.container(n.ID) == nil {
			refusals = append(refusals, fmt.Sprintf("Node %d was not found among %s.", n.ID, c.Containers))
		}
	}
	if refusals == nil {
		refusals = c.Containers.Unsettled(ctx)
	}
	if refusals == nil {
		refusals = c.Containers.Check(ctx, c.needs(steps))
	}
	return refusals
}

// needs lists what the steps may do to which containers.
func (c *existingCluster) needs(steps []scenario.Step) (needs []containers.Need) {
	for _, step := range steps {
		for _, n := range c.containersOf(c.possibleTargets(step)) {
			needs = append(needs, containers.Need{Means: step.Kind.Traits.Drill.Means, Node: n})
		}
	}
	return needs
}

func (c *existingCluster) containersOf(nodes []history.Node) (found []*containers.Node) {
	for _, n := range nodes {
		if container := c.container(n.ID); container != nil {
			found = append(found, container)
		}
	}
	return found
}

// useContainers has the run act on the nodes through their containers.
func (c *existingCluster) useContainers(ctx context.Context, steps []scenario.Step) (refusals []string) {
	var versions []string
	for _, n := range c.nodes() {
		c.endpoints[n.ID].Container = c.container(n.ID)
		versions = append(versions, c.container(n.ID).Version)
		if !n.Broker {
			continue
		}
		if refusal := c.checkBrokerConfig(ctx, n); refusal != "" {
			return []string{refusal}
		}
	}
	c.useVersions(versions)

	// An agent is tried once, so that its failure does not end the drill after other faults.
	for _, need := range c.needs(steps) {
		if need.Means == trait.Firewall {
			defer need.Node.Close()
			if err := need.Node.Prepare(ctx, need.Means); err != nil {
				return []string{fmt.Sprintf("%s cannot take firewall rules: %v.", need.Node.Name, err)}
			}
			break
		}
	}
	return nil
}

// prepareContainers says why a step may not hit its targets now. Otherwise it gets them ready, and harms nothing.
func (c *existingCluster) prepareContainers(ctx context.Context, step scenario.Step, targets []*broker.Node) []string {
	if c.Containers == nil {
		return nil
	}
	// Kubernetes takes a while to see that a pod is ready again, and to allow the next eviction.
	const settleTime = time.Minute
	var needs []containers.Need
	for _, n := range targets {
		needs = append(needs, containers.Need{Means: step.Kind.Traits.Drill.Means, Node: c.container(n.ID)})
	}
	for started := time.Now(); ; {
		refusals := c.Containers.Unsettled(ctx)
		if refusals == nil {
			refusals = c.Containers.Check(ctx, needs)
		}
		if refusals == nil {
			break
		}
		if time.Since(started) > settleTime || !clock.Sleep(ctx, pollInterval) {
			return refusals
		}
	}

	// Images and tutorials give many clusters one ID, so that alone does not show that these are the cluster's nodes.
	if !slices.ContainsFunc(c.found.nodes, func(n *containers.Node) bool { return n.HoldsTopic(ctx, drillTopic) }) {
		const refusal = "None of %s holds the topic %s, so --bootstrap leads to another cluster with the same ID."
		return []string{fmt.Sprintf(refusal, c.Containers, drillTopic)}
	}
	for _, need := range needs {
		if err := need.Node.Prepare(ctx, need.Means); err != nil {
			return []string{fmt.Sprintf("%s cannot run on %s: %v.", step.Name, need.Node.Name, err)}
		}
	}
	return nil
}

// containerHealTime covers an agent's lease, and a container that is starting again.
const containerHealTime = time.Minute

// awaitContainers finds the containers, and gives any that a dead drill has stopped the time to come back.
func (t *Target) awaitContainers(ctx context.Context) (foundContainers, error) {
	for started := time.Now(); ; {
		found, err := t.findContainers(ctx)
		late := time.Since(started) > containerHealTime
		if err != nil || found.unread == nil || late || !clock.Sleep(ctx, time.Second) {
			return found, err
		}
	}
}

// heal returns a sentence on what was seen in each container, once the drill has left it.
func (f foundContainers) heal(ctx context.Context) (proof []string, clean bool) {
	ctx, cancel := clock.WithTimeout(ctx, containerHealTime)
	defer cancel()
	proof = make([]string, len(f.nodes))
	errs := make([]error, len(f.nodes))
	inParallel(f.nodes, func(i int, n *containers.Node) {
		if proof[i], errs[i] = n.Heal(ctx); errs[i] != nil {
			proof[i] = fmt.Sprintf("%s was NOT seen to be clean: %v. Restarting its container, or deleting its pod, "+
				"removes any rule.", n.Name, errs[i])
		}
	})
	return append(proof, f.unread...), errors.Join(errs...) == nil && f.unread == nil
}
