package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/workloads"
)

// ForLab returns a scenario with no steps, for a lab that serves the user's own clients. Zero fields come from
// the user's files, or take their defaults. Errors name source in place of a file.
func ForLab(source string, cluster broker.Spec, topic Topic, overrides Overrides) (*Scenario, error) {
	d := newDecoder(source, scenarioFormat)
	s := &Scenario{Cluster: withLabDefaults(cluster), Overrides: overrides}
	c := Case{Topic: topic, Workload: workloads.DefaultSpec()}
	c.Topic.Partitions = cmp.Or(topic.Partitions, 1)
	c.Topic.Placement = "in-order"
	c.Workload.Kind = workloads.Command
	c.Workload.Command = []string{source}
	if err := d.checkBounds(fieldsOf(&s.Cluster, &c.Topic)); err != nil {
		return nil, err
	}
	if err := d.chooseKafka(s, "", ""); err != nil {
		return nil, err
	}
	if err := d.overrideCluster(s, fixedByCaller(cluster)); err != nil {
		return nil, err
	}
	// Sizes that the caller asked for come before those in the user's files.
	if cluster.Brokers != 0 && cluster.Brokers != s.Cluster.Brokers {
		s.Cluster.Brokers = cluster.Brokers
		s.Cluster.Racks = nil
	}
	if cluster.Controllers != 0 {
		s.Cluster.Controllers = cluster.Controllers
		s.Cluster.Combined = false
	}
	s.recordShapeDifferences()
	if err := d.checkCluster(s); err != nil {
		return nil, err
	}
	if err := d.addCase(s, c); err != nil {
		return nil, err
	}
	s.Cases[0].Topic.Partitions = cmp.Or(topic.Partitions, s.Cases[0].Topic.Partitions)
	s.keepBrokersMinISR()
	if overrides.Application != nil {
		s.Name, s.Cases[0].Name, s.Patience = source, source, applicationPatience
		s.Description = "The application in a lab, with faults that were caused by hand."
	}
	return s, nil
}

// fixedByCaller puts the security and the log directories that the caller asked for before those of the user's files.
func fixedByCaller(cluster broker.Spec) []string {
	var fixed []string
	if cluster.Security != "" {
		fixed = append(fixed, fixedSecurity)
	}
	if cluster.LogDirs != 0 {
		fixed = append(fixed, fixedLogDirs)
	}
	return fixed
}

func withLabDefaults(cluster broker.Spec) broker.Spec {
	defaults := broker.DefaultSpec()
	cluster.Brokers = cmp.Or(cluster.Brokers, defaults.Brokers)
	cluster.Controllers = cmp.Or(cluster.Controllers, defaults.Controllers)
	cluster.Timers = cmp.Or(cluster.Timers, defaults.Timers)
	cluster.JVM = defaults.JVM
	cluster.Loopback = true
	cluster.Disks = true
	return cluster
}

// checkBounds holds values that did not come from a file to the limits in their tags.
func (d *decoder) checkBounds(fields map[string]field) error {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		f := fields[key]
		isLimited := f.tag.Get("range") != "" || f.tag.Get("oneof") != ""
		if !isLimited || f.value.IsZero() {
			continue
		}
		if err := f.setScalar(fmt.Sprint(f.value)); err != nil {
			return d.errorAt(0, "%s cannot be %v; %v", key, f.value, err)
		}
	}
	return nil
}

// keepBrokersMinISR sets the brokers' min ISR on a lab's topic where the lab's own controller would overrule it.
// If the user gave a controller's file, Kafka does in the lab what it would do for them, and that stands.
func (s *Scenario) keepBrokersMinISR() {
	topic := &s.Cases[0].Topic
	onBrokers, err := strconv.Atoi(s.Cluster.Files.Broker[minISRKey])
	if err != nil || topic.MinISR != 0 || len(s.Overrides.Config.Controller) > 0 {
		return
	}
	if inherited := s.InheritedMinISR(); inherited != strconv.Itoa(onBrokers) {
		topic.MinISR = onBrokers
		const note = "The brokers' %s=%d was set on the topic itself. Any other topic gets %s: " +
			"with eligible leader replicas on, the controllers' file decides it, and none was given."
		s.Notes = append(s.Notes, fmt.Sprintf(note, minISRKey, onBrokers, inherited))
	}
}
