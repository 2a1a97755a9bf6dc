package scenario

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/workloads"
)

// ForLab is a scenario with no steps, for a lab that serves the user's own clients. Zero fields come from
// the user's files, or take their defaults.
func ForLab(source string, cluster broker.Spec, topic Topic, overrides Overrides) (*Scenario, error) {
	defaults, asked, partitions := broker.DefaultSpec(), cluster, topic.Partitions
	cluster.Brokers, cluster.Controllers = cmp.Or(cluster.Brokers, defaults.Brokers), cmp.Or(cluster.Controllers, defaults.Controllers)
	cluster.Timers, cluster.JVM = cmp.Or(cluster.Timers, defaults.Timers), defaults.JVM
	cluster.Loopback, cluster.Disks = true, true
	topic.Partitions, topic.Placement = cmp.Or(topic.Partitions, 1), "in-order"
	d, s := &decoder{file: source}, &Scenario{Cluster: cluster, Overrides: overrides}
	own := Case{Topic: topic, Workload: workloads.DefaultSpec()}
	own.Workload.Kind, own.Workload.Command = workloads.Command, []string{source}
	for _, limits := range []reflect.Value{reflect.ValueOf(&cluster).Elem(), reflect.ValueOf(&topic).Elem()} {
		for key, f := range fieldsOf(limits) {
			if f.tag.Get("range") == "" && f.tag.Get("oneof") == "" || f.value.IsZero() {
				continue
			}
			if problem := setScalar(fmt.Sprint(f.value), f); problem != "" {
				return nil, d.errorAt(0, fmt.Sprintf("%s cannot be %v; %s", key, f.value, problem))
			}
		}
	}
	if err := d.chooseKafka(s, file{}); err != nil {
		return nil, err
	}
	if err := overrideCluster(s, nil); err != nil {
		return nil, err
	}
	if c := &s.Cluster; asked.Brokers != 0 && asked.Brokers != c.Brokers {
		c.Brokers, c.Racks = asked.Brokers, nil
	}
	if asked.Controllers != 0 {
		s.Cluster.Controllers, s.Cluster.Combined = asked.Controllers, false
	}
	s.noteShape()
	if err := d.checkTop(s); err != nil {
		return nil, err
	}
	if err := d.addCase(s, own); err != nil {
		return nil, err
	}
	s.Cases[0].Topic.Partitions = cmp.Or(partitions, s.Cases[0].Topic.Partitions)
	s.keepBrokersMinISR()
	return s, nil
}

// keepBrokersMinISR sets the brokers' min ISR on a lab's topic where the lab's own controller would overrule it.
// If the user gave a controller's file, Kafka does in the lab what it would do for them, and that stands.
func (s *Scenario) keepBrokersMinISR() {
	topic, inherited := &s.Cases[0].Topic, s.InheritedMinISR()
	asked, err := strconv.Atoi(s.Cluster.Files.Broker[minISRKey])
	if err != nil || topic.MinISR != 0 || len(s.Overrides.Config.Controller) > 0 || inherited == strconv.Itoa(asked) {
		return
	}
	topic.MinISR = asked
	s.Notes = append(s.Notes, fmt.Sprintf("The brokers' %s=%d was set on the topic itself. Any other topic gets %s: "+
		"with eligible leader replicas on, the controllers' file decides it, and none was given.", minISRKey, asked, inherited))
}

// FaultKeys turns a kind of fault and settings written as key=value into what ParseFault takes.
func FaultKeys(kind string, settings []string) ([][2]string, error) {
	keys := [][2]string{{"fault", kind}}
	for _, setting := range settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, &Error{File: kind, Problem: fmt.Sprintf("%q is not key=value, as in target=leader", setting)}
		}
		if key == "for" || key == "name" {
			return nil, &Error{File: kind, Problem: key + "= is only for scenario files; give the time with --for, or call Heal"}
		}
		keys = append(keys, [2]string{key, value})
	}
	return keys, nil
}

// ParseFault reads one fault step, given as key and value pairs, for a scenario's cluster.
func (s *Scenario) ParseFault(source string, pairs [][2]string) (Step, error) {
	node := &yaml.Node{Kind: yaml.MappingNode}
	for _, pair := range pairs {
		value := &yaml.Node{Kind: yaml.ScalarNode, Value: pair[1]}
		if items := strings.Split(strings.Trim(pair[1], "[]"), ","); len(items) > 1 || pair[0] == "to" {
			value = &yaml.Node{Kind: yaml.SequenceNode}
			for _, item := range items {
				value.Content = append(value.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: strings.TrimSpace(item)})
			}
		}
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: pair[0]}, value)
	}
	return (&stepReader{decoder: &decoder{file: source}, scenario: s}).step(node)
}
