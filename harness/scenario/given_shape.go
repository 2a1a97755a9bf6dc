package scenario

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// fixedMinSize lets the cluster grow to the size of the user's, but not shrink below the scenario's.
const fixedMinSize = "cluster.min-size"

// growToShape takes the user's brokers, racks and number of controllers, where they are at least the scenario's.
// The controllers keep the scenario's roles, because its steps count on which nodes may go down together.
func growToShape(c *broker.Spec, config kafkaconf.Config) {
	if config.Brokers >= c.Brokers {
		c.Brokers, c.Racks = config.Brokers, config.Racks
	}
	c.Controllers = max(c.Controllers, config.Controllers)
}

// racksBySize lists each rack once, the one with the most brokers first.
func racksBySize(racks []string) []string {
	var names []string
	brokers := map[string]int{}
	for _, rack := range racks {
		if brokers[rack] == 0 {
			names = append(names, rack)
		}
		brokers[rack]++
	}
	slices.SortStableFunc(names, func(a, b string) int { return brokers[b] - brokers[a] })
	return names
}

// renameRacks points the steps of a scenario that grew at the user's racks, largest for largest.
func (d *decoder) renameRacks(s *Scenario, own []string, steps *yaml.Node) error {
	config := s.Overrides.Config
	if own == nil || config.Brokers == 0 || steps == nil || s.Cluster.Existing != nil {
		return nil
	}
	theirs := racksBySize(config.Racks)
	if len(theirs) < 2 {
		const problem = "it needs a cluster on two racks or more, and the files do not describe one; " +
			"set broker.rack on every broker, or run it without --config"
		return d.errorOn(problem, "cluster.racks")
	}
	if slices.Equal(own, s.Cluster.Racks) {
		return nil
	}
	ours := racksBySize(own)
	var visit func(node *yaml.Node, key string)
	visit = func(node *yaml.Node, key string) {
		name, isTarget := strings.CutPrefix(node.Value, "rack:")
		i := slices.Index(ours, name)
		if (isTarget || key == "rack") && i >= 0 && i < len(theirs) {
			node.Value = strings.TrimSuffix(node.Value, name) + theirs[i]
			note := fmt.Sprintf("Rack %s in the steps stands for rack %s of your files.", name, theirs[i])
			if name != theirs[i] && !slices.Contains(s.Notes, note) {
				s.Notes = append(s.Notes, note)
			}
		}
		for i, child := range node.Content {
			childKey := ""
			if node.Kind == yaml.MappingNode && i%2 == 1 {
				childKey = node.Content[i-1].Value
			}
			visit(child, childKey)
		}
	}
	visit(steps, "")
	return nil
}

// noteShape records each way in which the lab is not the cluster that the user's files describe.
func (s *Scenario) noteShape() {
	config, lab := s.Overrides.Config, s.Cluster
	if lab.Existing != nil {
		return
	}
	differs := func(key, theirs, ours string) {
		if theirs != ours {
			s.noteCluster(key, theirs, history.Overridden, fmt.Sprintf("the files have %s, and the lab has %s", theirs, ours))
		}
	}
	if config.Brokers > 0 {
		differs("brokers", strconv.Itoa(config.Brokers), strconv.Itoa(lab.Brokers))
		differs("racks", describeRacks(config.Racks), describeRacks(lab.Racks))
	}
	if config.Controllers > 0 {
		differs("controllers", describeQuorum(config.Controllers, config.Combined), describeQuorum(lab.Controllers, lab.Combined))
	}
}

func describeRacks(racks []string) string {
	if racks == nil {
		return "no racks"
	}
	return "racks " + strings.Join(racks, ", ")
}

func describeQuorum(size int, combined bool) string {
	if combined {
		return fmt.Sprintf("%d combined with brokers", size)
	}
	return fmt.Sprintf("%d dedicated", size)
}

// accountShape adds to the case what became of the files' racks, replica count and cluster as a whole.
func (c *Case) accountShape(s *Scenario) {
	config := s.Overrides.Config
	hasTheirRacks := config.Racks != nil && slices.Equal(config.Racks, s.Cluster.Racks)
	for i, given := range c.Given {
		isTheirRack := given.Key == "broker.rack" && given.Status == history.Replaced && given.AtFirst
		if hasTheirRacks && isTheirRack {
			// It differs from broker to broker, so there is no one value to read back.
			c.Given[i].Status, c.Given[i].Why, c.Given[i].For = applied, "", []string{"cluster"}
		}
	}
	c.Given = append(c.Given, s.clusterGiven...)

	replicas := 0
	if len(config.Broker) > 0 && !unknown(config.Config, replicationKey) {
		replicas = max(number(config.Broker, replicationKey), 1)
	}
	if len(config.Topics) > 0 && config.Topics[0].Replicas > 0 {
		replicas = config.Topics[0].Replicas
	}
	if replicas > 0 && replicas != c.Topic.Replication {
		c.Given = append(c.Given, Given{AtFirst: true, AtLast: true, Given: history.Given{
			Key: "replication.factor", Value: strconv.Itoa(replicas), File: config.name(), For: []string{"topic"},
			Status: history.Overridden,
			Why:    fmt.Sprintf("the files give a topic %d, and the scenario fixes %d", replicas, c.Topic.Replication),
		}})
	}
}

// NotApplied says in sentences what of the user's files is not in force in the case, one for each reason.
func (c Case) NotApplied() []string {
	var reasons []string
	keys := map[string][]string{}
	for _, given := range c.Given {
		if given.Status == applied {
			continue
		}
		key := given.Key
		if key == "" || given.Status == history.Unread {
			key = "a part of " + given.File
		}
		if keys[given.Why] == nil {
			reasons = append(reasons, given.Why)
		}
		if !slices.Contains(keys[given.Why], key) {
			keys[given.Why] = append(keys[given.Why], key)
		}
	}
	var sentences []string
	for _, why := range reasons {
		sentence := fmt.Sprintf("Not applied from your files: %s (%s).", strings.Join(keys[why], ", "), why)
		sentences = append(sentences, sentence)
	}
	return sentences
}
