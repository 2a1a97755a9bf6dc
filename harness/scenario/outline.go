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

	settings string
}

// Outline takes the scenario apart.
func (s *Scenario) Outline() (Outline, error) {
	root, err := (&decoder{file: s.Name}).document(s.Text)
	if err != nil {
		return Outline{}, err
	}
	root = expanded(root)
	outline := Outline{Name: s.Name, Description: s.Description}
	for _, step := range valueOf(root, "steps").Content {
		step.Style = yaml.FlowStyle
		line, err := yaml.Marshal(step)
		if err != nil {
			return Outline{}, err
		}
		outline.Steps = append(outline.Steps, strings.TrimSpace(string(line)))
	}
	remove(root, "version", "name", "description", "steps")
	s.writeFlags(root)
	root.Style = 0
	settings, err := yaml.Marshal(root)
	outline.settings = strings.TrimPrefix(string(settings), "{}\n")
	return outline, err
}

// Text is the file.
func (o Outline) Text() []byte {
	file := fmt.Appendf(nil, "version: %d\nname: %q\ndescription: %q\n%ssteps:\n", formatVersion, o.Name, o.Description, o.settings)
	for _, step := range o.Steps {
		file = fmt.Appendf(file, "  - %s\n", step)
	}
	return file
}

// StepOn is the index of the step that is on a line of Text. It is negative for a line above the steps.
func (o Outline) StepOn(line int) int {
	return line - (strings.Count(string(o.Text()), "\n") - len(o.Steps)) - 1
}

// expanded is a copy with no alias and no comment, so that any part of it stands alone.
func expanded(node *yaml.Node) *yaml.Node {
	node = resolved(node)
	plain := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	if strings.Contains(node.Value, "\n") {
		plain.Style = yaml.DoubleQuotedStyle
	}
	for _, child := range node.Content {
		plain.Content = append(plain.Content, expanded(child))
	}
	return plain
}

func (s *Scenario) writeFlags(root *yaml.Node) {
	o, loads := s.Overrides, []*yaml.Node{root}
	if cases := valueOf(root, "cases"); cases != nil {
		loads = append(loads, cases.Content...)
	}
	for _, load := range loads {
		if o.Acks != "" {
			set(load, o.Acks, "workload", "acks")
		}
		if o.Acks != "" && o.Acks != "all" {
			remove(valueOf(load, "workload"), "idempotence")
		}
		if o.MinISR != 0 {
			set(load, strconv.Itoa(o.MinISR), "topic", "min-isr")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(o.Features)) {
		set(root, strconv.Itoa(o.Features[name]), "cluster", "features", name)
	}
	if o.Timed {
		set(root, s.Cluster.Timers, "cluster", "timers")
		set(root, s.Cluster.JVM, "cluster", "jvm")
	}
	if o.ZooKeeper {
		set(root, "true", "cluster", "zookeeper")
	}
	if o.Kafka.Version != "" {
		set(root, o.Kafka.Version, "kafka")
	}
	if s.To != "" {
		set(root, s.To, "upgrade-to")
	}
}

func set(node *yaml.Node, value string, path ...string) {
	for _, key := range path {
		if valueOf(node, key) == nil {
			node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle})
		}
		node = valueOf(node, key)
	}
	*node = yaml.Node{Kind: yaml.ScalarNode, Value: value}
}
