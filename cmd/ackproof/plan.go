package main

import (
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/security"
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
	Security    string            `json:"security,omitempty"`
	ACLs        bool              `json:"acls,omitempty"`
	LogDirs     int               `json:"log_dirs,omitempty"`
	Tiered      bool              `json:"tiered,omitempty"`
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
	Settings    []history.Setting `json:"given,omitempty"`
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
		plan.Scenarios = append(plan.Scenarios, planned)
		last = s
	}
	if f.output.json {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		return encoder.Encode(plan)
	}
	for _, line := range plan.lines() {
		content := strings.TrimLeft(line, " ")
		indent := strings.TrimSuffix(line, content)
		fmt.Fprintln(out, indent+text.Plain(content))
	}
	return nil
}

func planScenario(s *scenario.Scenario, unfit string) (scenarioPlan, error) {
	plan := scenarioPlan{Name: s.Name, Runs: 1, Skipped: unfit}
	if plan.Skipped == "" && s.Kafka.ReleaseIsKnown() {
		plan.Skipped = s.TooOld(s.Kafka.Release())
	}
	if plan.Skipped != "" {
		return plan, nil
	}
	outline, err := s.Outline()
	if err != nil {
		return plan, err
	}
	plan.Cluster = planCluster(s)
	plan.Notes = s.Notes
	plan.NotTested = planNotTested(s)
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
	labSettings := c.LabSettingsOn(s.To)
	if s.Kafka.ReleaseIsKnown() {
		labSettings = c.LabSettingsOn(s.Kafka.Release(), s.To)
	}
	plan := &clusterPlan{
		Kafka: s.Kafka.Flag()[1], UpgradeTo: s.To, Brokers: c.Brokers, Controllers: c.Controllers, Combined: c.Combined,
		ZooKeeper: c.ZooKeeper, Racks: c.Racks, Features: map[string]string{}, LabSettings: labSettings,
		Broker: maskedSettings(c.Config, c.Files.Broker), ACLs: c.ACLs, LogDirs: c.LogDirs, Tiered: c.Tiered,
	}
	if clients := security.ListenerFor(c.Security, c.SASLMechanism); clients.Secured() {
		plan.Security = clients.String()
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
	if w.Kind != workloads.Command && w.Application == nil {
		effective["acks"] = w.Acks
		effective["enable.idempotence"] = strconv.FormatBool(w.Idempotent())
	}
	effective["security.protocol"] = security.ListenerFor(s.Cluster.Security, s.Cluster.SASLMechanism).Protocol()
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
	for _, setting := range c.Given {
		plan.Settings = append(plan.Settings, setting.Given)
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
		return "heals after " + step.For.String() + ", before the next step starts; " +
			"`background: true` would overlap them"
	}
	return "stays until a heal step, or the end of the steps"
}

func unusedFeatures(s *scenario.Scenario) (unused []string) {
	if s.Overrides.Application != nil {
		return []string{"Transactions and consumer groups, unless the application uses them."}
	}
	if !slices.ContainsFunc(s.Cases, func(c scenario.Case) bool { return c.Workload.Transactional() }) {
		unused = append(unused, "Transactions.")
	}
	if !slices.ContainsFunc(s.Cases, func(c scenario.Case) bool { return c.Workload.Grouped() }) {
		unused = append(unused, "Consumer groups.")
	}
	return unused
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
	limits = append(limits, unusedFeatures(s)...)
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
