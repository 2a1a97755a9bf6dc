package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/app"
	"github.com/ackproof/ackproof/internal/kafkaconf"
	"github.com/ackproof/ackproof/internal/site"
)

// Overrides are what the command line says. A setting comes from the first of: a flag, what the scenario fixes,
// the user's files, and the scenario. The zero value changes nothing.
type Overrides struct {
	Kafka dist.Source
	// To is the version to upgrade to.
	To        string
	ZooKeeper bool
	Features  map[string]int
	Acks      string
	MinISR    int
	// Security is for all listeners, and takes the values of a cluster's key `security`. With mutual TLS or SASL it
	// also turns ACLs on.
	Security string
	// LogDirs is the number of log directories of each broker, and Tiered turns tiered storage on.
	LogDirs int
	Tiered  bool
	// Config is the user's files, and NextConfig is what replaces them in an upgrade.
	Config, NextConfig Files
	// Timed says that recovery times and throughput will be judged, so the lab keeps Kafka's timers and JVM flags.
	Timed bool
	// Soak is how long the steps are repeated. With zero they are taken once.
	Soak time.Duration
	// Existing is an attached cluster, which takes the place of the scenario's.
	Existing *broker.Spec
	// Application is the user's own application, which takes the place of the scenario's workload.
	Application *app.Spec
	// SiteDrill says that the caller can run a drill across two clusters, and MirrorFile is the user's file for one.
	SiteDrill  bool
	MirrorFile *site.MirrorFile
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
	config.AddImplied()
	return Files{paths, *config}, nil
}

func (f Files) joinedPaths() string { return strings.Join(f.Paths, ", ") }

// Flags returns the overrides, except the choice of Kafka and the application, as arguments that work from any folder.
func (s *Scenario) Flags() []string {
	o := s.Overrides
	var argv []string
	if s.To != "" {
		argv = append(argv, "--to", s.To)
	}
	if o.Acks != "" {
		argv = append(argv, "--acks", o.Acks)
	}
	if o.MinISR != 0 {
		argv = append(argv, "--min-isr", strconv.Itoa(o.MinISR))
	}
	for _, name := range slices.Sorted(maps.Keys(o.Features)) {
		argv = append(argv, "--feature", fmt.Sprintf("%s=%d", name, o.Features[name]))
	}
	if o.Security != "" {
		argv = append(argv, "--security", o.Security)
	}
	if o.LogDirs != 0 {
		argv = append(argv, "--log-dirs", strconv.Itoa(o.LogDirs))
	}
	if o.Tiered {
		argv = append(argv, "--tiered")
	}
	argv = append(argv, o.Config.asFlags("--config")...)
	if o.MirrorFile != nil {
		argv = append(argv, Files{Paths: []string{o.MirrorFile.Path}}.asFlags("--config")...)
	}
	argv = append(argv, o.NextConfig.asFlags("--to-config")...)
	if o.ZooKeeper {
		argv = append(argv, "--zookeeper")
	}
	if o.Timed {
		argv = append(argv, "--timed")
	}
	if o.Soak > 0 {
		argv = append(argv, "--soak", o.Soak.String())
	}
	return argv
}

func (f Files) asFlags(flag string) []string {
	var argv []string
	for _, path := range f.Paths {
		if absolute, err := filepath.Abs(path); err == nil {
			path = absolute
		}
		argv = append(argv, flag, path)
	}
	return argv
}

// overrideCluster applies the flags and the user's files to the scenario's cluster.
func (d *decoder) overrideCluster(s *Scenario, fixed []string) error {
	o := s.Overrides
	cluster := &s.Cluster
	if o.Existing != nil {
		*cluster = *o.Existing
		return nil
	}
	if err := cmp.Or(d.checkFeatureFlags(o), d.checkSecurity(*cluster)); err != nil {
		return err
	}
	if o.Timed {
		cluster.Timers = "default"
		if cluster.JVM == "quick" {
			cluster.JVM = "full"
		}
	}
	applyShape(cluster, o.Config.Config, fixed)
	cluster.Combined = cluster.Combined && !cluster.ZooKeeper
	s.applySecurity(fixed)
	if err := s.applyFeatures(fixed); err != nil {
		return err
	}
	s.applyStorage(fixed)
	s.recordListeners()
	cluster.Files = serverFiles(*cluster, o.Config.Config, fixed)
	cluster.NextFiles = cluster.Files
	if o.NextConfig.Paths != nil {
		cluster.NextFiles = serverFiles(*cluster, o.NextConfig.Config, fixed)
	}
	s.noteIgnoredProtocolVersion()
	return nil
}
