package search

import (
	"testing"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/workloads"
)

func TestSchedulesUseTheFeaturesThatTheVersionHas(t *testing.T) {
	for version, hasShareGroups := range map[string]bool{"3.9.2": false, "4.4.0": true} {
		kinds, racks := map[string]bool{}, 0
		overrides := scenario.Overrides{Kafka: dist.Source{Version: version}}
		for _, s := range generate(t, Exploration{Overrides: overrides}, 40) {
			c := s.Cases[0]
			kinds[c.Workload.Kind] = true
			if c.Workload.Kind == workloads.Keyed && c.Topic.Config["delete.retention.ms"] != "86400000" {
				t.Errorf("a tombstone can expire:\n%s", s.Text)
			}
			if c.Workload.Rack != "" && s.Cluster.Config["replica.selector.class"] != "" {
				racks++
			}
		}
		if !kinds[workloads.Keyed] || kinds[workloads.Share] != hasShareGroups || racks == 0 {
			t.Errorf("%s has the workloads %v, and %d schedules with a rack", version, kinds, racks)
		}
	}
}
