package drill

import (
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

// spreadOverRacks lets Kafka place the drill's topic if a rack is to be lost. A lab's usual placement ignores racks,
// and could put too many replicas in one.
func spreadOverRacks(s *scenario.Scenario) {
	if topic := &s.Cases[0].Topic; topic.Replicas == nil && slices.ContainsFunc(s.Steps, aimsAtRack) {
		topic.Placement = "rack-aware"
	}
}
