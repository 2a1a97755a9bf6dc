//go:build linux && nightly

package e2e

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestLongEveryStepOfTheDrill(t *testing.T) {
	for name, cluster := range map[string]struct {
		version string
		roles   []string
	}{
		"dedicated controllers": {"", []string{"broker", "broker", "broker", "controller", "controller", "controller"}},
		"ZooKeeper":             {"3.9.2", []string{"broker", "broker", "broker", "zookeeper"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDrillTarget(t, cluster.version, cluster.roles...)
			p := d.run(t, "--steps", "all", "--hold", "16s,controller-kill=10s,hard-kill=10s,isolation=10s")
			r := p.wantExit(3).result()
			t.Log(p.stderr.String())
			wantCheckpoint(t, r, "", "no-loss", "pass")
			wantCheckpoint(t, r, "port-drop", "partition-unavailable", "over-budget")
			for _, c := range r.Checkpoints {
				wantCheckpoint(t, r, c.Step, c.Name, "pass", "over-budget")
			}
			if len(r.Scenarios[0].Faults) != 8 {
				t.Errorf("got the faults %+v", r.Scenarios[0].Faults)
			}
			d.wantClean(t)
		})
	}
}

func TestLongZoneLossOnAnExistingCluster(t *testing.T) {
	d := newDrillTarget(t, "", "broker", "broker", "broker", "broker", "controller") // Brokers 0 and 3 share a zone.
	drill := writeFile(t, "zone.yaml", `
topic: {partitions: 4}
workload: {rate: 300}
steps: [{name: zone-loss, fault: kill, target: "rack:zone-0", for: 10s}]
`)
	r := d.run(t, drill, "--steps", "zone-loss").wantExit(0).result()
	t.Logf("%+v", r.Checkpoints)
	if hit := r.Scenarios[0].Faults[0].Nodes; !slices.Equal(hit, []string{"broker-0", "broker-3"}) {
		t.Errorf("the step hit %v", hit)
	}
	wantCheckpoint(t, r, "zone-loss", "consumer-recovery", "pass")
	d.wantClean(t)

	request := kmsg.NewPtrCreateTopicsRequest()
	request.Topics = []kmsg.CreateTopicsRequestTopic{{
		Topic: "lopsided", NumPartitions: -1, ReplicationFactor: -1,
		ReplicaAssignment: []kmsg.CreateTopicsRequestTopicReplicaAssignment{{Replicas: []int32{0, 3, 1}}},
		Configs:           []kmsg.CreateTopicsRequestTopicConfig{{Name: "min.insync.replicas", Value: new("2")}},
	}}
	_, err := request.RequestWith(t.Context(), d.client)
	must(t, err)
	d.createTopic(t, "after-it", 3) // Every broker knows of the first topic once the cluster is healthy with this one.
	const refusal = "zone-loss on broker-0 and broker-3 would take 1 partition below min ISR: lopsided-0"
	d.wantRefused(t, refusal, "--steps", "zone-loss")
}
