package drill

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker/attached"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

// Plan is what a drill would do.
type Plan struct {
	Version   int    `json:"version"`
	ClusterID string `json:"cluster_id,omitempty"`
	// Setting has sentences on the cluster, the load and the agents.
	Setting []string      `json:"setting"`
	Load    Load          `json:"load"`
	Steps   []PlannedStep `json:"steps"`
	Rights  []string      `json:"rights,omitempty"`
	// Role is the smallest Kubernetes Role that allows the steps, as YAML.
	Role string `json:"role,omitempty"`
	// Refusals are why the drill would be refused now. The hosts are not asked, so there may be more.
	Refusals []string `json:"refusals,omitempty"`
}

// PlannedStep is one step of a Plan.
type PlannedStep struct {
	Name    string `json:"name"`
	Skipped string `json:"skipped,omitempty"`
	Action  string `json:"action,omitempty"`
	Undo    string `json:"undo,omitempty"`
	// Affects has a sentence on the other topics that the step would touch, for each node that it could hit.
	Affects []string `json:"affects,omitempty"`
}

// Plan says what the drill would do. It changes nothing, and runs nothing on any host.
func (d Drill) Plan(ctx context.Context) (plan Plan, err error) {
	if scenario.IsSiteDrill(d.Scenario) {
		return d.planSites(ctx)
	}
	if d.Target == nil {
		return d.plan(ctx, nil, clusterState{})
	}
	existing, err := d.Target.connect(ctx)
	if err != nil {
		return Plan{}, err
	}
	defer existing.close()
	state, err := existing.inspect(ctx)
	if err != nil {
		return Plan{}, err
	}
	return d.plan(ctx, existing, state)
}

func (d Drill) plan(ctx context.Context, existing *existingCluster, state clusterState) (Plan, error) {
	s, record, err := d.loadScenario(existing)
	if err != nil {
		return Plan{}, err
	}
	plan := Plan{Version: 1, ClusterID: record.ClusterID, Load: plannedLoad(s)}
	for _, recorded := range record.Steps {
		planned := PlannedStep{Name: recorded.Name, Skipped: recorded.Skipped}
		if step, _ := findFault(s, recorded.Name); step != nil {
			planned.Action, planned.Undo = describeStep(*step, existing)
			if existing != nil {
				planned.Affects = state.describeImpact(step.Kind.Traits.Drill, existing.possibleTargets(*step))
			}
		}
		plan.Steps = append(plan.Steps, planned)
	}
	load := plan.Load.sentences(s.Cases[0].Workload.Rate)
	if existing == nil {
		plan.Setting = append([]string{describeLab(s)}, load...)
		return plan, nil
	}
	plan.Setting = slices.Concat([]string{existing.describe()}, load, existing.describeAgents())
	plan.Rights = neededRights(s.Steps, !existing.Manual && existing.Containers == nil)
	if existing.Containers != nil {
		rights, role := existing.Containers.Rights(existing.needs(s.Steps))
		plan.Rights, plan.Role = append(plan.Rights, rights...), role
	}
	plan.Refusals = existing.checkCluster(ctx, s, state)
	return plan, nil
}

func describeLab(s *scenario.Scenario) string {
	return fmt.Sprintf("Start a lab of %s and %s. Undo: remove it.",
		text.Counted(s.Cluster.Brokers, "broker"), text.Counted(s.Cluster.Controllers, "controller"))
}

func (c *existingCluster) describe() string {
	quorum := text.Counted(c.spec.Controllers, "KRaft controller")
	if c.spec.ZooKeeper {
		quorum = "ZooKeeper"
	}
	return fmt.Sprintf("Cluster %s has %s and %s. It is reached over %s.",
		c.id, text.Counted(c.spec.Brokers, "broker"), quorum, c.Login.Summary)
}

func (c *existingCluster) describeAgents() (sentences []string) {
	for _, n := range c.nodes() {
		if c.container(n.ID) != nil {
			sentences = append(sentences, fmt.Sprintf("Node %d, a %s, runs in %s.", n.ID, describeRoles(n), n.Name))
		}
		if entry, listed := c.inventoryEntry(n.ID); listed {
			sentences = append(sentences, fmt.Sprintf(
				"Run an agent on %s through `%s`, with its files in %s. Undo: it exits, and removes them.",
				n.Name, entry.Prefix, cmp.Or(entry.Dir, attached.DefaultDir)))
		}
	}
	return sentences
}

// describeStep words a fault and its undo. In a lab, existing is nil.
func describeStep(step scenario.Step, existing *existingCluster) (action, undo string) {
	fault := step.Kind.Traits.Drill
	if !fault.Allowed() {
		return "cause " + step.Kind.Name, "heal it"
	}
	action, undo = fault.Words(describeTarget(step), drillTopic)
	if !fault.NeedsHost() {
		return action, undo
	}
	if existing != nil {
		action, undo = existing.addMeans(step, action, undo)
	}
	return action + ", for " + step.For.String(), undo
}

func describeTarget(step scenario.Step) string {
	target := strings.Join(nemesis.TargetsOf(step.Fault), " and ")
	if rack, isRack := strings.CutPrefix(target, "rack:"); isRack {
		return "every broker in rack " + rack
	}
	words := strings.ReplaceAll(trait.DrillRoles[target].Words, "{topic}", drillTopic)
	return cmp.Or(words, target)
}

// addMeans adds to the words for a fault and its undo how they are done on this cluster's hosts.
func (c *existingCluster) addMeans(step scenario.Step, action, undo string) (string, string) {
	var stops, starts []string
	for _, n := range c.possibleTargets(step) {
		if entry, listed := c.inventoryEntry(n.ID); listed {
			stops = append(stops, entry.Stop)
			starts = append(starts, entry.Start)
		}
	}
	means := step.Kind.Traits.Drill.Means
	switch {
	case c.Manual:
		return "ask you to " + action, "ask you to " + undo
	case c.Containers != nil:
		how, undo := c.Containers.Words(means, c.containersOf(c.possibleTargets(step)))
		return action + ", " + how, undo
	case means == trait.Firewall:
		return action + ", on Kafka's ports only, in an nftables table of ackproof's own", "delete that table"
	case means == trait.KillSignal:
		return action + " with SIGKILL", undo + " with " + describeCommands(starts)
	default:
		return action + " with " + describeCommands(stops), undo + " with " + describeCommands(starts)
	}
}

// describeCommands quotes each different command once.
func describeCommands(commands []string) string {
	if len(commands) == 0 {
		return "the inventory's command"
	}
	var different []string
	for _, command := range commands {
		if !slices.Contains(different, command) {
			different = append(different, command)
		}
	}
	return "`" + strings.Join(different, "` or `") + "`"
}

// describeImpact says what a fault would do to the partitions of each node that holds any.
func (s clusterState) describeImpact(fault trait.Drill, nodes []history.Node) (sentences []string) {
	var effect string
	switch fault.Leadership {
	case trait.HandedOver:
		effect = "hands over"
	case trait.BlackedOut:
		effect = "blacks out, for the whole step,"
	case trait.FailsOver:
		effect = "interrupts, until the failover,"
	}
	for _, n := range nodes {
		var topics []string
		led, followed := 0, 0
		for _, p := range s.partitions {
			if !slices.Contains(p.Replicas, n.ID) {
				continue
			}
			topics = append(topics, p.Topic)
			if p.Leader == n.ID {
				led++
			} else {
				followed++
			}
		}
		if len(topics) > 0 {
			sentences = append(sentences, fmt.Sprintf("On %s it %s %s, and %d more may lose a replica, in %s.",
				n.Name, effect, text.Counted(led, "partition"), followed, joinSome(slices.Compact(topics))))
		}
	}
	return sentences
}

func neededRights(steps []scenario.Step, onHosts bool) []string {
	uses := func(means trait.Means) bool {
		return slices.ContainsFunc(steps, func(step scenario.Step) bool {
			return step.Kind.Traits.Drill.Means == means
		})
	}
	onCluster := "Describe and DescribeConfigs"
	if uses(trait.AdminRequest) {
		onCluster += ", and Alter for the election"
	}
	rights := []string{
		"On the topic " + drillTopic + ": Create, Write, Read and Delete.",
		"On every topic: Describe and DescribeConfigs.",
		"On the cluster: " + onCluster + ".",
	}
	switch {
	case !onHosts:
		return rights
	case uses(trait.Firewall):
		return append(rights, "On each host: root without a password, and nftables in the kernel.")
	default:
		return append(rights,
			"On each host: root or Kafka's own user, and the right to run the stop and start commands.")
	}
}
