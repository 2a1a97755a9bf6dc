package lint

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

func (l *fileLinter) checkServer(node kafkaconf.Node) {
	l.checkKeys(node.Settings, kafkaconf.InServer)
	l.checkUnclean(node)
	l.checkReplication(node)
	l.checkLogDirs(node)
	if node.Broker {
		l.checkBrokerMinISR(node)
		l.checkInternalTopics(node)
	} else {
		l.checkControllerMinISR(node)
	}
	if rebalance := l.valueOn(node, "auto.leader.rebalance.enable"); node.Controller && rebalance.Value == "false" {
		l.add(rebalance.Setting, Finding{
			Rule: "leader-skew", Risk: Note, Fix: "set it to true, or run a preferred election after each restart",
			Problem: rebalance.String() + ": leaders do not return to a restarted broker, and pile up on the others",
		})
	}
}

// minISRFromControllers reports whether the cluster takes its min ISR from the active controller's file. It does
// when eligible leader replicas are on, as they are in a new cluster from 4.1.
func (l *fileLinter) minISRFromControllers() bool {
	return l.version.atLeast(4, 1) && !l.config.ZooKeeper
}

// allControllers reports whether the files have controllers, and each one's value of the key passes the test.
func (l *fileLinter) allControllers(key string, test func(value) bool) bool {
	controllers := l.controllers()
	for _, node := range controllers {
		if !test(l.valueOn(node, key)) {
			return false
		}
	}
	return len(controllers) > 0
}

func (l *fileLinter) checkBrokerMinISR(node kafkaconf.Node) {
	minISR := l.valueOn(node, minISRKey)
	notOne := func(v value) bool { return v.Number() != 1 }
	switch {
	case minISR.Number() == 1 && l.minISRFromControllers() && l.allControllers(minISRKey, notOne):
		l.add(minISR.Setting, Finding{
			Rule: "min-isr-controllers", Risk: Note, Fix: "set the same min.insync.replicas on brokers and controllers",
			Problem: minISR.String() + " on a broker: the controllers' value replaces it " +
				"only while eligible leader replicas are on",
		})
	case minISR.Number() == 1:
		command := l.demoCommand(minISRControl, minISR, l.config.Broker)
		l.add(minISR.Setting, minISROne(minISR.String(), command))
	case !l.config.ZooKeeper && len(l.controllers()) == 0:
		l.add(minISR.Setting, Finding{
			Rule: "min-isr-controllers", Risk: Note, Fix: "set it there too, and lint both files together",
			Problem: "the controllers' file was not given: " +
				"from Kafka 4.1, min.insync.replicas falls to 1 unless that file sets it",
		})
	}
}

func (l *fileLinter) checkControllerMinISR(node kafkaconf.Node) {
	minISR := l.valueOn(node, minISRKey)
	if minISR.Number() != 1 {
		return
	}
	f := Finding{
		Rule: "min-isr-controllers", Risk: Note, Fix: "set min.insync.replicas=2 in the controllers' file too",
		Problem: minISR.String() + " on a controller: finalizing an upgrade to Kafka 4.1 or later " +
			"makes that the cluster's value, whatever the brokers' files say",
	}
	if l.minISRFromControllers() {
		f.Risk = Loss
		f.Command = l.demoCommand(minISRControl, minISR, l.config.Controller)
		f.Problem = minISR.String() + " on a controller: from Kafka 4.1 that is the cluster's value, " +
			"whatever the brokers' files say, so the leader alone can acknowledge a write"
		f.Fix += "; a cluster that has already run also needs it changed " +
			"with kafka-configs --entity-type brokers --entity-default"
	}
	l.add(minISR.Setting, f)
}

// ignoresUnclean reports whether the files are known to be those of a KRaft cluster before 3.9. A file that names
// neither roles nor ZooKeeper may be for either mode.
func (l *fileLinter) ignoresUnclean() bool {
	namesRoles := func(n kafkaconf.Node) bool { return l.valueOn(n, "process.roles").Value != "" }
	kraft := l.config.Controllers > 0 || slices.ContainsFunc(l.config.Nodes, namesRoles)
	return kraft && !l.config.ZooKeeper && l.version.before(3, 9)
}

func (l *fileLinter) checkUnclean(node kafkaconf.Node) {
	unclean := l.valueOn(node, uncleanKey)
	if unclean.Value != "true" {
		return
	}
	fact := unclean.String()
	var f Finding
	switch {
	case l.ignoresUnclean():
		f = ignoredUnclean(fact)
	case node.Controller:
		f = uncleanElection(fact, l.demoCommand(uncleanControl, unclean, l.config.Controller))
	case l.allControllers(uncleanKey, func(v value) bool { return v.Value == "false" }):
		f = Finding{
			Rule: "wrong-file", Risk: Note, Fix: "delete it",
			Problem: fact + " on a broker, where it has no effect: the controllers elect leaders, and have it off",
		}
	case len(l.controllers()) == 0:
		// The controllers' file, which decides, is not there for a lab to use.
		f = uncleanElection(fact, runCommand(uncleanControl))
	default:
		f = uncleanElection(fact, l.demoCommand(uncleanControl, unclean, nil))
	}
	l.add(unclean.Setting, f)
}

func (l *fileLinter) checkReplication(node kafkaconf.Node) {
	const fix = "set default.replication.factor=3"
	replicas, minISR := l.valueOn(node, replicationKey), l.valueOn(node, minISRKey)
	// From 4.3, a broker that sets no value leaves the choice to the controller.
	controllersSetIt := l.allControllers(replicationKey, func(v value) bool { return v.set })
	if !replicas.set && !node.Controller && l.version.atLeast(4, 3) && controllersSetIt {
		replicas = l.valueOn(l.controllers()[0], replicationKey)
	}
	switch count := replicas.Number(); {
	case replicas.Unresolved:
	case !replicas.set && !node.Broker:
		l.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Note, Fix: fix + " in the controllers' file too",
			Problem: replicas.String() + " on a controller: " +
				"a topic that an admin client creates without a replica count gets one replica",
		})
	case !replicas.set:
		// This is not a loss by itself, since many teams give every topic its own count.
		l.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Availability, Fix: fix,
			Problem: replicas.String() + ": a topic that is created without a replica count has one copy of each write",
		})
	case tooFew(count):
		l.add(replicas.Setting, fewReplicas(replicas.String(), count, fix))
	}
	l.checkEnoughBrokers(replicas)
	if node.Broker {
		l.checkTwoRacks(l.valueOn(node, "broker.rack").Setting, replicas.Number(), minISR.Number())
	}
	minISRApplies := node.Broker || l.minISRFromControllers()
	if minISRApplies && replicas.set && leavesNoSpare(minISR.Number(), replicas.Number(), l.version) {
		command := l.commandWithFiles("leader-kill", minISR, l.config.Broker)
		l.add(minISR.Setting, minISRTooHigh(minISR.String(), minISR.Number(), replicas.Number(), l.version, command))
	}
}

// checkEnoughBrokers trusts only a count that is stated, not one that comes from how many files were given.
func (l *fileLinter) checkEnoughBrokers(replicas value) {
	stated := slices.ContainsFunc(l.config.Nodes, func(n kafkaconf.Node) bool { return n.Broker && n.Count > 0 })
	if stated && replicas.Number() > l.config.Brokers {
		brokers := text.Counted(l.config.Brokers, "broker")
		l.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Availability,
			Problem: fmt.Sprintf("%s, with %s: such a topic cannot be created", replicas, brokers),
			Fix:     "run at least 3 brokers, and no fewer than there are replicas",
		})
	}
}

// internalTopic is one of Kafka's own topics, and the keys that it is created from.
type internalTopic struct{ name, holds, write, replicasKey, minISRKey string }

var internalTopics = []internalTopic{
	{"__consumer_offsets", "committed offsets", "offset commit", "offsets.topic.replication.factor", minISRKey},
	{
		"__transaction_state", "transactions", "transaction",
		"transaction.state.log.replication.factor", "transaction.state.log.min.isr",
	},
	{
		"__share_group_state", "share groups' positions", "acknowledgement",
		"share.coordinator.state.topic.replication.factor", "share.coordinator.state.topic.min.isr",
	},
}

func (l *fileLinter) checkInternalTopics(node kafkaconf.Node) {
	for _, topic := range internalTopics {
		replicas, minISR := l.valueOn(node, topic.replicasKey), l.valueOn(node, topic.minISRKey)
		if topic.name == "__share_group_state" && (!l.version.atLeast(4, 0) || !replicas.set && !minISR.set) {
			continue
		}
		l.checkEnoughBrokers(replicas)
		switch count := replicas.Number(); {
		case refusesAll(minISR.Number(), count, l.version):
			l.add(replicas.Setting, unwritableInternalTopic(replicas.String(), minISR.Number(), topic))
		case tooFew(count):
			fix := "set it to 3, and reassign " + topic.name + " if it exists"
			l.add(replicas.Setting, weakInternalTopic(replicas.String(), topic.holds, fix))
		case leavesNoSpare(minISR.Number(), count, l.version):
			fact := minISR.String() + " for " + topic.name
			l.add(minISR.Setting, minISRTooHigh(fact, minISR.Number(), count, l.version, ""))
		}
		if minISR.Number() == 1 && minISR.Key != minISRKey {
			l.add(minISR.Setting, weakInternalTopic(minISR.String(), topic.holds, "set it to 2"))
		}
	}
	acks := l.valueOn(node, "offsets.commit.required.acks")
	if !l.version.atLeast(4, 0) && !acks.Unresolved && acks.Value != "-1" {
		l.add(acks.Setting, weakInternalTopic(acks.String(), "committed offsets", "delete it"))
	}
}

// checkCluster judges what no single node shows.
func (l *fileLinter) checkCluster() {
	var racks []value
	brokers := 0
	for _, node := range l.config.Nodes {
		if !node.Broker {
			continue
		}
		rack := l.valueOn(node, "broker.rack")
		racks = append(racks, rack)
		brokers += max(node.Count, 1)
		if rack.Value == "" && !rack.Unresolved {
			l.add(rack.Setting, noRack())
		}
	}
	mayDiffer := func(rack value) bool { return rack.Value == "" || rack.Unresolved || rack.Value != racks[0].Value }
	if brokers > 1 && !slices.ContainsFunc(racks, mayDiffer) {
		for _, rack := range racks {
			l.add(rack.Setting, oneRack(rack.String()+" on every broker given"))
		}
	}
	// One address in zookeeper.connect may be a name for a whole ensemble, so only KRaft's voters are counted.
	if count := l.config.Controllers; !l.config.ZooKeeper && len(l.config.Nodes) > 0 && tooFew(count) {
		l.add(l.valueOn(l.config.Nodes[0], "controller.quorum.voters").Setting, smallQuorum(count))
	}
}

// checkTwoRacks judges a topic whose replicas Kafka spreads as evenly as it can over the files' two racks.
func (l *fileLinter) checkTwoRacks(at kafkaconf.Setting, replicas, minISR int) {
	racks := distinct(l.config.Racks)
	if len(racks) != 2 || replicas < 3 || replicas > l.config.Brokers {
		return
	}
	onFirst := 0
	for _, rack := range l.config.Racks {
		if rack == racks[0] {
			onFirst++
		}
	}
	smallerRack := min(onFirst, len(l.config.Racks)-onFirst)
	fullest := replicas - min(replicas/2, smallerRack)
	if rackOutageStopsWrites(replicas, fullest, minISR) {
		l.add(at, crowdedRack("the brokers are on two racks", replicas, fullest, minISR))
	}
}
