package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/internal/text"
)

func (p jobPlan) lines() []string {
	var lines []string
	for _, s := range p.Scenarios {
		lines = append(lines, s.lines()...)
		lines = append(lines, "")
	}
	lines = append(lines, p.LeftOut...)
	return append(lines, "Nothing was started. `ackproof doctor` says whether this machine can cause these faults.")
}

func (p scenarioPlan) lines() []string {
	if p.Skipped != "" {
		return []string{p.Name + " will be skipped: " + p.Skipped}
	}
	lines := []string{fmt.Sprintf("%s (%s)", p.Name, text.Counted(p.Runs, "run"))}
	add := func(label string, items ...string) {
		if len(items) > 0 {
			lines = append(lines, "  "+label+": "+strings.Join(items, ", "))
		}
	}
	add("Cluster", p.Cluster.summary())
	add("  racks", p.Cluster.Racks...)
	add("  features", settingPairs(p.Cluster.Features)...)
	add("  brokers' settings", settingPairs(p.Cluster.Broker)...)
	add("  controllers' settings", settingPairs(p.Cluster.Controller)...)
	if count := len(p.Cluster.LabSettings); count > 0 {
		add("  the lab's settings", text.Counted(count, "setting")+" such as short timers, which --json lists")
	}
	for _, c := range p.Cases {
		add("Case "+c.Name, c.Workload+" workload",
			text.Counted(c.Partitions, "partition"), text.Counted(c.Replication, "replica"))
		add("  settings", settingPairs(c.Effective)...)
		add("  must show", c.Expect...)
		add("  may show", c.Allow...)
	}
	lines = append(lines, "  Steps, one after another:")
	for i, step := range p.Steps {
		line := fmt.Sprintf("    %d. %s", i+1, step.Step)
		if step.Timing != "" {
			line += " (" + step.Timing + ")"
		}
		lines = append(lines, line)
	}
	for _, note := range p.Notes {
		add("Note", note)
	}
	lines = append(lines, "  Will not be tested:")
	for _, limit := range p.NotTested {
		lines = append(lines, "    "+limit)
	}
	return lines
}

func (p *clusterPlan) summary() string {
	quorum := text.Counted(p.Controllers, "dedicated controller")
	switch {
	case p.ZooKeeper:
		quorum = text.Counted(p.Controllers, "ZooKeeper server")
	case p.Combined:
		quorum = text.Counted(p.Controllers, "combined controller")
	}
	summary := fmt.Sprintf("Kafka %s, %s, %s", p.Kafka, text.Counted(p.Brokers, "broker"), quorum)
	if p.Security != "" {
		summary += ", " + p.Security
	}
	if p.ACLs {
		summary += ", ACLs"
	}
	if p.LogDirs > 1 {
		summary += fmt.Sprintf(", %d log directories a broker", p.LogDirs)
	}
	if p.Tiered {
		summary += ", tiered storage"
	}
	if p.UpgradeTo != "" {
		summary += ", upgraded to " + p.UpgradeTo
	}
	return summary
}

func settingPairs(settings map[string]string) []string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		pairs = append(pairs, key+"="+settings[key])
	}
	return pairs
}
