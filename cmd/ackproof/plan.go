package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/workloads"
)

// jobPlan is what `run --plan` prints.
type jobPlan struct {
	Version   int            `json:"version"`
	Scenarios []scenarioPlan `json:"scenarios"`
	LeftOut   []string       `json:"left_out,omitempty"`
}

type scenarioPlan struct {
	Name      string       `json:"name"`
	Runs      int          `json:"runs"`
	Skipped   string       `json:"skipped,omitempty"`
	Cluster   *clusterPlan `json:"cluster,omitempty"`
	Cases     []casePlan   `json:"cases,omitempty"`
	Steps     []stepPlan   `json:"steps,omitempty"`
	Notes     []string     `json:"notes,omitempty"`
	NotTested []string     `json:"not_tested,omitempty"`
}

type clusterPlan struct {
	Kafka       string            `json:"kafka"`
	UpgradeTo   string            `json:"upgrade_to,omitempty"`
	Brokers     int               `json:"brokers"`
	Controllers int               `json:"controllers"`
	Combined    bool              `json:"combined"`
	ZooKeeper   bool              `json:"zookeeper"`
	Racks       []string          `json:"racks,omitempty"`
	Features    map[string]string `json:"features,omitempty"`
	Broker      map[string]string `json:"broker_settings,omitempty"`
	Controller  map[string]string `json:"controller_settings,omitempty"`
	LabSettings []string          `json:"lab_settings,omitempty"`
}

type casePlan struct {
	Name        string            `json:"name"`
	Workload    string            `json:"workload"`
	Partitions  int               `json:"partitions"`
	Replication int               `json:"replication"`
	Effective   map[string]string `json:"effective"`
	Expect      []string          `json:"expect,omitempty"`
	Allow       []string          `json:"allow,omitempty"`
	Given       []history.Given   `json:"given,omitempty"`
}

type stepPlan struct {
	Line   int    `json:"line"`
	Step   string `json:"step"`
	Timing string `json:"timing,omitempty"`
}

// printPlan describes this shard's runs. It starts nothing and writes no file.
func (f *jobFlags) printPlan(out io.Writer) error {
	if err := f.checkShard(); err != nil {
		return err
	}
	plan := jobPlan{Version: 1, LeftOut: f.leftOut}
	var last *scenario.Scenario
	for _, s := range f.Planned() {
		if s == last {
			plan.Scenarios[len(plan.Scenarios)-1].Runs++
			continue
		}
		planned, err := planScenario(s, f.Unfit[s])
		if err != nil {
			return err
		}
		plan.Scenarios, last = append(plan.Scenarios, planned), s
	}
	if f.json {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(plan)
	}
	for _, line := range plan.lines() {
		indent := line[:len(line)-len(strings.TrimLeft(line, " "))]
		fmt.Fprintln(out, indent+text.Plain(line[len(indent):]))
	}
	return nil
}

func planScenario(s *scenario.Scenario, unfit string) (scenarioPlan, error) {
	plan := scenarioPlan{Name: s.Name, Runs: 1, Skipped: unfit}
	if plan.Skipped == "" && s.Kafka.Image == "" && s.Kafka.Home == "" {
		plan.Skipped = s.TooOld(s.Kafka.Release())
	}
	if plan.Skipped != "" {
		return plan, nil
	}
	outline, err := s.Outline()
	if err != nil {
		return plan, err
	}
	plan.Cluster, plan.Notes, plan.NotTested = planCluster(s), s.Notes, planNotTested(s)
	for _, c := range s.Cases {
		plan.Cases = append(plan.Cases, planCase(s, c))
	}
	for i, step := range s.Steps {
		plan.Steps = append(plan.Steps, stepPlan{Line: step.Line, Step: outline.Steps[i], Timing: stepTiming(step)})
	}
	return plan, nil
}

func planCluster(s *scenario.Scenario) *clusterPlan {
	c := s.Cluster
	plan := &clusterPlan{
		Kafka: s.Kafka.Flag()[1], UpgradeTo: s.To, Brokers: c.Brokers, Controllers: c.Controllers, Combined: c.Combined,
		ZooKeeper: c.ZooKeeper, Racks: c.Racks, Features: map[string]string{}, LabSettings: c.LabSettings(),
		Broker: maskedSettings(c.Config, c.Files.Broker),
	}
	if !c.ZooKeeper {
		plan.Controller = maskedSettings(c.Config, c.Files.Controller)
	}
	for name, level := range c.Features {
		plan.Features[name] = strconv.Itoa(level)
	}
	if c.MetadataVersion != "" {
		plan.Features["metadata.version"] = c.MetadataVersion
	}
	return plan
}

// maskedSettings merges settings for showing. A later layer wins.
func maskedSettings(layers ...map[string]string) map[string]string {
	merged := map[string]string{}
	for _, layer := range layers {
		for key, value := range layer {
			merged[key] = text.Masked(key, value)
		}
	}
	return merged
}

func planCase(s *scenario.Scenario, c scenario.Case) casePlan {
	w := c.Workload
	effective := maskedSettings(c.Topic.Spec(c.Name, s.Cluster).Config)
	if c.Topic.MinISR == 0 {
		effective["min.insync.replicas"] = s.InheritedMinISR()
	}
	if w.Kind != workloads.Command {
		effective["acks"] = w.Acks
		effective["enable.idempotence"] = strconv.FormatBool(w.Idempotent())
	}
	if w.Retries != nil {
		effective["retries"] = strconv.Itoa(*w.Retries)
	}
	if w.DeliveryTimeout > 0 {
		effective["delivery.timeout.ms"] = strconv.FormatInt(w.DeliveryTimeout.Milliseconds(), 10)
	}
	if w.MaxBlock != nil {
		effective["max.block.ms"] = strconv.FormatInt(w.MaxBlock.Milliseconds(), 10)
	}
	if w.InFlight > 0 {
		effective["max.in.flight.requests.per.connection"] = strconv.Itoa(w.InFlight)
	}
	plan := casePlan{
		Name: c.Name, Workload: w.Kind, Partitions: c.Topic.Partitions, Replication: c.Topic.Replication,
		Effective: effective, Expect: c.Expect, Allow: c.Allow,
	}
	for _, given := range c.Given {
		plan.Given = append(plan.Given, given.Given)
	}
	return plan
}

func stepTiming(step scenario.Step) string {
	switch {
	case step.Wait != nil:
		return "gives up after " + step.Timeout.String()
	case step.Fault == nil || step.Kind.Instant:
		return ""
	case step.Background:
		return "heals after " + step.For.String() + ", while the next steps go on"
	case step.For > 0:
		return "heals after " + step.For.String() + ", before the next step starts; `background: true` would overlap them"
	}
	return "stays until a heal step, or the end of the steps"
}

func planNotTested(s *scenario.Scenario) []string {
	var limits, faults []string
	for _, step := range s.Steps {
		if step.Fault != nil && !slices.Contains(faults, step.Kind.Name) {
			faults = append(faults, step.Kind.Name)
		}
	}
	if faults == nil {
		limits = append(limits, "Any fault: the steps have none.")
	} else {
		limits = append(limits, "Faults other than "+strings.Join(faults, ", ")+".")
	}
	if !slices.ContainsFunc(s.Cases, func(c scenario.Case) bool { return c.Workload.Transactional() }) {
		limits = append(limits, "Transactions.")
	}
	if !slices.ContainsFunc(s.Cases, func(c scenario.Case) bool { return c.Workload.Grouped() }) {
		limits = append(limits, "Consumer groups.")
	}
	if len(s.Cluster.LabSettings()) > 0 {
		limits = append(limits, "Production timing: the lab's settings shape every recovery and latency figure.")
	}
	for _, c := range s.Cases {
		for _, sentence := range c.NotApplied() {
			if !slices.Contains(limits, sentence) {
				limits = append(limits, sentence)
			}
		}
	}
	return limits
}

func (p jobPlan) lines() []string {
	var lines []string
	for _, s := range p.Scenarios {
		lines = append(append(lines, s.lines()...), "")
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
	add("  the lab's settings", p.Cluster.LabSettings...)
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
