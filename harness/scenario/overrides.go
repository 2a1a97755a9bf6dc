package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/kafkaconf"
)

// Overrides are what the command line says. A setting comes from the first of: a flag, what the scenario fixes,
// the user's files, and the scenario. The zero value changes nothing.
type Overrides struct {
	Kafka     dist.Source
	To        string // the version to upgrade to
	ZooKeeper bool
	Features  map[string]int
	Acks      string
	MinISR    int
	// Config is the user's files, and NextConfig what replaces them in an upgrade.
	Config, NextConfig Files
	// Timed says that recovery times and throughput will be judged, so the lab keeps Kafka's timers and JVM flags.
	Timed bool
	// Existing takes the place of the scenario's cluster.
	Existing *broker.Spec
}

// Files are the user's configuration files, as read.
type Files struct {
	Paths []string
	kafkaconf.Config
}

// ReadFiles reads the user's configuration files, if there are any.
func ReadFiles(paths []string) (Files, error) {
	if len(paths) == 0 {
		return Files{}, nil
	}
	config, err := kafkaconf.Read(paths...)
	if err != nil {
		return Files{}, err
	}
	return Files{paths, *config}, nil
}

// Flags are the overrides, but for the choice of Kafka, as a command line that works from any folder.
func (s *Scenario) Flags() (argv []string) {
	o := s.Overrides
	add := func(flag, value string) {
		if value != "" && value != "0" || flag == "--acks" && value == "0" {
			argv = append(argv, flag, value)
		}
	}
	add("--to", s.To)
	add("--acks", o.Acks)
	add("--min-isr", strconv.Itoa(o.MinISR))
	for _, name := range slices.Sorted(maps.Keys(o.Features)) {
		add("--feature", fmt.Sprintf("%s=%d", name, o.Features[name]))
	}
	for i, files := range []Files{o.Config, o.NextConfig} {
		for _, path := range files.Paths {
			path, _ = filepath.Abs(path) // it was read from here
			add([]string{"--config", "--to-config"}[i], path)
		}
	}
	if o.ZooKeeper {
		argv = append(argv, "--zookeeper")
	}
	if o.Timed {
		argv = append(argv, "--timed")
	}
	return argv
}

// chooseKafka settles the version and the mode, which decide what the nodes are.
func (d *decoder) chooseKafka(s *Scenario, top file) error {
	o := s.Overrides
	s.Cluster.ZooKeeper = s.Cluster.ZooKeeper || o.ZooKeeper || o.Config.ZooKeeper
	if s.Kafka = o.Kafka; s.Kafka == (dist.Source{}) {
		if s.Kafka.Version = cmp.Or(o.Config.Version, top.Kafka); s.Kafka.Version == "" && s.Cluster.ZooKeeper {
			s.Kafka.Version = dist.LastZooKeeper
		}
	}
	if err := s.Kafka.Validate(); err != nil {
		return d.errorOn(err.Error(), "kafka")
	}
	// The version of an image or a folder is known only later, when the harness checks it again.
	named := s.Kafka.Image == "" && s.Kafka.Home == ""
	if named && !dist.AtLeast(s.Kafka.Release(), dist.FirstKRaft) {
		s.Cluster.ZooKeeper = true
	}
	if s.To = cmp.Or(o.To, top.UpgradeTo); s.Cluster.ZooKeeper && o.To == "" && s.To != "" && dist.AtLeast(s.To, "4.0") {
		s.To = dist.LastZooKeeper
	}
	switch err := (dist.Source{Version: s.To}).Validate(); {
	case err != nil:
		return d.errorOn(fmt.Sprintf("cannot upgrade to %q; write a version from 2.8 on, as in %s", s.To, dist.DefaultVersion), "upgrade-to")
	case s.Cluster.ZooKeeper && named && dist.AtLeast(s.Kafka.Release(), "4.0"):
		return d.errorOn(fmt.Sprintf("Kafka %s has no ZooKeeper; use --kafka %s or older, or migrate the cluster to KRaft first",
			s.Kafka.Release(), dist.LastZooKeeper), "cluster.zookeeper")
	}
	return nil
}

// checkUpgrade is only for a scenario that upgrades: --to means nothing to the others of a suite.
func (d *decoder) checkUpgrade(s *Scenario) error {
	switch named := s.Kafka.Image == "" && s.Kafka.Home == ""; {
	case s.To == "":
	case s.Cluster.ZooKeeper && dist.AtLeast(s.To, "4.0"):
		return d.errorAt(0, fmt.Sprintf("Kafka %s has no ZooKeeper; migrate the cluster to KRaft first, on %s", s.To, dist.LastZooKeeper))
	case named && !dist.AtLeast(s.To, s.Kafka.Release()):
		return d.errorOn(fmt.Sprintf("%s is older than %s; give the old version as --kafka and the new as --to", s.To, s.Kafka.Release()), "upgrade-to")
	}
	return nil
}

// overrideCluster lays the flags and the user's files over the scenario's cluster.
func overrideCluster(s *Scenario, fixed []string) error {
	o, c := s.Overrides, &s.Cluster
	if o.Existing != nil {
		*c = *o.Existing
		return nil
	}
	if o.Timed {
		if c.Timers = "default"; c.JVM == "quick" {
			c.JVM = "full"
		}
	}
	tooSmall := slices.Contains(fixed, "topic.replication") && o.Config.Brokers > 0 && o.Config.Brokers < min(3, c.Brokers)
	switch {
	case slices.Contains(fixed, "cluster"):
	case slices.Contains(fixed, fixedMinSize):
		growToShape(c, o.Config.Config)
	case !tooSmall:
		takeShape(c, o.Config.Config)
	}
	c.Combined = c.Combined && !c.ZooKeeper
	c.Files = inForce(o.Config.Config, fixed)
	if c.NextFiles = c.Files; o.NextConfig.Paths != nil {
		c.NextFiles = inForce(o.NextConfig.Config, fixed)
	}
	return takeFeatures(s, fixed)
}

func takeShape(c *broker.Spec, config kafkaconf.Config) {
	if len(config.Broker) == 0 {
		return
	}
	if _, namesRoles := kafkaconf.Last(config.Broker, "process.roles"); namesRoles || config.Controllers > 0 {
		c.Controllers, c.Combined = cmp.Or(config.Controllers, c.Controllers), config.Combined
	}
	if config.Brokers > 0 {
		c.Brokers, c.Racks = config.Brokers, config.Racks
		return
	}
	// One server's file does not say how many there are. Have enough for what it asks of them.
	for _, key := range []string{replicationKey, "offsets.topic.replication.factor", "transaction.state.log.replication.factor"} {
		if n := number(config.Broker, key); n > c.Brokers && c.Racks == nil {
			c.Brokers = min(n, 100)
		}
	}
	if config.Combined { // a lone voter among several brokers would take the quorum down with the first leader
		c.Brokers = max(c.Brokers, c.Controllers)
		c.Controllers = max(c.Controllers, min(3, c.Brokers))
	}
}

// number returns a setting as a number, or zero.
func number(settings []kafkaconf.Setting, key string) int {
	setting, _ := kafkaconf.Last(settings, key)
	n, _ := strconv.Atoi(setting.Value)
	return n
}

func inForce(config kafkaconf.Config, fixed []string) broker.Files {
	collect := func(settings []kafkaconf.Setting) (values map[string]string) {
		for _, setting := range settings {
			if status, _ := serverStatus(setting, settings, fixed); status == applied {
				if values == nil {
					values = map[string]string{}
				}
				values[setting.Key] = setting.Value
			}
		}
		return values
	}
	return broker.Files{Broker: collect(config.Broker), Controller: collect(config.Controller)}
}
