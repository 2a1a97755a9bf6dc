package drill

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/internal/wire"
)

// checkHosts starts an agent on each host. It checks that the host runs the node that the inventory says, and that
// every step which could hit it can be caused and undone there.
func (c *existingCluster) checkHosts(ctx context.Context, steps []scenario.Step) []string {
	c.hosts = c.newHosts()
	if failures := c.hosts.startAgents(ctx, c.Inventory.File); len(failures) > 0 {
		return failures
	}
	var refusals, versions []string
	for _, n := range c.nodes() {
		h, endpoint := c.hosts.withID(n.ID), c.endpoints[n.ID]
		endpoint.Agent, endpoint.Alive = h.agent.client()
		if n.Broker {
			if refusal := c.checkBrokerConfig(ctx, n); refusal != "" {
				return []string{refusal}
			}
		}
		refusals = append(refusals, h.checkIdentity(n)...)
		versions = append(versions, h.kafkaProcess().Version)
	}
	c.useVersions(versions)
	for _, step := range steps {
		if len(refusals) > 0 {
			break
		}
		refusals = c.checkHostsAreApart(step)
		for _, n := range c.possibleTargets(step) {
			if obstacle := c.obstacle(step.Kind.Traits.Drill, c.hosts.withID(n.ID)); obstacle != "" {
				refusals = append(refusals, fmt.Sprintf("%s cannot run on %s: %s.", step.Name, n.Name, obstacle))
			}
		}
	}
	return refusals
}

// checkBrokerConfig also takes the broker's ports from its settings.
func (c *existingCluster) checkBrokerConfig(ctx context.Context, n history.Node) (refusal string) {
	config, err := c.brokerConfig(ctx, n.ID)
	if err != nil {
		return fmt.Sprintf("The listeners of %s cannot be read (%v); grant DescribeConfigs on the cluster.",
			n.Name, err)
	}
	if config["delete.topic.enable"] == "false" {
		return n.Name + " has delete.topic.enable=false, so the drill could not remove its topic."
	}
	readListeners(c.endpoints[n.ID], config)
	return ""
}

// useVersions replaces the version that was guessed from Kafka's protocol with those that were seen on the nodes.
func (c *existingCluster) useVersions(seen []string) {
	distinct := slices.Compact(slices.Sorted(slices.Values(seen)))
	versions := slices.DeleteFunc(distinct, func(v string) bool { return v == "" })
	if len(versions) > 0 {
		c.version = strings.Join(versions, " and ")
	}
}

// checkIdentity refuses a host that does not run the node, or that another drill has not cleaned up.
func (h *host) checkIdentity(n history.Node) (refusals []string) {
	if h.kafkaProcess().PID == 0 {
		refusals = append(refusals, fmt.Sprintf(
			"`%s` does not lead to %s, but to %s; correct line %d of the inventory.",
			h.Prefix, n.Name, h.describeOtherProcess(), h.Line))
	}
	if len(h.view.Left) > 0 {
		refusals = append(refusals, fmt.Sprintf("%s still has %s, of another drill; run `ackproof drill --heal`.",
			n.Name, strings.Join(h.view.Left, " and ")))
	}
	return refusals
}

func (h *host) describeOtherProcess() string {
	if len(h.view.Servers) == 0 {
		return "no Kafka process"
	}
	other := h.view.Servers[len(h.view.Servers)-1]
	if other.NodeID < 0 {
		return "a Kafka process whose files it may not read"
	}
	return fmt.Sprintf("node %d of cluster %s", other.NodeID, other.ClusterID)
}

// obstacle says why a fault would not work on a host, or could not be undone there. It is empty if there is no reason.
func (c *existingCluster) obstacle(fault trait.Drill, h *host) string {
	if fault.Means == trait.Firewall {
		return c.firewallObstacle(fault, h)
	}
	return c.stopObstacle(h)
}

func (c *existingCluster) stopObstacle(h *host) string {
	sharesCommands := slices.ContainsFunc(c.hosts, func(other *host) bool {
		return h.sharesMachineWith(other) && (other.Stop == h.Stop || other.Start == h.Start)
	})
	// Without a flag, Kafka's own script stops every Kafka process on the machine.
	stopsAll := strings.Contains(h.Stop, "kafka-server-stop") && !strings.Contains(h.Stop, "--")
	switch {
	case sharesCommands, stopsAll && len(h.view.Servers) > 1:
		return "its stop and start commands cannot tell it from another Kafka process on the host; " +
			"give each node its own"
	case h.kafkaProcess().Main:
		return "Kafka is its container's main process, so a stop would end the agent too; " +
			"use --manual, or a prefix that leads to the container's host"
	default:
		return ""
	}
}

func (c *existingCluster) firewallObstacle(fault trait.Drill, h *host) string {
	// A blackout's rules name only the client port. Those of any other fault name ports that all nodes use.
	cutsOtherNode := slices.ContainsFunc(c.hosts.sharingNetworkWith(h), func(other *host) bool {
		return !isBlackout(fault) || slices.Contains(c.endpoints[other.ID].Ports, c.endpoints[h.ID].ClientPort)
	})
	cutsOtherCluster := slices.ContainsFunc(h.view.Servers, func(process wire.Process) bool {
		return process.ClusterID != c.id && process.Network == h.view.Network
	})
	switch {
	case h.view.NoFirewall != "":
		return "the agent cannot change the firewall (" + h.view.NoFirewall + "); it needs root and nftables"
	case h.kafkaProcess().Network != h.view.Network:
		return "Kafka is in another network namespace than the agent; use a prefix that enters it, or --manual"
	case cutsOtherNode, cutsOtherCluster:
		return "another Kafka process shares its network, and the rules could cut that off too"
	default:
		return ""
	}
}

func (h *host) sharesMachineWith(other *host) bool {
	return other != h && other.view.Network == h.view.Network && slices.Contains(h.view.Servers, other.kafkaProcess())
}

// sharingNetworkWith lists the other hosts whose agents are in the same network namespace.
func (all hosts) sharingNetworkWith(h *host) hosts {
	return slices.DeleteFunc(slices.Clone(all), func(other *host) bool {
		return other == h || other.view.Network != h.view.Network
	})
}
