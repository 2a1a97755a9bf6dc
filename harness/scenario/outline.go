package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Outline is a scenario's file taken apart, so that it can be put together with fewer steps.
// The flags that a file can hold are written into it.
type Outline struct {
	Name, Description string
	// Steps has one line of YAML for each step.
	Steps []string

	// settings is the YAML of all other keys.
	settings string
}

// Outline takes the scenario apart.
func (s *Scenario) Outline() (Outline, error) {
	root, err := newDecoder(s.Name, scenarioFormat).readDocument(s.Text)
	if err != nil {
		return Outline{}, err
	}
	root = plainCopy(root)
	outline := Outline{Name: s.Name, Description: s.Description}
	for _, step := range valueOf(root, "steps").Content {
		step.Style = yaml.FlowStyle
		line, err := yaml.Marshal(step)
		if err != nil {
			return Outline{}, err
		}
		outline.Steps = append(outline.Steps, strings.TrimSpace(string(line)))
	}
	removeKeys(root, "version", "name", "description", "steps")
	s.writeFlags(root)
	root.Style = 0
	settings, err := yaml.Marshal(root)
	outline.settings = strings.TrimPrefix(string(settings), "{}\n")
	return outline, err
}

// Text puts the file together again.
func (o Outline) Text() []byte {
	const header = "version: %d\nname: %q\ndescription: %q\n%ssteps:\n"
	file := fmt.Appendf(nil, header, scenarioFormat.version, o.Name, o.Description, o.settings)
	for _, step := range o.Steps {
		file = fmt.Appendf(file, "  - %s\n", step)
	}
	return file
}

// StepOn is the index of the step that is on a line of Text. It is negative for a line above the steps.
func (o Outline) StepOn(line int) int {
	headerLines := strings.Count(string(o.Text()), "\n") - len(o.Steps)
	return line - headerLines - 1
}

// writeFlags writes into the file those overrides that a file can hold.
func (s *Scenario) writeFlags(root *yaml.Node) {
	o := s.Overrides
	rootAndCases := []*yaml.Node{root}
	if cases := valueOf(root, "cases"); cases != nil {
		rootAndCases = append(rootAndCases, cases.Content...)
	}
	for _, node := range rootAndCases {
		if o.Acks != "" {
			setPath(node, o.Acks, "workload", "acks")
		}
		if o.Acks != "" && o.Acks != "all" {
			removeKeys(valueOf(node, "workload"), "idempotence")
		}
		if o.MinISR != 0 {
			setPath(node, strconv.Itoa(o.MinISR), "topic", "min-isr")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Features)) {
		setPath(root, strconv.Itoa(o.Features[name]), "cluster", "features", name)
	}
	s.writeFeatureFlags(root)
	if o.Timed {
		setPath(root, s.Cluster.Timers, "cluster", "timers")
		setPath(root, s.Cluster.JVM, "cluster", "jvm")
	}
	if o.ZooKeeper {
		setPath(root, "true", "cluster", "zookeeper")
	}
	if o.Kafka.Version != "" {
		setPath(root, o.Kafka.Version, "kafka")
	}
	if s.To != "" {
		setPath(root, s.To, "upgrade-to")
	}
}

// writeFeatureFlags also fixes what it writes, since the user's files would otherwise win over it.
func (s *Scenario) writeFeatureFlags(root *yaml.Node) {
	o := s.Overrides
	if o.Security != "" {
		setPath(root, o.Security, "cluster", "security")
		removeKeys(valueOf(root, "cluster"),
			"inter-broker-security", "controller-security", "sasl-mechanism", "inter-broker-mechanism")
		setPath(root, strconv.FormatBool(s.Cluster.ACLs), "cluster", "acls")
		if s.Cluster.SASLMechanism != "" {
			setPath(root, s.Cluster.SASLMechanism, "cluster", "sasl-mechanism")
		}
		if s.Cluster.InterBrokerMechanism != "" {
			setPath(root, s.Cluster.InterBrokerMechanism, "cluster", "inter-broker-mechanism")
		}
		addFixed(root, fixedSecurity)
	}
	if o.LogDirs != 0 {
		setPath(root, strconv.Itoa(o.LogDirs), "cluster", "log-dirs")
		addFixed(root, fixedLogDirs)
	}
	if o.Tiered {
		setPath(root, "true", "cluster", "tiered")
	}
}

func addFixed(root *yaml.Node, path string) {
	fixed := valueOf(root, "fixed")
	if fixed == nil {
		fixed = listNode(nil)
		root.Content = append(root.Content, scalarNode("fixed"), fixed)
	}
	if fixed.Kind == yaml.ScalarNode {
		*fixed = *listNode([]string{fixed.Value})
	}
	if !slices.ContainsFunc(fixed.Content, func(item *yaml.Node) bool { return item.Value == path }) {
		fixed.Content = append(fixed.Content, scalarNode(path))
	}
}
