package drill

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/broker/attached"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/nemesis"
)

// Plan is what a drill would do.
type Plan struct {
	Version   int    `json:"version"`
	ClusterID string `json:"cluster_id,omitempty"`
	// Setting is sentences on the cluster, the load and the agents.
	Setting []string      `json:"setting"`
	Load    Load          `json:"load"`
	Steps   []PlannedStep `json:"steps"`
	Rights  []string      `json:"rights,omitempty"`
	// Refusals are why the drill would be refused now. The hosts are not asked, so there may be more.
	Refusals []string `json:"refusals,omitempty"`
}

// PlannedStep is one step of a Plan.
type PlannedStep struct {
	Name    string `json:"name"`
	Skipped string `json:"skipped,omitempty"`
	Action  string `json:"action,omitempty"`
	Undo    string `json:"undo,omitempty"`
	// Affects is the other topics that it would touch, for each node that it may fall on.
	Affects []string `json:"affects,omitempty"`
}

// Plan changes nothing, and runs nothing on any host.
func (d Drill) Plan(ctx context.Context) (plan Plan, err error) {
	var at *site
	var p picture
	if d.Target != nil {
		if at, err = d.Target.visit(ctx); err != nil {
			return plan, err
		}
		defer at.close()
		if p, err = at.survey(ctx); err != nil {
			return plan, err
		}
	}
	s, record, err := d.load(at)
	if err != nil {
		return plan, err
	}
	plan = Plan{Version: 1, ClusterID: record.ClusterID, Setting: setting(s, at), Load: loadOf(s)}
	for _, listed := range record.Steps {
		planned := PlannedStep{Name: listed.Name, Skipped: listed.Skipped}
		if step, _ := stepNamed(s, listed.Name); step != nil {
			if planned.Action, planned.Undo = describe(*step, at); at != nil {
				planned.Affects = p.affected(step.Kind.Name, at.candidates(*step))
			}
		}
		plan.Steps = append(plan.Steps, planned)
	}
	if at != nil {
		plan.Rights, plan.Refusals = rights(s, at.Manual), at.foresee(ctx, s, p)
	}
	return plan, nil
}

func setting(s *scenario.Scenario, at *site) []string {
	load := loadOf(s).sentences()
	if at == nil {
		lab := fmt.Sprintf("Start a lab of %s and %s. Undo: remove it.",
			text.Counted(s.Cluster.Brokers, "broker"), text.Counted(s.Cluster.Controllers, "controller"))
		return append([]string{lab}, load...)
	}
	quorum := map[bool]string{true: "ZooKeeper", false: text.Counted(at.spec.Controllers, "KRaft controller")}[at.spec.ZooKeeper]
	lines := []string{fmt.Sprintf("Cluster %s has %s and %s. It is reached over %s.", at.clusterID, text.Counted(at.spec.Brokers, "broker"), quorum, at.Login.Summary)}
	lines = append(lines, load...)
	for _, n := range at.spec.Existing {
		if host, listed := at.listing(n.ID); listed {
			lines = append(lines, fmt.Sprintf("Run an agent on %s through `%s`, with its files in %s. Undo: it exits, and removes them.",
				n.Name, host.Prefix, cmp.Or(host.Dir, attached.DefaultDir)))
		}
	}
	return lines
}

// describe words a step and its undo.
func describe(step scenario.Step, at *site) (action, undo string) {
	target := strings.Join(nemesis.TargetsOf(step.Fault), " and ")
	who := cmp.Or(map[string]string{"leader": "the leader of " + ownTopic + "-0", "controller": "the active controller"}[target], target)
	action, undo = nemesis.Handwork(step.Kind.Name, who)
	switch kind := step.Kind.Name; {
	case kind == "elect":
		return "hold a preferred election for " + ownTopic + " alone, after any change in the order of its replicas", "none is needed"
	case kind == "drop-reply":
		return "reset one of the drill's own connections in place of a reply, so that its producer retries", "none is needed"
	case action == "":
		return "cause " + kind, "heal it"
	case at == nil:
	case at.Manual:
		action, undo = "ask you to "+action, "ask you to "+undo
	case kind == "drop" || kind == "isolate":
		action, undo = action+", on Kafka's ports only, in an nftables table of ackproof's own", "delete that table"
	default:
		action += map[string]string{"kill": " with SIGKILL", "stop": at.commands(step, func(host scenario.Host) string { return host.Stop })}[kind]
		undo += at.commands(step, func(host scenario.Host) string { return host.Start })
	}
	return action + ", for " + step.For.String(), undo
}

func (s *site) commands(step scenario.Step, of func(scenario.Host) string) string {
	var commands []string
	for _, n := range s.candidates(step) {
		if host, listed := s.listing(n.ID); listed && !slices.Contains(commands, "`"+of(host)+"`") {
			commands = append(commands, "`"+of(host)+"`")
		}
	}
	return " with " + cmp.Or(strings.Join(commands, " or "), "the inventory's command")
}

func (p picture) affected(kind string, nodes []history.Node) (lines []string) {
	fate := map[string]string{"stop": "hands over", "drop": "blacks out, for the whole step,"}[kind]
	for _, n := range nodes {
		var topics []string
		led, followed := 0, 0
		for _, state := range p.partitions {
			if !slices.Contains(state.Replicas, n.ID) {
				continue
			}
			if topics = append(topics, state.Topic); state.Leader == n.ID {
				led++
			} else {
				followed++
			}
		}
		if topics != nil {
			lines = append(lines, fmt.Sprintf("On %s it %s %s, and %d more may lose a replica, in %s.",
				n.Name, cmp.Or(fate, "interrupts, until the failover,"), text.Counted(led, "partition"), followed, listed(slices.Compact(topics))))
		}
	}
	return lines
}

func rights(s *scenario.Scenario, manual bool) []string {
	has := func(kinds ...string) bool {
		return slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return slices.Contains(kinds, step.Kind.Name) })
	}
	needs := []string{
		"On the topic " + ownTopic + ": Create, Write, Read and Delete.",
		"On every topic: Describe and DescribeConfigs.",
		"On the cluster: Describe and DescribeConfigs" + map[bool]string{true: ", and Alter for the election"}[has("elect")] + ".",
	}
	switch {
	case manual:
	case has("drop", "isolate"):
		needs = append(needs, "On each host: root without a password, and nftables in the kernel.")
	default:
		needs = append(needs, "On each host: root or Kafka's own user, and the right to run the stop and start commands.")
	}
	return needs
}

var plainHost = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9.:_-]*$`)

// Draft returns an inventory of the cluster's nodes, whose commands are guesses.
func (t Target) Draft(ctx context.Context) (string, error) {
	s, err := t.visit(ctx)
	if err != nil {
		return "", err
	}
	defer s.close()
	draft := fmt.Sprintf("# A draft: check every command before a drill.\nversion: 1\ncluster-id: %q\n"+
		"# A node may have its own.\nstop: systemctl stop kafka\nstart: systemctl start kafka\nnodes:\n", s.clusterID)
	for _, n := range s.spec.Existing {
		// A name that the cluster gave is about to go into a command.
		prefix, role := `"" # its address is not known`, map[bool]string{true: "broker", false: "controller"}[n.Broker]
		if host, _, _ := net.SplitHostPort(s.addresses[n.ID]); plainHost.MatchString(host) {
			prefix = fmt.Sprintf("%q", "ssh -o BatchMode=yes "+host+" sudo -n")
		}
		if n.Broker && n.Controller {
			role += " and controller"
		}
		draft += fmt.Sprintf("  - id: %d # %s\n    name: %s\n    prefix: %s\n", n.ID, role, n.Name, prefix)
	}
	if s.quorumHidden != nil {
		draft += "# The controllers could not be listed. Grant Describe on the cluster, and draft this again.\n"
	}
	return draft, nil
}
