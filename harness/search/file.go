package search

import (
	"fmt"
	"reflect"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/internal/trait"
	"github.com/ackproof/ackproof/nemesis"
)

// scenarioFile is a scenario as the search writes it. A field that is zero is left out, and so keeps its default.
type scenarioFile struct {
	Fixed    []string       `yaml:"fixed"`
	Cluster  broker.Spec    `yaml:"cluster"`
	Topic    scenario.Topic `yaml:"topic"`
	Workload workloadKeys   `yaml:"workload"`
	Steps    []step         `yaml:"steps"`
}

// workloadKeys is the part of workloads.Spec that the search varies.
type workloadKeys struct {
	Kind               string        `yaml:"kind"`
	Producers          int           `yaml:"producers"`
	Rate               int           `yaml:"rate"`
	TransactionSize    int           `yaml:"transaction-size"`
	AbortEvery         int           `yaml:"abort-every"`
	TransactionTimeout time.Duration `yaml:"transaction-timeout"`
	Protocol           string        `yaml:"protocol"`
	Rack               string        `yaml:"rack"`
	Compression        string        `yaml:"compression"`
	// Linger is a pointer, because zero is not its default.
	Linger *time.Duration `yaml:"linger"`
}

// step is exactly one of a fault, a heal, a sleep and a wait.
type step struct {
	Fault    string         `yaml:"fault"`
	Name     string         `yaml:"name"`
	Target   string         `yaml:"target"`
	Settings trait.Settings `yaml:",inline"`

	Heal  string        `yaml:"heal"`
	Sleep time.Duration `yaml:"sleep"`

	Wait    *scenario.Condition `yaml:"wait"`
	Timeout time.Duration       `yaml:"timeout"`

	Optional bool `yaml:"optional"`
}

// parse passes the file through the scenario parser, so that it is checked and filled in as a user's file is.
func (f scenarioFile) parse(name string, overrides scenario.Overrides) (*scenario.Scenario, error) {
	root, err := encode(reflect.ValueOf(f))
	if err != nil {
		return nil, err
	}
	text, err := yaml.Marshal(root)
	if err != nil {
		return nil, err
	}
	return scenario.Parse(name, text, overrides)
}

// encode differs from the library's encoder in that it leaves out every zero field, whatever its tag.
func encode(value reflect.Value) (*yaml.Node, error) {
	switch value.Kind() {
	case reflect.Pointer, reflect.Interface:
		return encode(value.Elem())
	case reflect.Struct:
		return encodeStruct(value)
	case reflect.Slice:
		return encodeList(value)
	case reflect.Map:
		node := &yaml.Node{}
		err := node.Encode(value.Interface())
		return node, err
	case reflect.String:
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value.String()}, nil
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}, nil
	}
}

func encodeStruct(value reflect.Value) (*yaml.Node, error) {
	mapping := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	for i := range value.NumField() {
		key := value.Type().Field(i).Tag.Get("yaml")
		if key == "" || key == "-" || value.Field(i).IsZero() {
			continue
		}
		node, err := encode(value.Field(i))
		if err != nil {
			return nil, err
		}
		if key == ",inline" {
			mapping.Content = append(mapping.Content, node.Content...)
		} else {
			mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: key}, node)
		}
	}
	return mapping, nil
}

// encodeList writes a single target without brackets, as a user would.
func encodeList(value reflect.Value) (*yaml.Node, error) {
	if value.Type() == reflect.TypeFor[nemesis.Targets]() && value.Len() == 1 {
		return encode(value.Index(0))
	}
	list := &yaml.Node{Kind: yaml.SequenceNode, Style: yaml.FlowStyle}
	for i := range value.Len() {
		item, err := encode(value.Index(i))
		if err != nil {
			return nil, err
		}
		list.Content = append(list.Content, item)
	}
	return list, nil
}
