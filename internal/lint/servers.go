package lint

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
)

func (j *fileJudge) server(node kafkaconf.Node) {
	j.keys(node.Settings, kafkaconf.InServer)
	j.unclean(node)
	j.replication(node)
	j.logDirs(node)
	if node.Broker {
		j.brokerMinISR(node)
		j.internalTopics(node)
	} else {
		j.controllerMinISR(node)
	}
	if rebalance := j.valueOn(node, "auto.leader.rebalance.enable"); node.Controller && rebalance.Value == "false" {
		j.add(rebalance.Setting, Finding{
			Rule: "leader-skew", Risk: Note, Fix: "set it to true, or run a preferred election after each restart",
			Problem: rebalance.String() + ": leaders do not return to a restarted broker, and pile up on the others",
		})
	}
}

// controllersRule reports whether the cluster takes its min ISR from the active controller's file. It does when
// eligible leader replicas are on, as they are in a new cluster from 4.1.
func (j *fileJudge) controllersRule() bool { return j.version.atLeast(4, 1) && !j.config.ZooKeeper }

// allControllers reports whether there are controllers in the files, and each one's value of the key passes the test.
func (j *fileJudge) allControllers(key string, test func(value) bool) bool {
	controllers := j.controllers()
	return len(controllers) > 0 && !slices.ContainsFunc(controllers, func(n kafkaconf.Node) bool { return !test(j.valueOn(n, key)) })
}

func (j *fileJudge) brokerMinISR(node kafkaconf.Node) {
	minISR := j.valueOn(node, minISRKey)
	switch {
	case minISR.number() == 1 && j.controllersRule() && j.allControllers(minISRKey, func(v value) bool { return v.number() != 1 }):
		j.add(minISR.Setting, Finding{
			Rule: "min-isr-controllers", Risk: Note, Fix: "set the same min.insync.replicas on brokers and controllers",
			Problem: minISR.String() + " on a broker: the controllers' value replaces it only while eligible leader replicas are on",
		})
	case minISR.number() == 1:
		j.add(minISR.Setting, minISROne(minISR.String(), j.demonstrateTwin("min-isr1-disk-loss", minISR, j.config.Broker)))
	case !j.config.ZooKeeper && len(j.controllers()) == 0:
		j.add(minISR.Setting, Finding{
			Rule: "min-isr-controllers", Risk: Note, Fix: "set it there too, and lint both files together",
			Problem: "the controllers' file was not given: from Kafka 4.1, min.insync.replicas falls to 1 unless that file sets it",
		})
	}
}

func (j *fileJudge) controllerMinISR(node kafkaconf.Node) {
	minISR := j.valueOn(node, minISRKey)
	if minISR.number() != 1 {
		return
	}
	f := Finding{
		Rule: "min-isr-controllers", Risk: Note, Fix: "set min.insync.replicas=2 in the controllers' file too",
		Problem: minISR.String() + " on a controller: finalizing an upgrade to Kafka 4.1 or later makes that the cluster's value, whatever the brokers' files say",
	}
	if j.controllersRule() {
		f.Risk, f.Command = Loss, j.demonstrateTwin("min-isr1-disk-loss", minISR, j.config.Controller)
		f.Problem = minISR.String() + " on a controller: from Kafka 4.1 that is the cluster's value, whatever the brokers' files say, so the leader alone can acknowledge a write"
		f.Fix += "; a cluster that has already run also needs it changed with kafka-configs --entity-type brokers --entity-default"
	}
	j.add(minISR.Setting, f)
}

// ignoresUnclean reports whether the files are known to be those of a KRaft cluster before 3.9. A file that names
// neither roles nor ZooKeeper may be for either mode.
func (j *fileJudge) ignoresUnclean() bool {
	namesRoles := func(n kafkaconf.Node) bool { return j.valueOn(n, "process.roles").Value != "" }
	kraft := j.config.Controllers > 0 || slices.ContainsFunc(j.config.Nodes, namesRoles)
	return kraft && !j.config.ZooKeeper && j.version.before(3, 9)
}

func (j *fileJudge) unclean(node kafkaconf.Node) {
	unclean := j.valueOn(node, uncleanKey)
	switch {
	case unclean.Value != "true":
	case j.ignoresUnclean():
		j.add(unclean.Setting, dormantUnclean(unclean.String()))
	case node.Controller:
		j.add(unclean.Setting, uncleanElection(unclean.String(), j.demonstrateTwin("unclean-election", unclean, j.config.Controller)))
	case j.allControllers(uncleanKey, func(v value) bool { return v.Value == "false" }):
		j.add(unclean.Setting, Finding{
			Rule: "wrong-file", Risk: Note, Fix: "delete it",
			Problem: unclean.String() + " on a broker, where it has no effect: the controllers elect leaders, and have it off",
		})
	case len(j.controllers()) == 0:
		// The controllers' file, which decides, is not there for a lab to use.
		j.add(unclean.Setting, uncleanElection(unclean.String(), "ackproof run unclean-election"))
	default:
		j.add(unclean.Setting, uncleanElection(unclean.String(), j.demonstrateTwin("unclean-election", unclean, nil)))
	}
}

func (j *fileJudge) replication(node kafkaconf.Node) {
	const fix = "set default.replication.factor=3"
	replicas, minISR := j.valueOn(node, replicationKey), j.valueOn(node, minISRKey)
	// From 4.3, a broker that sets no value leaves the choice to the controller.
	if !replicas.set && !node.Controller && j.version.atLeast(4, 3) && j.allControllers(replicationKey, func(v value) bool { return v.set }) {
		replicas = j.valueOn(j.controllers()[0], replicationKey)
	}
	switch count := replicas.number(); {
	case replicas.Unresolved:
	case !replicas.set && !node.Broker:
		j.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Note, Fix: fix + " in the controllers' file too",
			Problem: replicas.String() + " on a controller: a topic that an admin client creates without a replica count gets one replica",
		})
	case !replicas.set:
		// Not a loss by itself: many sites give every topic its own count.
		j.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Availability, Fix: fix,
			Problem: replicas.String() + ": a topic that is created without a replica count has one copy of each write",
		})
	case count == 1 || count == 2:
		j.add(replicas.Setting, fewReplicas(replicas.String(), count, fix))
	}
	j.enoughBrokers(replicas)
	if node.Broker {
		j.twoRacks(j.valueOn(node, "broker.rack").Setting, replicas.number(), minISR.number())
	}
	if (node.Broker || j.controllersRule()) && replicas.set && leavesNoSpare(minISR.number(), replicas.number(), j.version) {
		j.add(minISR.Setting, minISRTooHigh(minISR.String(), minISR.number(), replicas.number(), j.version, j.demonstrate("leader-kill", minISR, j.config.Broker)))
	}
}

// enoughBrokers trusts only a count that is stated, not one that comes from how many files were given.
func (j *fileJudge) enoughBrokers(replicas value) {
	stated := slices.ContainsFunc(j.config.Nodes, func(n kafkaconf.Node) bool { return n.Broker && n.Count > 0 })
	if stated && replicas.number() > j.config.Brokers {
		j.add(replicas.Setting, Finding{
			Rule: "replication", Risk: Availability, Fix: "run at least 3 brokers, and no fewer than there are replicas",
			Problem: fmt.Sprintf("%s, with %s: such a topic cannot be created", replicas, text.Counted(j.config.Brokers, "broker")),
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

func (j *fileJudge) internalTopics(node kafkaconf.Node) {
	for _, topic := range internalTopics {
		replicas, minISR := j.valueOn(node, topic.replicasKey), j.valueOn(node, topic.minISRKey)
		if topic.name == "__share_group_state" && (!j.version.atLeast(4, 0) || !replicas.set && !minISR.set) {
			continue
		}
		j.enoughBrokers(replicas)
		switch count := replicas.number(); {
		case refusesAll(minISR.number(), count, j.version):
			j.add(replicas.Setting, unwritableInternalTopic(replicas.String(), minISR.number(), topic))
		case count == 1 || count == 2:
			fix := "set it to 3, and reassign " + topic.name + " if it exists"
			j.add(replicas.Setting, weakInternalTopic(replicas.String(), topic.holds, fix))
		case leavesNoSpare(minISR.number(), count, j.version):
			j.add(minISR.Setting, minISRTooHigh(minISR.String()+" for "+topic.name, minISR.number(), count, j.version, ""))
		}
		if minISR.number() == 1 && minISR.Key != minISRKey {
			j.add(minISR.Setting, weakInternalTopic(minISR.String(), topic.holds, "set it to 2"))
		}
	}
	if acks := j.valueOn(node, "offsets.commit.required.acks"); !j.version.atLeast(4, 0) && !acks.Unresolved && acks.Value != "-1" {
		j.add(acks.Setting, weakInternalTopic(acks.String(), "committed offsets", "delete it"))
	}
}

// cluster judges what no single node shows.
func (j *fileJudge) cluster() {
	var racks []value
	brokers := 0
	for _, node := range j.config.Nodes {
		if !node.Broker {
			continue
		}
		rack := j.valueOn(node, "broker.rack")
		if racks, brokers = append(racks, rack), brokers+max(node.Count, 1); rack.Value == "" && !rack.Unresolved {
			j.add(rack.Setting, noRack())
		}
	}
	if brokers > 1 && !slices.ContainsFunc(racks, func(rack value) bool { return rack.Value == "" || rack.Unresolved || rack.Value != racks[0].Value }) {
		for _, rack := range racks {
			j.add(rack.Setting, oneRack(rack.String()+" on every broker given"))
		}
	}
	// One address in zookeeper.connect may be a name for a whole ensemble, so only KRaft's voters are counted.
	if count := j.config.Controllers; !j.config.ZooKeeper && len(j.config.Nodes) > 0 && (count == 1 || count == 2) {
		j.add(j.valueOn(j.config.Nodes[0], "controller.quorum.voters").Setting, smallQuorum(count))
	}
}

// twoRacks judges a topic whose replicas Kafka spreads as evenly as it can over the files' two racks.
func (j *fileJudge) twoRacks(at kafkaconf.Setting, replicas, minISR int) {
	racks := distinct(j.config.Racks)
	if len(racks) != 2 || replicas < 3 || replicas > j.config.Brokers {
		return
	}
	onFirst := 0
	for _, rack := range j.config.Racks {
		if rack == racks[0] {
			onFirst++
		}
	}
	smallerRack := min(onFirst, len(j.config.Racks)-onFirst)
	fullest := replicas - min(replicas/2, smallerRack)
	if rackOutageStopsWrites(replicas, fullest, minISR) {
		j.add(at, crowdedRack("the brokers are on two racks", replicas, fullest, minISR))
	}
}
