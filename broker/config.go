package broker

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Each kind of traffic has a port of its own, so that a fault can cut one and leave the others.
const (
	ClientPort      = 9092
	ReplicationPort = 9093
	// ControllerPort is also the client port of a ZooKeeper server.
	ControllerPort = 9094
	// LoopbackPort serves the clients of Spec.Loopback.
	LoopbackPort = 9095
)

// shortTimers make failovers take seconds. None of them weakens a guarantee. Those of one group must fit
// each other, so where the user's files set one, the others keep Kafka's defaults. An empty value is never set, and
// only ties its key to the group.
var shortTimers = []map[string]string{
	{"broker.session.timeout.ms": "3000", "broker.heartbeat.interval.ms": "500"},
	{"zookeeper.session.timeout.ms": "3000"},
	{"replica.lag.time.max.ms": "3000", "replica.socket.timeout.ms": "3000", "replica.fetch.wait.max.ms": ""},
	{"replica.fetch.backoff.ms": "50"},
	{"socket.connection.setup.timeout.ms": "1000", "socket.connection.setup.timeout.max.ms": "1000"},
	{"group.initial.rebalance.delay.ms": "0"},
	{"group.min.session.timeout.ms": "1000"},
	{
		"group.consumer.min.session.timeout.ms": "1000", "group.consumer.session.timeout.ms": "3000",
		"group.consumer.min.heartbeat.interval.ms": "100", "group.consumer.heartbeat.interval.ms": "300",
	},
	{"transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000"},
	{"offsets.topic.num.partitions": "3"},
	{"transaction.state.log.num.partitions": "3"},
	{"auto.leader.rebalance.enable": "false"},
	{"log.cleaner.dedupe.buffer.size": "8388608"},
	{"log.cleaner.backoff.ms": "500"},
}

func (f Files) sets(key string) bool { return f.Broker[key] != "" || f.Controller[key] != "" }

// ReservedKeys are the settings that make the lab work, which a scenario cannot change.
func ReservedKeys() []string {
	return []string{
		"node.id", "broker.id", "process.roles", "broker.rack", "log.dir", "log.dirs", "metadata.log.dir",
		"listeners", "advertised.listeners", "listener.security.protocol.map", "inter.broker.listener.name",
		"security.inter.broker.protocol", "controller.listener.names", "controller.quorum.voters",
		"controller.quorum.bootstrap.servers", "zookeeper.connect",
	}
}

// labConfig is what the lab sets in place of Kafka's defaults, less what the spec sets itself.
func (s Spec) labConfig() map[string]string {
	config := map[string]string{}
	for _, group := range shortTimers {
		keys := slices.Collect(maps.Keys(group))
		setByUser := slices.ContainsFunc(keys, s.Files.sets) || slices.ContainsFunc(keys, s.NextFiles.sets)
		if s.Timers == "short" && !setByUser {
			maps.Copy(config, group)
		}
	}
	if s.Tiered {
		maps.Copy(config, tieredTimers)
	}
	if s.Brokers < 3 { // Kafka could not create its internal topics with three replicas.
		config["offsets.topic.replication.factor"] = strconv.Itoa(s.Brokers)
		config["transaction.state.log.replication.factor"] = strconv.Itoa(s.Brokers)
		config["transaction.state.log.min.isr"] = "1"
		config["share.coordinator.state.topic.replication.factor"] = strconv.Itoa(s.Brokers)
		config["share.coordinator.state.topic.min.isr"] = "1"
	}
	otherMode := "zookeeper."
	if s.ZooKeeper {
		otherMode = "broker."
	}
	maps.DeleteFunc(config, func(key, value string) bool {
		unused := strings.HasPrefix(key, otherMode) && !s.Migrates
		return value == "" || s.Config[key] != "" || s.Files.sets(key) || unused
	})
	return config
}

// LabSettings lists the timers and JVM flags that differ from Kafka's defaults on every version of Kafka.
func (s Spec) LabSettings() []string { return s.LabSettingsOn() }

// LabSettingsOn also lists those that the lab sets only on some versions of Kafka.
func (s Spec) LabSettingsOn(versions ...string) (settings []string) {
	if s.Existing != nil {
		return nil
	}
	config := s.labConfig()
	for _, version := range versions {
		maps.Copy(config, s.brokerOnlyConfig(version))
	}
	for key, value := range config {
		settings = append(settings, key+"="+value)
	}
	slices.Sort(settings)
	if s.JVM == "quick" {
		settings = append(settings, quickFlags...)
	}
	return settings
}
