package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/workloads"
)

// errorOn blames the first of the keys that the file sets.
func (d *decoder) errorOn(problem string, keys ...string) error {
	var line int
	for _, key := range keys {
		line = cmp.Or(line, d.lines[key])
	}
	return d.errorAt(line, problem)
}

var (
	kafkaRelease = regexp.MustCompile(`^\d+\.\d+$`)
	plainWord    = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)
	features     = []string{"eligible.leader.replicas.version", "group.version", "share.version", "streams.version", "transaction.version"}
)

func (d *decoder) checkTop(s *Scenario) error {
	c := s.Cluster
	theirRacks := slices.Equal(c.Racks, s.Overrides.Config.Racks) // Kafka takes any name, such as /dc1/rack2.
	switch {
	case c.Existing != nil:
	case s.NeedsKafka != "" && !kafkaRelease.MatchString(s.NeedsKafka):
		return d.errorOn("needs-kafka takes two numbers, as in 4.0", "needs-kafka")
	case c.ZooKeeper && len(c.Features) > 0:
		return d.errorOn("feature levels need KRaft, not ZooKeeper", "cluster.features")
	case c.Brokers > 100 || c.Controllers > 9:
		return d.errorAt(0, fmt.Sprintf("the files describe %d brokers and %d controllers; a lab takes at most 100 and 9", c.Brokers, c.Controllers))
	case c.Combined && c.Controllers > c.Brokers:
		return d.errorOn(fmt.Sprintf("%d combined controllers need as many brokers, not %d", c.Controllers, c.Brokers), "cluster.controllers")
	case c.Racks != nil && len(c.Racks) != c.Brokers:
		return d.errorOn(fmt.Sprintf("racks has %d entries; give one for each of the %d brokers", len(c.Racks), c.Brokers), "cluster.racks")
	case !theirRacks && slices.ContainsFunc(c.Racks, func(rack string) bool { return !plainWord.MatchString(rack) }):
		return d.errorOn("a rack's name takes letters, digits, dots and dashes", "cluster.racks")
	}
	for _, key := range slices.Sorted(maps.Keys(c.Config)) {
		if slices.Contains(broker.ReservedKeys(), key) {
			return d.errorOn(fmt.Sprintf("the lab sets %s itself; remove it", key), "cluster.config."+key)
		}
		if err := d.checkSpelling(kafkaconf.InServer, "cluster.config.", key); err != nil {
			return err
		}
		if (kafkaconf.Setting{Key: key, Value: c.Config[key]}).Secret() {
			return d.errorOn(fmt.Sprintf("remove %s: the lab has no TLS or SASL, and this file is copied into every run directory", key), "cluster.config."+key)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Features)) {
		// Any other is passed on, since a newer Kafka has more.
		if hint := Suggest(name, features); !slices.Contains(features, name) && (strings.HasPrefix(hint, "did") || !plainWord.MatchString(name)) {
			return d.errorOn(fmt.Sprintf("unknown feature %q; %s", name, hint), "cluster.features."+name)
		}
	}
	return nil
}

// checkSpelling refuses a near miss. Any other unknown key may be a newer Kafka's, so the brokers are left to judge it.
func (d *decoder) checkSpelling(place kafkaconf.Place, path, key string) error {
	if _, known := place.Define(key); known {
		return nil
	}
	for _, candidate := range place.Keys() {
		if len(key) <= len(candidate)+2 && editDistance(strings.ToLower(key), candidate) <= 2 {
			return d.errorOn(fmt.Sprintf("Kafka has no setting %q; did you mean %q?", key, candidate), path+key)
		}
	}
	return nil
}

func (d *decoder) checkCase(s *Scenario, c *Case) error {
	if len(c.Name) > 200 || strings.ContainsFunc(c.Name, unicode.IsControl) {
		return d.errorOn("a name is one line of at most 200 bytes", "name")
	}
	for key, kinds := range map[string][]string{"expect": c.Expect, "allow": c.Allow} {
		for _, kind := range kinds {
			if !slices.Contains(checker.Kinds(), kind) {
				return d.errorOn(fmt.Sprintf("unknown anomaly %q; %s", kind, Suggest(kind, checker.Kinds())), key)
			}
		}
	}
	fixable := []string{"cluster", fixedMinSize, "topic.replication", "topic.min-isr"}
	for _, key := range slices.Sorted(maps.Values(clientKeys)) {
		fixable = append(fixable, "workload."+key)
	}
	for _, path := range c.Fixed {
		keyed := strings.HasPrefix(path, "topic.config.") || strings.HasPrefix(path, "cluster.config.") ||
			strings.HasPrefix(path, fixedFeature)
		if !slices.Contains(fixable, path) && !keyed {
			return d.errorOn(fmt.Sprintf("%q cannot be fixed; %s", path, Suggest(path, append(fixable, "topic.config.KEY", "cluster.config.KEY", fixedFeature+"NAME"))), "fixed")
		}
	}
	if err := d.checkTopic(&c.Topic, s.Cluster); err != nil {
		return err
	}
	if key, err := c.Workload.Conflict(); err != nil {
		return d.errorOn(err.Error(), "workload."+key, "workload")
	}
	if why := deliveryProblem(c.Workload); why != "" {
		return d.errorOn("delivery-timeout cannot be kept: "+why, "workload.delivery-timeout")
	}
	if w := c.Workload; w.InFlight > maxInFlight || w.Idempotent() && w.InFlight > javaInFlight {
		return d.errorOn("in-flight may be 100 at most, and 5 with idempotence", "workload.in-flight")
	}
	if w := c.Workload; w.Idempotent() && w.Kind != workloads.Java && w.InFlight != 0 && w.InFlight != javaInFlight {
		return d.errorOn("an idempotent producer has five requests in flight; limit `outstanding` instead", "workload.in-flight")
	}
	if d.lines["workload.command"] != 0 && c.Workload.Kind == workloads.Command {
		if _, err := exec.LookPath(c.Workload.Command[0]); err != nil {
			return d.errorOn(fmt.Sprintf("%v; give a program on the PATH, or a path from the current folder", err), "workload.command")
		}
	}
	if c.Workload.Kind == workloads.Java && (c.Topic.Partitions != 1 || len(s.Cases) > 0) {
		return d.errorOn("the java workload takes one partition, and must be the first case: "+
			"VerifiableProducer does not say where a failed write was going", "workload.kind")
	}
	return nil
}

func (d *decoder) checkTopic(t *Topic, cluster broker.Spec) error {
	if t.Replicas != nil && len(t.Replicas) == 0 {
		return d.errorOn("replicas needs a list for each partition, as in [[1, 2, 3]]", "topic.replicas")
	}
	for _, replicas := range t.Replicas {
		if err := cluster.CheckReplicas(replicas); err != nil {
			return d.errorOn(err.Error(), "topic.replicas")
		}
		if len(replicas) != len(t.Replicas[0]) {
			return d.errorOn("every partition needs the same number of replicas", "topic.replicas")
		}
	}
	for _, key := range []string{"topic.partitions", "topic.replication", "topic.placement"} {
		if t.Replicas != nil && d.lines[key] != 0 {
			return d.errorOn("topic.replicas already decides this; remove one of them", key)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(t.Config)) {
		if err := d.checkSpelling(kafkaconf.InTopic, "topic.config.", key); err != nil && d.lines["topic.config."+key] != 0 {
			return err
		}
	}
	_, inConfig := t.Config[minISRKey]
	switch t.fillIn(cluster); {
	case inConfig:
		return d.errorOn("set this as topic.min-isr, which --min-isr can override", "topic.config."+minISRKey)
	case t.Replication > cluster.Brokers:
		return d.errorOn(fmt.Sprintf("%d replicas need as many brokers, not %d; lower it or raise cluster.brokers", t.Replication, cluster.Brokers), "topic.replication")
	case t.MinISR > t.Replication && !t.inheritsMinISR:
		return d.errorOn(fmt.Sprintf("min ISR %d is more than the %d replicas, and Kafka would silently lower it; use %[2]d or less",
			t.MinISR, t.Replication), "topic.min-isr", "topic")
	case t.Placement == "rack-aware" && cluster.Racks == nil && cluster.Existing == nil:
		return d.errorOn("rack-aware placement needs cluster.racks", "topic.placement")
	}
	return nil
}
