package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/workloads"
)

const maxCases = 32

// shareGroupsSince is the first release in which share groups are ready for production, and on by default.
const shareGroupsSince = "4.2"

// readCases adds a case for each item of the list, or the base case if there is no list.
func (d *decoder) readCases(s *Scenario, base Case, list *yaml.Node) error {
	if list == nil {
		return d.addCase(s, base)
	}
	if !isNonEmptyList(list) || len(list.Content) > maxCases {
		return d.errorAt(list.Line, "cases must be a list of 1 to %d, each starting with `- name:`", maxCases)
	}
	baseLines := d.lines
	for _, node := range list.Content {
		d.lines = maps.Clone(baseLines)
		if err := d.readCase(s, base, node); err != nil {
			return err
		}
	}
	if len(s.Cases) == 0 {
		const problem = "no case can run on this Kafka; move needs-kafka to the top level to have it skipped"
		return d.errorAt(list.Line, problem)
	}
	if s.Overrides.Application != nil {
		return d.keepOneCase(s, list.Line)
	}
	return nil
}

// readCase adds the base case with the node's changes, unless this Kafka cannot run it.
func (d *decoder) readCase(s *Scenario, base Case, node *yaml.Node) error {
	c := base
	c.Name = ""
	var needs struct {
		Kafka string `yaml:"needs-kafka"`
	}
	if err := d.decode(node, &c, &needs); err != nil {
		return err
	}
	if err := d.checkNeedsKafka(needs.Kafka); err != nil {
		return err
	}
	fullName := s.Name + "-" + c.Name
	if c.Name == "" || slices.ContainsFunc(s.Cases, func(other Case) bool { return other.Name == fullName }) {
		return d.errorAt(node.Line, "each case needs a name of its own")
	}
	c.Name = fullName

	fixedOfCluster := clusterPaths(base.Fixed)
	for _, path := range clusterPaths(c.Fixed) {
		if !slices.Contains(fixedOfCluster, path) {
			return d.errorOn("fixed", "the cases share one cluster; move %s to the top level's `fixed`", path)
		}
	}
	c.Fixed = slices.Concat(c.Fixed, fixedOfCluster)

	if why := s.whyLeftOut(c, needs.Kafka); why != "" {
		s.Notes = append(s.Notes, fmt.Sprintf("The case %s is left out: %s.", c.Name, why))
		return nil
	}
	// The version of an image is not known yet, so the harness checks it against the newest that any case needs.
	if !dist.AtLeast(s.NeedsKafka, needs.Kafka) {
		s.NeedsKafka = needs.Kafka
	}
	return d.addCase(s, c)
}

func clusterPaths(fixed []string) []string {
	return slices.DeleteFunc(slices.Clone(fixed), func(path string) bool { return !strings.HasPrefix(path, "cluster") })
}

// addCase applies the flags and the user's files to a case, checks it, and adds it to the scenario.
func (d *decoder) addCase(s *Scenario, c Case) error {
	flags := s.Overrides
	if flags.Application != nil {
		s.replaceWorkload(&c)
	}
	c.Workload.Acks = cmp.Or(flags.Acks, c.Workload.Acks)
	if flags.Acks != "" && flags.Acks != "all" {
		c.Workload.Idempotence = nil
	}
	c.Topic.MinISR = cmp.Or(flags.MinISR, c.Topic.MinISR)
	applier := settingsApplier{Case: &c, overrides: s.Overrides}
	if err := applier.apply(s); err != nil {
		return err
	}
	if c.Workload.Kind == workloads.Keyed {
		c.Topic.compactOften()
	}
	if c.Workload.Kind == workloads.Share && !dist.AtLeast(s.NeedsKafka, shareGroupsSince) {
		s.NeedsKafka = shareGroupsSince
	}
	if err := d.checkCase(s, &c); err != nil {
		return err
	}
	if rack := c.Workload.Rack; rack != "" && s.Cluster.Existing == nil && !slices.Contains(s.Cluster.Racks, rack) {
		return d.errorOn("workload.rack", "no broker is in rack %q; name one of cluster.racks", rack)
	}
	applier.applyClientRack(s.Cluster)
	applier.recordShape(s)
	s.Cases = append(s.Cases, c)
	return nil
}
