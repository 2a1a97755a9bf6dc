package drill

import (
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker"
)

const (
	defaultZooKeeperPort = 2181
	// zooKeeperTick is how often ZooKeeper expires sessions.
	zooKeeperTick = 3 * time.Second
)

// advertisedEndpoints knows only the one port that each node advertises. readListeners finds a broker's others.
func (c *existingCluster) advertisedEndpoints() map[int32]*broker.Host {
	endpoints := map[int32]*broker.Host{}
	for id, address := range c.addresses {
		endpoints[id] = &broker.Host{Endpoint: address, Ports: portsIn(address)}
	}
	return endpoints
}

// sharePeerPorts gives each node the ports of all, since it may connect to any. A manual drill needs none.
func (c *existingCluster) sharePeerPorts() {
	if c.Manual {
		return
	}
	var ports []uint16
	for _, endpoint := range c.endpoints {
		ports = slices.Concat(ports, endpoint.Ports, endpoint.PeerPorts)
	}
	slices.Sort(ports)
	ports = slices.Compact(ports)
	for _, endpoint := range c.endpoints {
		endpoint.PeerPorts = ports
	}
}

// readListeners fills in the ports that a broker listens on, and the others that it connects to or is reached by.
func readListeners(endpoint *broker.Host, config map[string]string) {
	bound := parseListeners(config["listeners"])
	advertised := parseListeners(config["advertised.listeners"])
	endpoint.ClientPort = endpoint.Ports[0]
	for name, address := range bound {
		ports := portsIn(address)
		if advertised[name] == endpoint.Endpoint && len(ports) > 0 {
			endpoint.ClientPort = ports[0]
		}
	}
	endpoint.Ports = portsIn(slices.Collect(maps.Values(bound))...)
	if !slices.Contains(endpoint.Ports, endpoint.ClientPort) {
		endpoint.Ports = append(endpoint.Ports, endpoint.ClientPort)
	}
	endpoint.PeerPorts = portsIn(slices.Collect(maps.Values(advertised))...)

	ensemble, _, _ := strings.Cut(config["zookeeper.connect"], "/")
	if ensemble == "" {
		return
	}
	endpoint.PeerPorts = append(endpoint.PeerPorts, portsIn(strings.Split(ensemble, ",")...)...)
	endpoint.PeerPorts = append(endpoint.PeerPorts, defaultZooKeeperPort)
	sessionMillis, _ := strconv.Atoi(config["zookeeper.session.timeout.ms"])
	endpoint.Rest = time.Duration(sessionMillis)*time.Millisecond + zooKeeperTick
}

// parseListeners reads a list of NAME://HOST:PORT into addresses by name.
func parseListeners(listeners string) map[string]string {
	addresses := map[string]string{}
	for listener := range strings.SplitSeq(listeners, ",") {
		if name, address, found := strings.Cut(strings.TrimSpace(listener), "://"); found {
			addresses[strings.ToUpper(name)] = address
		}
	}
	return addresses
}

// parseVoters reads a list of ID@HOST:PORT into addresses by ID.
func parseVoters(voters string) map[int32]string {
	addresses := map[int32]string{}
	for voter := range strings.SplitSeq(voters, ",") {
		number, address, _ := strings.Cut(strings.TrimSpace(voter), "@")
		if id, err := strconv.ParseInt(number, 10, 32); err == nil {
			addresses[int32(id)] = address
		}
	}
	return addresses
}

// portsIn returns each port once, in order. It passes over an address that has none.
func portsIn(addresses ...string) (ports []uint16) {
	for _, address := range addresses {
		_, number, _ := net.SplitHostPort(strings.TrimSpace(address))
		if port, _ := strconv.ParseUint(number, 10, 16); port != 0 {
			ports = append(ports, uint16(port))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
