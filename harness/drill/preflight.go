package drill

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

// preflight checks all that can be checked before the first step. Only if nothing is refused does it create the
// drill's topic, which is its first change to Kafka.
func (c *existingCluster) preflight(
	ctx context.Context, s *scenario.Scenario, progress harness.Progress,
) (refusals []string, err error) {
	if c.Confirm != c.id {
		return []string{c.wrongClusterID()}, nil
	}
	state, err := c.inspect(ctx)
	if err != nil {
		if state.hasDrillTopic() { // The other drill's fault may be the cause of the error.
			return []string{anotherDrillRuns}, nil
		}
		return nil, fmt.Errorf("the cluster's state could not be read, so nothing was touched: %w", err)
	}
	if refusals := c.checkCluster(ctx, s, state); len(refusals) > 0 {
		return refusals, nil
	}
	if refusals := c.reachHosts(ctx, s.Steps, progress); len(refusals) > 0 {
		return refusals, context.Cause(ctx)
	}
	return c.createTopic(ctx, s)
}

func (c *existingCluster) wrongClusterID() string {
	return fmt.Sprintf("The cluster at %s does not have the ID %s, which --confirm-cluster-id names.",
		strings.Join(c.Bootstrap, ","), c.Confirm)
}

// reachHosts finds out how to reach each node and, unless the drill is manual, whether its host can take the steps.
func (c *existingCluster) reachHosts(ctx context.Context, steps []scenario.Step, progress harness.Progress) []string {
	c.endpoints = c.advertisedEndpoints()
	var refusals []string
	switch {
	case c.Containers != nil:
		refusals = c.useContainers(ctx, steps)
	case !c.Manual:
		progress.Doing("starting an agent on each host", nil)
		refusals = c.checkHosts(ctx, steps)
	}
	c.sharePeerPorts()
	return refusals
}

// checkCluster returns every refusal that can be found without asking the hosts.
func (c *existingCluster) checkCluster(ctx context.Context, s *scenario.Scenario, state clusterState) []string {
	refusals := slices.Concat(
		c.checkInventory(), c.checkContainers(ctx, s.Steps), state.problems(), state.unreadable,
		c.checkTopicRights(ctx, drillTopic))
	if state.hasDrillTopic() {
		refusals = append(refusals, anotherDrillRuns)
	}
	if len(refusals) > 0 {
		return refusals
	}
	for _, step := range s.Steps {
		if step.Kind.Traits.Drill.Means == trait.AdminRequest && !c.mayAlterCluster(ctx) {
			refusals = append(refusals,
				step.Name+" needs Alter on the cluster; grant it, or leave the step out with --steps.")
		}
		refusals = append(refusals, c.checkPossibleTargets(step, state)...)
		refusals = append(refusals, c.checkOwnTopicSurvives(step, s.Cases[0].Topic)...)
	}
	return refusals
}

// checkPossibleTargets tries the step wherever it could fall, since roles may move before its turn comes.
func (c *existingCluster) checkPossibleTargets(step scenario.Step, state clusterState) (refusals []string) {
	choices := c.possibleHits(step)
	for _, hit := range choices {
		refusals = append(refusals, state.risks(step, hit, c.AllowBlackout)...)
		if isBlackout(step.Kind.Traits.Drill) && !hit[0].Broker {
			refusals = append(refusals,
				step.Name+" could fall on "+hit[0].Name+", which has no client port; aim it at a broker.")
		}
	}
	targets := nemesis.TargetsOf(step.Fault)
	if len(targets) > 1 || (targets != nil && len(choices) == 0) {
		refusals = append(refusals,
			step.Name+" must aim at one node or one rack: a leader, a follower, a controller, or a node by its name.")
	}
	return refusals
}

// possibleHits lists each set of nodes that the step could hit at once: a single node, or the brokers of a rack.
func (c *existingCluster) possibleHits(step scenario.Step) (hits [][]history.Node) {
	for _, target := range nemesis.TargetsOf(step.Fault) {
		role, rack, _ := strings.Cut(target, ":")
		if trait.DrillRoles[role].WholeRack {
			isAnother := func(brokers []history.Node) bool { return rack != "" && brokers[0].Rack != rack }
			hits = append(hits, slices.DeleteFunc(brokersByRack(c.nodes()), isAnother)...)
			continue
		}
		for _, n := range c.nodes() {
			if n.Name == target || trait.DrillRoles[role].Fits(n, c.spec.ZooKeeper) {
				hits = append(hits, []history.Node{n})
			}
		}
	}
	return hits
}

func (c *existingCluster) possibleTargets(step scenario.Step) []history.Node {
	return slices.Concat(c.possibleHits(step)...)
}

// checkInventory compares the inventory with the cluster's own list of its nodes.
func (c *existingCluster) checkInventory() (refusals []string) {
	if c.Inventory == nil {
		return nil
	}
	file := c.Inventory.File
	if c.Inventory.ClusterID != c.id {
		return []string{fmt.Sprintf("%s is for the cluster %s, which is not this one.", file, c.Inventory.ClusterID)}
	}
	for _, n := range c.nodes() {
		if _, listed := c.inventoryEntry(n.ID); !listed {
			refusals = append(refusals, fmt.Sprintf("%s lacks node %d; add it.", file, n.ID))
		}
	}
	for _, entry := range c.Inventory.Hosts {
		if _, seen := c.addresses[entry.ID]; !seen {
			refusals = append(refusals,
				fmt.Sprintf("Node %d (%s:%d) is down, or is not in the cluster.", entry.ID, file, entry.Line))
		}
	}
	return refusals
}

// checkTopicRights asks before the topic exists, because without Delete the drill could not clean up.
// A cluster that does not tell its rights is not refused.
func (c *existingCluster) checkTopicRights(ctx context.Context, topic string) []string {
	ctx, cancel := context.WithTimeout(ctx, clusterTimeout)
	defer cancel()
	request := kmsg.MetadataRequest{
		Topics:                           []kmsg.MetadataRequestTopic{{Topic: &topic}},
		IncludeTopicAuthorizedOperations: true,
	}
	reply, err := request.RequestWith(ctx, c.kafka)
	if err != nil || len(reply.Topics) != 1 || reply.Topics[0].AuthorizedOperations <= 0 {
		return nil
	}
	needed := map[string]kmsg.ACLOperation{
		"Write":  kmsg.ACLOperationWrite,
		"Read":   kmsg.ACLOperationRead,
		"Delete": kmsg.ACLOperationDelete,
	}
	var missing []string
	for name, operation := range needed {
		if !grants(reply.Topics[0].AuthorizedOperations, operation) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	slices.Sort(missing)
	return []string{
		fmt.Sprintf("The drill lacks rights on the topic %s; grant %s.", topic, strings.Join(missing, " and ")),
	}
}

// mayAlterCluster is true too if the cluster does not tell. The step itself will then find out.
func (c *existingCluster) mayAlterCluster(ctx context.Context) bool {
	const brokerEndpoints = 1
	request := kmsg.DescribeClusterRequest{IncludeClusterAuthorizedOperations: true, EndpointType: brokerEndpoints}
	reply, err := request.RequestWith(ctx, c.kafka)
	if err != nil || reply.ClusterAuthorizedOperations < 0 {
		return true
	}
	return grants(reply.ClusterAuthorizedOperations, kmsg.ACLOperationAlter)
}

// grants reads Kafka's bit field of authorized operations.
func grants(authorized int32, operation kmsg.ACLOperation) bool {
	return authorized&(1<<operation) != 0
}

// checkStep inspects every topic again just before a step, when its targets are known.
func (c *existingCluster) checkStep(ctx context.Context, step scenario.Step, targets []*broker.Node) []string {
	if refusals := c.prepareContainers(ctx, step, targets); len(refusals) > 0 {
		return refusals
	}
	state, err := c.inspect(ctx)
	if err != nil {
		return []string{fmt.Sprintf("The cluster's state could not be read before %s: %v.", step.Name, err)}
	}
	var hit []history.Node
	for _, n := range targets {
		hit = append(hit, n.Node)
	}
	return slices.Concat(state.problems(), state.unreadable, state.risks(step, hit, c.AllowBlackout))
}
