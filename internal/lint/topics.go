package lint

import (
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// checkTopic judges what a declared topic sets itself. What it inherits is judged on the servers.
func (l *fileLinter) checkTopic(topic kafkaconf.Topic) {
	first := len(l.list)
	l.checkTopicSettings(topic)
	for i := first; i < len(l.list); i++ {
		l.list[i].Topics = []string{topic.Name}
	}
}

func (l *fileLinter) checkTopicSettings(topic kafkaconf.Topic) {
	l.checkKeys(topic.Settings, kafkaconf.InTopic)
	own := func(key string) value { return l.valueIn(topic.Settings, key, topic.File, topic.Line) }
	count := kafkaconf.Setting{Key: "replicas", Value: strconv.Itoa(topic.Replicas), File: topic.File, Line: topic.Line}
	replicas := value{Setting: count, set: topic.Replicas > 0}
	if tooFew(topic.Replicas) {
		l.add(replicas.Setting, fewReplicas(replicas.String(), topic.Replicas, "set replicas: 3"))
	}
	l.checkEnoughBrokers(replicas)
	switch unclean := own(uncleanKey); {
	case unclean.Value != "true":
	case l.ignoresUnclean():
		l.add(unclean.Setting, ignoredUnclean(unclean.String()))
	default:
		l.add(unclean.Setting, uncleanElection(unclean.String(), l.topicDemoCommand(uncleanControl, unclean)))
	}

	minISR := own(minISRKey)
	broker := slices.IndexFunc(l.config.Nodes, isBroker)
	switch {
	case minISR.set && minISR.Number() == 1:
		l.add(minISR.Setting, minISROne(minISR.String(), l.topicDemoCommand(minISRControl, minISR)))
	case !minISR.set && broker < 0:
		l.add(minISR.Setting, Finding{
			Rule: "min-isr", Risk: Note, Fix: "set min.insync.replicas: 2, or lint it together with the Kafka resource",
			Problem: "min.insync.replicas comes from the cluster, whose file was not given; Kafka's default is 1",
		})
	}
	if !minISR.set && !replicas.set {
		return
	}
	if broker >= 0 && !minISR.set {
		minISR = l.valueOn(l.config.Nodes[broker], minISRKey)
	} else if broker >= 0 && !replicas.set {
		replicas = l.valueOn(l.config.Nodes[broker], replicationKey)
	}
	l.checkTwoRacks(own("broker.rack").Setting, replicas.Number(), minISR.Number())
	if leavesNoSpare(minISR.Number(), replicas.Number(), l.version) {
		command := l.commandWithFiles("leader-kill", minISR, nil)
		f := minISRTooHigh(minISR.String(), minISR.Number(), replicas.Number(), l.version, command)
		l.add(own(minISRKey).Setting, f)
	}
}
