package scenario

import (
	"cmp"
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

// applyShape gives the cluster the shape of the user's, which is its brokers, racks and controllers, as far as the
// scenario allows.
func applyShape(c *broker.Spec, config kafkaconf.Config, fixed []string) {
	fewerBrokers := config.Brokers > 0 && config.Brokers < min(3, c.Brokers)
	switch {
	case slices.Contains(fixed, "cluster"):
	case slices.Contains(fixed, fixedMinSize):
		growToShape(c, config)
	case slices.Contains(fixed, "topic.replication") && fewerBrokers:
		// The user's brokers could not hold the replicas that the scenario needs.
	case len(config.Broker) > 0:
		copyShape(c, config)
	}
}

// growToShape takes the user's brokers, racks and number of controllers, where they are at least the scenario's.
// The controllers keep the scenario's roles, because its steps count on which nodes may go down together.
func growToShape(c *broker.Spec, config kafkaconf.Config) {
	if config.Brokers >= c.Brokers {
		c.Brokers = config.Brokers
		c.Racks = config.Racks
	}
	c.Controllers = max(c.Controllers, config.Controllers)
}

func copyShape(c *broker.Spec, config kafkaconf.Config) {
	_, namesRoles := kafkaconf.Last(config.Broker, "process.roles")
	if namesRoles || config.Controllers > 0 {
		c.Controllers = cmp.Or(config.Controllers, c.Controllers)
		c.Combined = config.Combined
	}
	if config.Brokers > 0 {
		c.Brokers = config.Brokers
		c.Racks = config.Racks
		return
	}
	// One server's file does not say how many brokers there are, so the lab gets enough for its replication factors.
	factors := []string{replicationKey, "offsets.topic.replication.factor", "transaction.state.log.replication.factor"}
	for _, key := range factors {
		factor := intValue(config.Broker, key)
		if factor > c.Brokers && c.Racks == nil {
			c.Brokers = min(factor, maxBrokers)
		}
	}
	if config.Combined {
		c.Brokers = max(c.Brokers, c.Controllers)
		// If only one of several brokers were a controller, killing that broker would take the quorum down too.
		c.Controllers = max(c.Controllers, min(3, c.Brokers))
	}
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

// renameRacks points the steps at the user's racks, if the cluster has taken those. The scenario's largest rack
// becomes the user's largest, and so on.
func (d *decoder) renameRacks(s *Scenario, scenarioRacks []string, steps *yaml.Node) error {
	config := s.Overrides.Config
	if scenarioRacks == nil || config.Brokers == 0 || steps == nil || s.Cluster.Existing != nil {
		return nil
	}
	newNames := racksBySize(config.Racks)
	if len(newNames) < 2 {
		const problem = "it needs a cluster on two racks or more, and the files do not describe one; " +
			"set broker.rack on every broker, or run it without --config"
		return d.errorOn("cluster.racks", problem)
	}
	if slices.Equal(scenarioRacks, s.Cluster.Racks) {
		return nil
	}
	oldNames := racksBySize(scenarioRacks)
	for _, node := range nodesThatNameRacks(steps) {
		name := strings.TrimPrefix(node.Value, "rack:")
		i := slices.Index(oldNames, name)
		if i < 0 || i >= len(newNames) || name == newNames[i] {
			continue
		}
		node.Value = strings.TrimSuffix(node.Value, name) + newNames[i]
		note := fmt.Sprintf("Rack %s in the steps stands for rack %s of your files.", name, newNames[i])
		if !slices.Contains(s.Notes, note) {
			s.Notes = append(s.Notes, note)
		}
	}
	return nil
}

// nodesThatNameRacks finds each target such as rack:a, and the value of each key "rack".
func nodesThatNameRacks(parent *yaml.Node) []*yaml.Node {
	var found []*yaml.Node
	for i, node := range parent.Content {
		isRackValue := parent.Kind == yaml.MappingNode && i%2 == 1 && parent.Content[i-1].Value == "rack"
		if isRackValue || strings.HasPrefix(node.Value, "rack:") {
			found = append(found, node)
		}
		found = append(found, nodesThatNameRacks(node)...)
	}
	return found
}

// recordShapeDifferences records each way in which the lab is not the cluster that the user's files describe.
func (s *Scenario) recordShapeDifferences() {
	files := s.Overrides.Config
	lab := s.Cluster
	if lab.Existing != nil {
		return
	}
	compare := func(key, inFiles, inLab string) {
		if inFiles != inLab {
			why := fmt.Sprintf("the files have %s, and the lab has %s", inFiles, inLab)
			s.recordClusterSetting(key, inFiles, overridden(why))
		}
	}
	if files.Brokers > 0 {
		compare("brokers", strconv.Itoa(files.Brokers), strconv.Itoa(lab.Brokers))
		compare("racks", describeRacks(files.Racks), describeRacks(lab.Racks))
	}
	if files.Controllers > 0 {
		inFiles := describeQuorum(files.Controllers, files.Combined)
		compare("controllers", inFiles, describeQuorum(lab.Controllers, lab.Combined))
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

// recordShape adds to the case the decisions on the files' racks, replication factor and cluster as a whole.
func (a settingsApplier) recordShape(s *Scenario) {
	files := a.overrides.Config
	racksFromFiles := files.Racks != nil && slices.Equal(files.Racks, s.Cluster.Racks)
	for i := range a.Given {
		setting := &a.Given[i]
		if racksFromFiles && setting.Key == "broker.rack" && setting.Status == history.Replaced && setting.AtFirst {
			applied.setIn(&setting.Given)
			// The rack differs from broker to broker, so there is no one value to read back.
			setting.For = []string{"cluster"}
		}
	}
	a.Given = append(a.Given, s.clusterSettings...)

	replicas := files.replicationFactor()
	if replicas > 0 && replicas != a.Topic.Replication {
		why := fmt.Sprintf("the files give a topic %d, and the scenario fixes %d", replicas, a.Topic.Replication)
		setting := files.derivedSetting("topic", "replication.factor", strconv.Itoa(replicas), overridden(why))
		a.Given = append(a.Given, setting)
	}
}
