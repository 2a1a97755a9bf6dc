package scenario

import (
	"maps"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/text"
	"github.com/ackproof/ackproof/workloads"
)

const secretInScenario = "remove %s: the lab makes its own secrets, and this file is copied into every run directory"

const (
	maxBrokers     = 100
	maxControllers = 9
	maxPartitions  = 1000
	maxNameLength  = 200
)

var plainWord = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$`)

func (d *decoder) checkCluster(s *Scenario) error {
	if s.Cluster.Existing == nil {
		if err := d.checkNeedsKafka(s.NeedsKafka); err != nil {
			return err
		}
		if err := d.checkLabShape(s); err != nil {
			return err
		}
	}
	if err := d.checkServerConfig(s.Cluster); err != nil {
		return err
	}
	return d.checkFeatureNames(s.Cluster.Features)
}

func (d *decoder) checkLabShape(s *Scenario) error {
	c := s.Cluster
	// Racks from the user's files may have any name that Kafka takes, such as /dc1/rack2.
	racksFromFiles := slices.Equal(c.Racks, s.Overrides.Config.Racks)
	isBadName := func(rack string) bool { return !plainWord.MatchString(rack) }
	switch {
	case c.ZooKeeper && len(c.Features) > 0:
		return d.errorOn("cluster.features", "feature levels need KRaft, not ZooKeeper")
	case c.Brokers > maxBrokers || c.Controllers > maxControllers:
		const problem = "the files describe %d brokers and %d controllers; a lab takes at most %d and %d"
		return d.errorAt(0, problem, c.Brokers, c.Controllers, maxBrokers, maxControllers)
	case c.Combined && c.Controllers > c.Brokers:
		const problem = "%d combined controllers need as many brokers, not %d"
		return d.errorOn("cluster.controllers", problem, c.Controllers, c.Brokers)
	case c.Racks != nil && len(c.Racks) != c.Brokers:
		const problem = "racks has %d entries; give one for each of the %d brokers"
		return d.errorOn("cluster.racks", problem, len(c.Racks), c.Brokers)
	case !racksFromFiles && slices.ContainsFunc(c.Racks, isBadName):
		return d.errorOn("cluster.racks", "a rack's name takes letters, digits, dots and dashes")
	}
	return nil
}

func (d *decoder) checkServerConfig(cluster broker.Spec) error {
	config := cluster.Config
	const prefix = "cluster.config."
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if labSets(cluster, key) {
			return d.errorOn(prefix+key, "the lab sets %s itself; remove it", key)
		}
		if err := d.checkSpelling(kafkaconf.InServer, prefix, key); err != nil {
			return err
		}
	}
	return d.refuseSecrets(prefix, config)
}

func (d *decoder) refuseSecrets(prefix string, config map[string]string) error {
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if (kafkaconf.Setting{Key: key, Value: config[key]}).Secret() {
			return d.errorOn(prefix+key, secretInScenario, key)
		}
	}
	return nil
}

// checkFeatureNames refuses a likely misspelling. Any other unknown name is passed on, since a newer Kafka has more.
func (d *decoder) checkFeatureNames(levels map[string]int) error {
	known := slices.Sorted(maps.Keys(featureSince))
	for _, name := range slices.Sorted(maps.Keys(levels)) {
		misspelt := !slices.Contains(known, name) && text.Closest(name, known) != ""
		if misspelt || !plainWord.MatchString(name) {
			return d.errorOn("cluster.features."+name, "unknown feature %q; %s", name, Suggest(name, known))
		}
	}
	return nil
}

// checkSpelling refuses a likely misspelling. Any other unknown key may be a newer Kafka's, so the brokers judge it.
func (d *decoder) checkSpelling(place kafkaconf.Place, prefix, key string) error {
	if _, known := place.Define(key); known {
		return nil
	}
	const maxEdits = 2
	for _, candidate := range place.Keys() {
		// The length is tested first, so that a very long key is not compared with every candidate.
		if len(key) <= len(candidate)+maxEdits && text.EditDistance(strings.ToLower(key), candidate) <= maxEdits {
			return d.errorOn(prefix+key, "Kafka has no setting %q; did you mean %q?", key, candidate)
		}
	}
	return nil
}

func (d *decoder) checkCase(s *Scenario, c *Case) error {
	if len(c.Name) > maxNameLength || strings.ContainsFunc(c.Name, unicode.IsControl) {
		return d.errorOn("name", "a name is one line of at most %d bytes", maxNameLength)
	}
	if err := d.checkAnomalyKinds("expect", c.Expect); err != nil {
		return err
	}
	if err := d.checkAnomalyKinds("allow", c.Allow); err != nil {
		return err
	}
	if err := d.checkFixed(c.Fixed); err != nil {
		return err
	}
	if err := d.checkTopic(&c.Topic, s.Cluster); err != nil {
		return err
	}
	if err := d.checkWorkload(c.Workload); err != nil {
		return err
	}
	if c.Workload.Kind == workloads.Java && (c.Topic.Partitions != 1 || len(s.Cases) > 0) {
		return d.errorOn("workload.kind", "the java workload takes one partition, and must be the first case: "+
			"VerifiableProducer does not say where a failed write was going")
	}
	return nil
}

func (d *decoder) checkAnomalyKinds(key string, kinds []string) error {
	for _, kind := range kinds {
		if !slices.Contains(checker.Kinds(), kind) {
			return d.errorOn(key, "unknown anomaly %q; %s", kind, Suggest(kind, checker.Kinds()))
		}
	}
	return nil
}

func (d *decoder) checkFixed(paths []string) error {
	fixable := []string{
		"cluster", fixedMinSize, fixedSecurity, fixedLogDirs, fixedTiered, "topic.replication", "topic.min-isr",
	}
	for _, key := range slices.Sorted(maps.Values(workloadKeys)) {
		fixable = append(fixable, "workload."+key)
	}
	for _, path := range paths {
		namesAKey := strings.HasPrefix(path, "topic.config.") || strings.HasPrefix(path, "cluster.config.") ||
			strings.HasPrefix(path, "cluster.features.")
		if !namesAKey && !slices.Contains(fixable, path) {
			fixable = append(fixable, "topic.config.KEY", "cluster.config.KEY", "cluster.features.NAME")
			return d.errorOn("fixed", "%q cannot be fixed; %s", path, Suggest(path, fixable))
		}
	}
	return nil
}

func (d *decoder) checkWorkload(w workloads.Spec) error {
	if key, err := w.Conflict(); err != nil {
		return d.errorAt(d.lineOf("workload."+key, "workload"), "%v", err)
	}
	if why := deliveryTimeoutProblem(w); why != "" {
		return d.errorOn("workload.delivery-timeout", "delivery-timeout cannot be kept: %s", why)
	}
	if w.InFlight > maxInFlight || (w.Idempotent() && w.InFlight > javaInFlight) {
		return d.errorOn("workload.in-flight", "in-flight may be 100 at most, and 5 with idempotence")
	}
	if w.Idempotent() && w.Kind != workloads.Java && w.InFlight != 0 && w.InFlight != javaInFlight {
		const problem = "an idempotent producer has five requests in flight; limit `outstanding` instead"
		return d.errorOn("workload.in-flight", problem)
	}
	if w.Kind == workloads.Command && d.isSet("workload.command") {
		if _, err := exec.LookPath(w.Command[0]); err != nil {
			const problem = "%q cannot be run (%v); give a program on the PATH, or a path from the current folder"
			return d.errorOn("workload.command", problem, w.Command[0], rootCause(err))
		}
	}
	return nil
}
