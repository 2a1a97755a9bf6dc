package lint

import (
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// topic judges what a declared topic sets itself. What it inherits is judged on the servers.
func (j *fileJudge) topic(topic kafkaconf.Topic) {
	defer func(first int) {
		for i := range j.list[first:] {
			j.list[first+i].Topics = []string{topic.Name}
		}
	}(len(j.list))
	j.keys(topic.Settings, kafkaconf.InTopic)
	own := func(key string) value { return j.valueIn(topic.Settings, key, topic.File, topic.Line) }
	replicas := value{kafkaconf.Setting{Key: "replicas", Value: strconv.Itoa(topic.Replicas), File: topic.File, Line: topic.Line}, topic.Replicas > 0}
	if topic.Replicas == 1 || topic.Replicas == 2 {
		j.add(replicas.Setting, fewReplicas(replicas.String(), topic.Replicas, "set replicas: 3"))
	}
	j.enoughBrokers(replicas)
	switch unclean := own(uncleanKey); {
	case unclean.Value != "true":
	case j.ignoresUnclean():
		j.add(unclean.Setting, dormantUnclean(unclean.String()))
	default:
		j.add(unclean.Setting, uncleanElection(unclean.String(), j.demonstrateOnTopic("unclean-election", unclean)))
	}

	minISR := own(minISRKey)
	broker := slices.IndexFunc(j.config.Nodes, func(n kafkaconf.Node) bool { return n.Broker })
	switch {
	case minISR.set && minISR.number() == 1:
		j.add(minISR.Setting, minISROne(minISR.String(), j.demonstrateOnTopic("min-isr1-disk-loss", minISR)))
	case !minISR.set && broker < 0:
		j.add(minISR.Setting, Finding{
			Rule: "min-isr", Risk: Note, Fix: "set min.insync.replicas: 2, or lint it together with the Kafka resource",
			Problem: "min.insync.replicas comes from the cluster, whose file was not given; Kafka's default is 1",
		})
	}
	if !minISR.set && !replicas.set {
		return
	}
	if broker >= 0 && !minISR.set {
		minISR = j.valueOn(j.config.Nodes[broker], minISRKey)
	} else if broker >= 0 && !replicas.set {
		replicas = j.valueOn(j.config.Nodes[broker], replicationKey)
	}
	j.twoRacks(own("broker.rack").Setting, replicas.number(), minISR.number())
	if leavesNoSpare(minISR.number(), replicas.number(), j.version) {
		j.add(own(minISRKey).Setting, minISRTooHigh(minISR.String(), minISR.number(), replicas.number(), j.version, j.demonstrate("leader-kill", minISR, nil)))
	}
}

// demonstrateOnTopic falls back on the control among several topics, since a lab would model only one of them.
func (j *fileJudge) demonstrateOnTopic(control string, v value) string {
	if len(j.config.Topics) > 1 {
		return "ackproof run " + control
	}
	return j.demonstrateTwin(control, v, nil)
}
