package drill

import (
	"context"
	"fmt"
	"maps"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/wire"
)

// placeHosts works out each node's ports, and checks that each host is the node that the inventory says.
func (s *site) placeHosts(ctx context.Context, plan *scenario.Scenario) (refusals []string) {
	var peers []uint16
	var versions []string
	for _, n := range s.spec.Existing {
		host := &broker.Host{Endpoint: s.addresses[n.ID], Ports: portsIn(s.addresses[n.ID])}
		if s.hosts[n.ID] = host; s.Manual {
			continue
		}
		hand := s.crew.of(n.ID)
		host.Agent, host.Alive = hand.line.Client, hand.line.Alive
		if n.Broker {
			config, err := s.config(ctx, n.ID)
			if err != nil {
				return []string{fmt.Sprintf("The listeners of %s cannot be read (%v); grant DescribeConfigs on the cluster.", n.Name, err)}
			}
			if config["delete.topic.enable"] == "false" {
				return []string{n.Name + " has delete.topic.enable=false, so the drill could not remove its topic."}
			}
			peers = append(peers, readListeners(host, config)...)
		}
		peers = append(peers, host.Ports...)
		refusals = append(refusals, hand.misfits(n)...)
		if version := hand.server().Version; version != "" && !slices.Contains(versions, version) {
			versions = append(versions, version)
		}
	}
	if versions != nil {
		s.version = strings.Join(versions, " and ")
	}
	slices.Sort(peers)
	peers = slices.Compact(peers)
	for _, host := range s.hosts {
		host.PeerPorts = peers
	}
	for i := 0; i < len(plan.Steps) && refusals == nil && !s.Manual; i++ {
		for _, n := range s.candidates(plan.Steps[i]) {
			if why := s.cannot(plan.Steps[i].Kind.Name, n.ID); why != "" {
				refusals = append(refusals, fmt.Sprintf("%s cannot run on %s: %s.", plan.Steps[i].Name, n.Name, why))
			}
		}
	}
	return refusals
}

// readListeners fills in the ports that a broker listens on, and returns others that it connects to or is reached by.
func readListeners(host *broker.Host, config map[string]string) (peers []uint16) {
	bound, advertised := byName(config["listeners"]), byName(config["advertised.listeners"])
	host.ClientPort = host.Ports[0]
	for name, address := range bound {
		if ports := portsIn(address); advertised[name] == host.Endpoint && ports != nil {
			host.ClientPort = ports[0]
		}
	}
	host.Ports = portsIn(slices.Collect(maps.Values(bound))...)
	if !slices.Contains(host.Ports, host.ClientPort) {
		host.Ports = append(host.Ports, host.ClientPort)
	}
	ensemble, _, _ := strings.Cut(config["zookeeper.connect"], "/")
	if millis, _ := strconv.Atoi(config["zookeeper.session.timeout.ms"]); ensemble != "" {
		const tick = 3 * time.Second // ZooKeeper expires sessions only so often
		host.Rest, peers = time.Duration(millis)*time.Millisecond+tick, append(portsIn(strings.Split(ensemble, ",")...), 2181)
	}
	return append(peers, portsIn(slices.Collect(maps.Values(advertised))...)...)
}

// byName reads NAME://HOST:PORT,...
func byName(listeners string) map[string]string {
	addresses := map[string]string{}
	for listener := range strings.SplitSeq(listeners, ",") {
		if name, address, found := strings.Cut(strings.TrimSpace(listener), "://"); found {
			addresses[strings.ToUpper(name)] = address
		}
	}
	return addresses
}

// parseVoters reads ID@HOST:PORT,...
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

// server is the node's own Kafka process, or zero.
func (h *hand) server() wire.Process {
	i := slices.IndexFunc(h.view.Servers, func(s wire.Process) bool { return s.ClusterID == h.service.ClusterID && s.NodeID == h.ID })
	if i < 0 {
		return wire.Process{}
	}
	return h.view.Servers[i]
}

func (h *hand) misfits(n history.Node) (refusals []string) {
	if h.server().PID == 0 {
		found := "no Kafka process"
		for _, other := range h.view.Servers {
			if found = fmt.Sprintf("node %d of cluster %s", other.NodeID, other.ClusterID); other.NodeID < 0 {
				found = "a Kafka process whose files it may not read"
			}
		}
		refusals = append(refusals, fmt.Sprintf("`%s` does not lead to %s, but to %s; correct line %d of the inventory.", h.Prefix, n.Name, found, h.Line))
	}
	if h.view.Left != nil {
		refusals = append(refusals, fmt.Sprintf("%s still has %s, of another drill; run `ackproof drill --heal`.", n.Name, strings.Join(h.view.Left, " and ")))
	}
	return refusals
}

// cannot says why a kind of fault would not work, or could not be undone, on a node.
func (s *site) cannot(kind string, id int32) string {
	h := s.crew.of(id)
	var sharesCommands, sharesPort, sharesNetwork bool
	for _, other := range s.crew {
		sharesNetwork = sharesNetwork || other != h && other.view.Network == h.view.Network
		sharesPort = sharesPort || other != h && other.view.Network == h.view.Network && slices.Contains(s.hosts[other.ID].Ports, s.hosts[id].ClientPort)
		sameHost := slices.ContainsFunc(h.view.Servers, func(p wire.Process) bool { return p == other.server() && other.view.Network == h.view.Network })
		sharesCommands = sharesCommands || other != h && sameHost && (other.Stop == h.Stop || other.Start == h.Start)
	}
	stranger := slices.ContainsFunc(h.view.Servers, func(p wire.Process) bool { return p.ClusterID != s.clusterID && p.Network == h.view.Network })
	stopsAll := len(h.view.Servers) > 1 && strings.Contains(h.Stop, "kafka-server-stop") && !strings.Contains(h.Stop, "--")
	switch onFirewall := kind == "drop" || kind == "isolate"; {
	case !onFirewall && (sharesCommands || stopsAll):
		return "its stop and start commands cannot tell it from another Kafka process on the host; give each node its own"
	case !onFirewall && h.server().Main:
		return "Kafka is its container's main process, so a stop would end the agent too; use --manual, or a prefix that leads to the container's host"
	case onFirewall && h.view.NoFirewall != "":
		return "the agent cannot change the firewall (" + h.view.NoFirewall + "); it needs root and nftables"
	case onFirewall && h.server().Network != h.view.Network:
		return "Kafka is in another network namespace than the agent; use a prefix that enters it, or --manual"
	case onFirewall && (stranger || sharesPort) || kind == "isolate" && sharesNetwork:
		return "another Kafka process shares its network, and the rules could cut that off too"
	}
	return ""
}
