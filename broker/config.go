package broker

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/ackproof/ackproof/internal/wire"
)

// Each kind of traffic has a port of its own, so that a fault can cut one and leave the others.
const (
	ClientPort      = 9092
	ReplicationPort = 9093
	ControllerPort  = 9094 // of a controller, or of a ZooKeeper server
	LoopbackPort    = 9095 // clients of Spec.Loopback
)

// shortTimers make failovers take seconds. None of them weakens a guarantee. Those of one group must fit
// each other, so where the user's files set one, the others keep Kafka's defaults.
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
		if s.Timers == "short" && !slices.ContainsFunc(keys, s.Files.sets) && !slices.ContainsFunc(keys, s.NextFiles.sets) {
			maps.Copy(config, group)
		}
	}
	if s.Brokers < 3 { // the internal topics could not be created at all
		config["offsets.topic.replication.factor"] = strconv.Itoa(s.Brokers)
		config["transaction.state.log.replication.factor"] = strconv.Itoa(s.Brokers)
		config["transaction.state.log.min.isr"] = "1"
	}
	maps.DeleteFunc(config, func(key, value string) bool {
		otherMode := strings.HasPrefix(key, "zookeeper.") && !s.ZooKeeper || strings.HasPrefix(key, "broker.") && s.ZooKeeper
		return value == "" || s.Config[key] != "" || s.Files.sets(key) || otherMode
	})
	return config
}

// LabSettings lists the timers and JVM flags that differ from Kafka's defaults.
func (s Spec) LabSettings() (settings []string) {
	if s.Existing != nil {
		return nil
	}
	for key, value := range s.labConfig() {
		settings = append(settings, key+"="+value)
	}
	slices.Sort(settings)
	if s.JVM == "quick" {
		settings = append(settings, quickFlags...)
	}
	return settings
}

func (c *Cluster) serverProperties(n *Node) []byte {
	if n.ZooKeeper {
		return c.zooKeeperProperties(n)
	}
	var roles, listeners, advertised, voters []string
	config, files := c.spec.labConfig(), c.spec.Files
	if maps.Copy(config, c.spec.Config); n.upgraded {
		files = c.spec.NextFiles
	}
	if n.Controller {
		maps.Copy(config, files.Controller)
	}
	if n.Broker {
		maps.Copy(config, files.Broker)
		roles = append(roles, "broker")
		listeners = append(listeners, fmt.Sprintf("CLIENT://:%d,REPLICATION://:%d", ClientPort, ReplicationPort))
		advertised = append(advertised, fmt.Sprintf("CLIENT://%s:%d,REPLICATION://%[1]s:%[3]d", n.Name, ClientPort, ReplicationPort))
		if n.loopback != nil {
			listeners = append(listeners, fmt.Sprintf("LOOPBACK://:%d", LoopbackPort))
			advertised = append(advertised, "LOOPBACK://"+n.loopback.Addr().String())
		}
		config["advertised.listeners"] = strings.Join(advertised, ",")
		config["inter.broker.listener.name"] = "REPLICATION"
	}
	if n.Controller {
		roles = append(roles, "controller")
		listeners = append(listeners, fmt.Sprintf("CONTROLLER://:%d", ControllerPort))
	}
	if n.Rack != "" {
		config["broker.rack"] = n.Rack
	}
	maps.Copy(config, map[string]string{
		"log.dirs":                       n.dir + "/" + wire.DataDir,
		"listeners":                      strings.Join(listeners, ","),
		"listener.security.protocol.map": "CLIENT:PLAINTEXT,REPLICATION:PLAINTEXT,CONTROLLER:PLAINTEXT,LOOPBACK:PLAINTEXT",
	})
	if c.spec.ZooKeeper {
		c.joinZooKeeper(n, config)
		return properties(config)
	}
	for _, voter := range c.controllers() {
		voters = append(voters, fmt.Sprintf("%d@%s:%d", voter.ID, voter.Name, ControllerPort))
	}
	maps.Copy(config, map[string]string{
		"node.id":                   strconv.Itoa(int(n.ID)),
		"process.roles":             strings.Join(roles, ","),
		"controller.listener.names": "CONTROLLER",
		"controller.quorum.voters":  strings.Join(voters, ","),
	})
	return properties(config)
}

// properties writes settings so that Java reads back exactly these keys and values.
func properties(config map[string]string) []byte {
	var file []byte
	for _, key := range slices.Sorted(maps.Keys(config)) {
		file = append(appendEscaped(file, key, " =:#!"), '=')
		file = append(appendEscaped(file, config[key], " "), '\n')
	}
	return file
}

func appendEscaped(file []byte, text, special string) []byte {
	for _, unit := range utf16.Encode([]rune(text)) {
		switch {
		case unit < ' ' || unit > '~':
			file = fmt.Appendf(file, `\u%04x`, unit)
		case unit == '\\' || strings.ContainsRune(special, rune(unit)):
			file = append(file, '\\', byte(unit))
		default:
			file = append(file, byte(unit))
		}
	}
	return file
}
