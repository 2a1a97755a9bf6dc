package scenario

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// Topic is a case's topic.
type Topic struct {
	Partitions  int `yaml:"partitions" range:"1 1000"`
	Replication int `yaml:"replication" range:"1 100"`
	// Placement "in-order" puts partition 0 on brokers 1, 2 and 3, the next on 2, 3 and 4, and so on.
	// "rack-aware" leaves the choice to Kafka.
	Placement string `yaml:"placement" oneof:"in-order rack-aware"`
	// Replicas is an explicit assignment, in place of the three fields above.
	Replicas [][]int32         `yaml:"replicas"`
	MinISR   int               `yaml:"min-isr" range:"1 100"`
	Config   map[string]string `yaml:"config"`

	// inheritsMinISR is set when the user's files decide the min ISR, so that MinISR gets no default.
	inheritsMinISR bool
}

// quickOffload leaves all but the last seconds of a topic in the remote store alone, so that a short run reads from it.
var quickOffload = map[string]string{
	"remote.storage.enable": "true", "segment.ms": "1000", "local.retention.ms": "1000", "file.delete.delay.ms": "100",
}

// Spec is the topic as the cluster is to create it.
func (t Topic) Spec(name string, cluster broker.Spec) broker.TopicSpec {
	spec := broker.TopicSpec{
		Name:        name,
		Replicas:    t.Replicas,
		Partitions:  t.Partitions,
		Replication: t.Replication,
		Config:      map[string]string{},
	}
	maps.Copy(spec.Config, t.Config)
	if cluster.Tiered && !t.compactedOn(cluster) { // Kafka offloads no compacted topic.
		maps.Copy(spec.Config, quickOffload)
	}
	// Min ISR is set on the topic, because from Kafka 4.1 a value in the brokers' files alone is overruled.
	if t.MinISR != 0 {
		spec.Config[minISRKey] = strconv.Itoa(t.MinISR)
	}
	if t.Replicas != nil || t.Placement != "in-order" || cluster.Existing != nil {
		return spec
	}
	for partition := range t.Partitions {
		var replicas []int32
		for replica := range t.Replication {
			replicas = append(replicas, int32((partition+replica)%cluster.Brokers+1))
		}
		spec.Replicas = append(spec.Replicas, replicas)
	}
	return spec
}

func (t Topic) compactedOn(cluster broker.Spec) bool {
	const brokerKey = "log.cleanup.policy"
	policy := cmp.Or(t.Config["cleanup.policy"], cluster.Files.Broker[brokerKey], cluster.Config[brokerKey])
	return strings.Contains(policy, "compact")
}

func (t *Topic) setDefaults(cluster broker.Spec) {
	if t.Replicas != nil {
		t.Partitions = len(t.Replicas)
		t.Replication = len(t.Replicas[0])
	}
	t.Replication = cmp.Or(t.Replication, min(3, cluster.Brokers))
	if !t.inheritsMinISR {
		clusterMinISR, _ := strconv.Atoi(cluster.Config[minISRKey])
		t.MinISR = cmp.Or(t.MinISR, clusterMinISR, min(2, t.Replication))
	}
}

// compactOften makes the topic compacted, and lets the log cleaner come to each record about a second after it was
// written. Settings that the topic already has are kept.
func (t *Topic) compactOften() {
	config := map[string]string{
		"cleanup.policy":            "compact",
		"segment.ms":                "1000",
		"segment.jitter.ms":         "0",
		"min.cleanable.dirty.ratio": "0",
		"min.compaction.lag.ms":     "0",
	}
	maps.Copy(config, t.Config)
	t.Config = config
}

// checkTopic also sets the topic's defaults, which its last checks need.
func (d *decoder) checkTopic(t *Topic, cluster broker.Spec) error {
	if err := d.checkAssignment(t.Replicas, cluster); err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(t.Config)) {
		// A key that comes from the user's files is left for the brokers to judge.
		if !d.isSet("topic.config." + key) {
			continue
		}
		if err := d.checkSpelling(kafkaconf.InTopic, "topic.config.", key); err != nil {
			return err
		}
	}
	if _, set := t.Config[minISRKey]; set {
		return d.errorOn("topic.config."+minISRKey, "set this as topic.min-isr, which --min-isr can override")
	}
	t.setDefaults(cluster)
	switch {
	case t.Replication > cluster.Brokers:
		const problem = "%d replicas need as many brokers, not %d; lower it or raise cluster.brokers"
		return d.errorOn("topic.replication", problem, t.Replication, cluster.Brokers)
	case t.MinISR > t.Replication && !t.inheritsMinISR:
		const problem = "min ISR %d is more than the %d replicas, and Kafka would silently lower it; use %[2]d or less"
		return d.errorAt(d.lineOf("topic.min-isr", "topic"), problem, t.MinISR, t.Replication)
	case t.Placement == "rack-aware" && cluster.Racks == nil && cluster.Existing == nil:
		return d.errorOn("topic.placement", "rack-aware placement needs cluster.racks")
	}
	return nil
}

func (d *decoder) checkAssignment(assignment [][]int32, cluster broker.Spec) error {
	if assignment == nil {
		return nil
	}
	if len(assignment) == 0 {
		return d.errorOn("topic.replicas", "replicas needs a list for each partition, as in [[1, 2, 3]]")
	}
	for _, replicas := range assignment {
		if err := cluster.CheckReplicas(replicas); err != nil {
			return d.errorOn("topic.replicas", "%v", err)
		}
		if len(replicas) != len(assignment[0]) {
			return d.errorOn("topic.replicas", "every partition needs the same number of replicas")
		}
	}
	for _, key := range []string{"topic.partitions", "topic.replication", "topic.placement"} {
		if d.isSet(key) {
			return d.errorOn(key, "topic.replicas already decides this; remove one of them")
		}
	}
	return nil
}
