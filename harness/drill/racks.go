package drill

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

// aimsAtRack says whether a step takes all the brokers of a rack at once.
func aimsAtRack(step scenario.Step) bool {
	return slices.ContainsFunc(nemesis.TargetsOf(step.Fault), func(target string) bool {
		role, _, _ := strings.Cut(target, ":")
		return trait.DrillRoles[role].WholeRack
	})
}

// brokersByRack lists the brokers of each rack. It is nil unless every broker is in one of several racks.
func brokersByRack(nodes []history.Node) [][]history.Node {
	inRack := map[string][]history.Node{}
	for _, n := range nodes {
		if n.Broker {
			inRack[n.Rack] = append(inRack[n.Rack], n)
		}
	}
	if len(inRack) < 2 || inRack[""] != nil {
		return nil
	}
	var racks [][]history.Node
	for _, name := range slices.Sorted(maps.Keys(inRack)) {
		racks = append(racks, inRack[name])
	}
	return racks
}

// checkOwnTopicSurvives refuses a rack's loss that the drill's own topic, which does not exist yet, could not take.
func (c *existingCluster) checkOwnTopicSurvives(step scenario.Step, topic scenario.Topic) []string {
	racks := len(brokersByRack(c.nodes()))
	if !aimsAtRack(step) || racks == 0 {
		return nil
	}
	if mostInOne := (topic.Replication + racks - 1) / racks; topic.Replication-mostInOne < topic.MinISR {
		const refusal = "%s would take %s below min ISR, because one of the %d racks must hold %d of its %d replicas."
		return []string{fmt.Sprintf(refusal, step.Name, drillTopic, racks, mostInOne, topic.Replication)}
	}
	return nil
}

// checkHostsAreApart refuses to hit two brokers of one host at once. Each agent would take the other's kill for
// damage that its own had done.
func (c *existingCluster) checkHostsAreApart(step scenario.Step) (refusals []string) {
	for _, hit := range c.possibleHits(step) {
		for i, n := range hit {
			own := c.hosts.withID(n.ID)
			for _, other := range hit[:i] {
				if own.sharesMachineWith(c.hosts.withID(other.ID)) {
					refusals = append(refusals,
						fmt.Sprintf("%s cannot run: %s and %s share a host.", step.Name, other.Name, n.Name))
				}
			}
		}
	}
	return refusals
}
