package scenario

import (
	"cmp"
	"slices"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

const (
	clientRackKey      = "client.rack"
	replicaSelectorKey = "replica.selector.class"
	rackAwareSelector  = "org.apache.kafka.common.replica.RackAwareReplicaSelector"
)

// applyClientRack gives the consumers the rack of the user's consumer file. A run with a rack cannot pass unless a
// follower serves it, so the rack is taken only where one will. It needs the topic's defaults to be set.
func (a settingsApplier) applyClientRack(cluster broker.Spec) {
	setting, isSet := kafkaconf.Last(a.overrides.Config.LeastSafeConsumer().Settings, clientRackKey)
	if !isSet || setting.Unresolved || a.Workload.Application != nil {
		return
	}
	d := applied
	switch {
	case a.Workload.Rack != "" || a.fixes("workload.rack"):
		d = fixedByFlagOrScenario
	case !slices.Contains(cluster.Racks, setting.Value):
		return // The lab has assigned other racks, which is already recorded.
	case cmp.Or(cluster.Files.Broker[replicaSelectorKey], cluster.Config[replicaSelectorKey]) != rackAwareSelector:
		d = unsupported("the lab's brokers do not have the RackAwareReplicaSelector")
	case a.Workload.Consumers == 0 || !a.Topic.hasFollowerIn(setting.Value, cluster):
		d = overridden("no follower in that rack is sure to serve this scenario's consumers")
	default:
		a.Workload.Rack = setting.Value
	}
	for i := range a.Given {
		given := &a.Given[i]
		if given.Key == clientRackKey && given.File == setting.File && given.Line == setting.Line {
			d.setIn(&given.Given)
		}
	}
}

// hasFollowerIn says that some partition is known to start with a follower in the rack, and its leader in another.
func (t Topic) hasFollowerIn(rack string, cluster broker.Spec) bool {
	inRack := func(id int32) bool { return int(id) <= len(cluster.Racks) && cluster.Racks[id-1] == rack }
	return slices.ContainsFunc(t.Spec("", cluster).Replicas, func(replicas []int32) bool {
		return !inRack(replicas[0]) && slices.ContainsFunc(replicas, inRack)
	})
}
