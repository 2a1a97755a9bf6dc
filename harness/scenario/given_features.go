package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/history"
)

const (
	metadataVersionKey = "metadata.version"
	protocolKey        = "inter.broker.protocol.version"
	elrFeature         = "eligible.leader.replicas.version"
	fixedFeature       = "cluster.features."
)

// featureSince is the first Kafka release that can be formatted with each feature.
var featureSince = map[string]string{
	elrFeature: "4.0", "group.version": "4.0", "transaction.version": "4.0",
	"share.version": "4.1", "streams.version": "4.1",
}

var metadataVersionShape = regexp.MustCompile(`^\d+\.\d+(\.\d+)?(-IV\d+)?$`)

// releaseOf turns a metadata version such as 3.9-IV0 into 3.9.
func releaseOf(metadataVersion string) string {
	release, _, _ := strings.Cut(metadataVersion, "-")
	return release
}

// isNamedRelease is false for an image or a folder, whose version is not known until it has been opened.
func (s *Scenario) isNamedRelease() bool { return s.Kafka.Image == "" && s.Kafka.Home == "" }

// olderThan reports whether the scenario's Kafka is known to be older than a release.
func (s *Scenario) olderThan(release string) bool {
	return s.isNamedRelease() && !dist.AtLeast(s.Kafka.Release(), release)
}

// noteCluster records what became of something that the user's files say about the cluster as a whole.
func (s *Scenario) noteCluster(key, value string, status history.GivenStatus, why string) {
	given := history.Given{
		Key: key, Value: value, File: s.Overrides.Config.name(), For: []string{"cluster"}, Status: status, Why: why,
	}
	s.clusterGiven = append(s.clusterGiven, Given{Given: given, AtFirst: true, AtLast: true})
}

func (f Files) name() string { return strings.Join(f.Paths, ", ") }

// takeFeatures settles the metadata version and the feature levels that the cluster is formatted with.
func takeFeatures(s *Scenario, fixed []string) error {
	files := s.Overrides.Config
	chosen := maps.Collect(maps.All(s.Overrides.Features)) // by a flag, or fixed by the scenario
	defaults := map[string]int{}
	for name, level := range s.Cluster.Features {
		_, byFlag := chosen[name]
		switch {
		case byFlag:
		case slices.Contains(fixed, fixedFeature+name):
			chosen[name] = level
		default:
			defaults[name] = level
		}
	}
	s.noteIgnoredProtocol()
	if err := takeMetadataVersion(s, chosen); err != nil {
		return err
	}
	levels := defaults
	if s.Cluster.MetadataVersion != "" {
		// The user's metadata version decides what is on. The scenario's defaults can only turn features off.
		maps.DeleteFunc(levels, func(name string, level int) bool { return level > 0 || name == metadataVersionKey })
	}
	for _, name := range slices.Sorted(maps.Keys(files.Features)) {
		level := files.Features[name]
		since, known := featureSince[name]
		available := known && !s.Cluster.ZooKeeper && !s.olderThan(since)
		status, why := applied, ""
		switch other, isChosen := chosen[name]; {
		case isChosen && other != level:
			status, why = history.Overridden, "a flag or the scenario fixes it"
		case available:
			levels[name] = level
		case level == 0: // It is off in the lab too.
		case name == "kraft.version":
			status, why = history.Replaced, "the lab has a static quorum"
		default:
			status, why = history.Unsupported, "the lab cannot format this Kafka with it"
		}
		s.noteCluster(name, strconv.Itoa(level), status, why)
	}
	maps.Copy(levels, chosen)
	s.Cluster.Features = nil
	if len(levels) > 0 {
		s.Cluster.Features = levels
	}
	return nil
}

// noteIgnoredProtocol warns when the files hold a cluster at an old protocol, and the lab's Kafka has no such setting.
func (s *Scenario) noteIgnoredProtocol() {
	version := cmp.Or(s.Cluster.Files.Broker[protocolKey], s.Cluster.Files.Controller[protocolKey])
	if version == "" || !s.isNamedRelease() || s.olderThan("4.0") {
		return
	}
	const note = "Kafka %s ignores %s=%s, so the lab may have features that your cluster lacks; name your release with --kafka."
	s.Notes = append(s.Notes, fmt.Sprintf(note, s.Kafka.Release(), protocolKey, version))
}

func takeMetadataVersion(s *Scenario, chosen map[string]int) error {
	files := s.Overrides.Config
	version := files.MetadataVersion
	if version == "" {
		return nil
	}
	release := releaseOf(version)
	why := ""
	switch {
	case !metadataVersionShape.MatchString(version):
		problem := fmt.Sprintf("%q is not a metadata version; write it as in 3.9 or 3.9-IV0", version)
		return &Error{File: files.name(), Problem: problem}
	case s.Cluster.ZooKeeper:
		why = "the lab runs on ZooKeeper, which has none"
	case s.olderThan(release):
		why = "Kafka " + s.Kafka.Release() + " is older"
	case chosen[metadataVersionKey] > 0:
		why = "a flag or the scenario fixes it"
	case chosen[elrFeature] > 0 && !dist.AtLeast(release, "4.0"):
		why = "a flag or the scenario turns on eligible leader replicas, which need 4.0"
	case !dist.AtLeast(release, "3.3") && s.isNamedRelease() && !s.olderThan("4.0"):
		const problem = "Kafka %s cannot run at metadata version %s; name a 3.x release with --kafka"
		return &Error{File: files.name(), Problem: fmt.Sprintf(problem, s.Kafka.Release(), version)}
	default:
		s.Cluster.MetadataVersion = version
		s.noteCluster(metadataVersionKey, version, applied, "")
		return nil
	}
	s.noteCluster(metadataVersionKey, version, history.Overridden, why)
	return nil
}

// whyLeftOut says why a case that needs a release does not belong on this cluster, or returns nothing.
func (s *Scenario) whyLeftOut(c Case, needs string) string {
	if needs == "" {
		return ""
	}
	version := s.Cluster.MetadataVersion
	groupVersion, groupVersionSet := s.Cluster.Features["group.version"]
	switch {
	case s.olderThan(needs):
		return fmt.Sprintf("it needs Kafka %s, and this is %s", needs, s.Kafka.Release())
	case s.Cluster.ZooKeeper && dist.AtLeast(needs, "4.0"):
		return fmt.Sprintf("it needs Kafka %s, which has no ZooKeeper", needs)
	case version != "" && !dist.AtLeast(releaseOf(version), needs):
		return fmt.Sprintf("it needs Kafka %s, and the metadata version is %s", needs, version)
	case c.Workload.Grouped() && c.Workload.Protocol == "consumer" && groupVersionSet && groupVersion == 0:
		return "the consumer protocol is off at group.version 0"
	}
	return ""
}

// TooOld says why a version of Kafka is too old for the scenario, or returns nothing.
func (s *Scenario) TooOld(version string) string {
	needs := s.NeedsKafka
	for _, c := range s.Cases {
		if c.Workload.Grouped() && c.Workload.Protocol == "consumer" && !dist.AtLeast(needs, "4.0") {
			needs = "4.0"
		}
	}
	if needs == "" || dist.AtLeast(version, needs) {
		return ""
	}
	return fmt.Sprintf("it needs Kafka %s or later, and this is %s", needs, version)
}

// hasELR reports whether eligible leader replicas will be on. An image or a folder counts as the default version.
func (s *Scenario) hasELR() bool {
	if level, set := s.Cluster.Features[elrFeature]; set {
		return level > 0
	}
	release := releaseOf(cmp.Or(s.Cluster.MetadataVersion, s.Kafka.Release()))
	return !s.Cluster.ZooKeeper && dist.AtLeast(release, "4.1")
}

// InheritedMinISR is the min ISR that Kafka is expected to give a topic that sets none. With eligible leader
// replicas on, the controller makes its own value the cluster's, and that outranks the brokers' files.
func (s *Scenario) InheritedMinISR() string {
	c := s.Cluster
	onBrokers, onControllers := c.Files.Broker[minISRKey], c.Files.Controller[minISRKey]
	switch {
	case c.Combined:
		return cmp.Or(onBrokers, onControllers, c.Config[minISRKey], "1")
	case s.hasELR():
		return cmp.Or(onControllers, c.Config[minISRKey], "1")
	}
	return cmp.Or(onBrokers, c.Config[minISRKey], "1")
}
