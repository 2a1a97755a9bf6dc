package broker

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
)

// serverConfig is the node's server.properties. The scenario's settings go over the lab's timers, the user's files
// go over those, and the settings that make the lab work go over everything.
func (n *labNode) serverConfig() map[string]string {
	if n.mode() == zooKeeperServer {
		return n.zooKeeperServerConfig()
	}
	spec := n.owner.spec
	config := spec.labConfig()
	if !n.Controller {
		maps.Copy(config, spec.brokerOnlyConfig(n.installed().Version))
	}
	maps.Copy(config, spec.Config)
	files := spec.Files
	if n.upgraded {
		files = spec.NextFiles
	}
	if n.Controller {
		maps.Copy(config, files.Controller)
	}
	if n.Broker {
		maps.Copy(config, files.Broker)
	}
	config["log.dirs"] = strings.Join(n.logDirPaths(), ",")
	if n.Rack != "" {
		config["broker.rack"] = n.Rack
	}
	n.addListeners(config)
	if n.mode() == zooKeeperBroker {
		n.addZooKeeper(config)
	} else {
		n.addQuorum(config)
	}
	n.addSecurity(config)
	if spec.Migrates {
		n.addMigration(config)
	}
	if spec.Tiered {
		config["remote.log.storage.system.enable"] = "true" // A controller refuses tiered topics without it.
	}
	if spec.Tiered && n.Broker {
		n.addRemoteStore(config)
	}
	return config
}

func (n *labNode) addListeners(config map[string]string) {
	var listeners, advertised []string
	listen := func(name string, port uint16, advertisedAs string) {
		listeners = append(listeners, fmt.Sprintf("%s://:%d", name, port))
		if advertisedAs != "" {
			advertised = append(advertised, name+"://"+advertisedAs)
		}
	}
	if n.Broker {
		listen(clientListener, ClientPort, n.addressOf(ClientPort))
		listen(replicationListener, ReplicationPort, n.addressOf(ReplicationPort))
		if n.loopback != nil {
			listen(loopbackListener, LoopbackPort, n.loopback.Address())
		}
		config["advertised.listeners"] = strings.Join(advertised, ",")
		config["inter.broker.listener.name"] = replicationListener
	}
	if n.Controller {
		listen(controllerListener, ControllerPort, "")
	}
	config["listeners"] = strings.Join(listeners, ",")
}

func (n *labNode) addQuorum(config map[string]string) {
	var roles []string
	if n.Broker {
		roles = append(roles, "broker")
	}
	if n.Controller {
		roles = append(roles, "controller")
	}
	config["node.id"] = strconv.Itoa(int(n.ID))
	config["process.roles"] = strings.Join(roles, ",")
	n.addVoters(config)
}

// addVoters tells the node where the KRaft controllers are.
func (n *labNode) addVoters(config map[string]string) {
	var voters []string
	for _, voter := range n.cluster.controllers() {
		voters = append(voters, fmt.Sprintf("%d@%s", voter.ID, voter.addressOf(ControllerPort)))
	}
	config["controller.listener.names"] = controllerListener
	config["controller.quorum.voters"] = strings.Join(voters, ",")
}

// properties writes settings so that Java reads back exactly these keys and values.
func properties(config map[string]string) []byte {
	var file []byte
	for _, key := range slices.Sorted(maps.Keys(config)) {
		file = appendEscaped(file, key, " =:#!")
		file = append(file, '=')
		file = appendEscaped(file, config[key], " ")
		file = append(file, '\n')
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
