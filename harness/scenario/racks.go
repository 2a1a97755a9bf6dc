package scenario

import (
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/nemesis"
)

// AimsAtLeadersRack says whether the step is a fault on whichever rack the leader is in.
func (step Step) AimsAtLeadersRack() bool {
	return slices.Contains(nemesis.TargetsOf(step.Fault), "leader-rack")
}

func (s *Scenario) hasRacks() bool {
	return slices.ContainsFunc(s.Cluster.Nodes(), func(n history.Node) bool { return n.Rack != "" })
}

// spreadOverRacks lets Kafka place the replicas if any rack may be lost, and the file does not say where they go.
// The default placement ignores racks, and could put too many replicas in one.
func (s *Scenario) spreadOverRacks(root *yaml.Node) {
	topic := valueOf(root, "topic")
	isPlaced := topic != nil && valueOf(topic, "placement") != nil
	if len(s.Cases) == 1 && !isPlaced && s.hasRacks() && slices.ContainsFunc(s.Steps, Step.AimsAtLeadersRack) {
		s.Cases[0].Topic.Placement = "rack-aware"
	}
}
