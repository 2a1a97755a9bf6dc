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
)

const (
	metadataVersionKey = "metadata.version"
	protocolVersionKey = "inter.broker.protocol.version"
	elrFeature         = "eligible.leader.replicas.version"
)

// featureSince holds the first Kafka release that can be formatted with each feature.
var featureSince = map[string]string{
	elrFeature: "4.0", "group.version": "4.0", "transaction.version": "4.0",
	"share.version": "4.1", "streams.version": "4.1",
}

var metadataVersionPattern = regexp.MustCompile(`^\d+\.\d+(\.\d+)?(-IV\d+)?$`)

// releaseOf turns a metadata version such as 3.9-IV0 into 3.9.
func releaseOf(metadataVersion string) string {
	release, _, _ := strings.Cut(metadataVersion, "-")
	return release
}

// applyFeatures settles the metadata version and the feature levels that the cluster is formatted with.
func (s *Scenario) applyFeatures(fixed []string) error {
	// A level is pinned by a flag or by the scenario's `fixed`. The user's files may change the others.
	pinned := map[string]int{}
	levels := map[string]int{}
	for name, level := range s.Cluster.Features {
		if slices.Contains(fixed, "cluster.features."+name) {
			pinned[name] = level
		} else {
			levels[name] = level
		}
	}
	maps.Copy(pinned, s.Overrides.Features)
	if err := s.applyMetadataVersion(pinned); err != nil {
		return err
	}
	if s.Cluster.MetadataVersion != "" {
		// The user's metadata version decides what is on. The scenario's defaults can only turn features off.
		maps.DeleteFunc(levels, func(name string, level int) bool { return level > 0 || name == metadataVersionKey })
	}
	s.applyFeatureLevels(levels, pinned)
	maps.Copy(levels, pinned)
	s.Cluster.Features = nil
	if len(levels) > 0 {
		s.Cluster.Features = levels
	}
	return nil
}

// applyFeatureLevels adds to levels those of the user's files that the lab can take.
func (s *Scenario) applyFeatureLevels(levels, pinned map[string]int) {
	inFiles := s.Overrides.Config.Features
	for _, name := range slices.Sorted(maps.Keys(inFiles)) {
		level := inFiles[name]
		pinnedLevel, isPinned := pinned[name]
		since, known := featureSince[name]
		d := applied
		switch {
		case isPinned && pinnedLevel != level:
			d = fixedByFlagOrScenario
		case known && !s.Cluster.ZooKeeper && !s.knownOlderThan(since):
			levels[name] = level
		case level == 0:
			// The feature is off in the lab too.
		case name == "kraft.version":
			d = replaced("the lab has a static quorum")
		default:
			d = unsupported("the lab cannot format this Kafka with it")
		}
		s.recordClusterSetting(name, strconv.Itoa(level), d)
	}
}

// noteIgnoredProtocolVersion warns when the files hold a cluster at an old protocol, and the lab's Kafka cannot.
func (s *Scenario) noteIgnoredProtocolVersion() {
	version := cmp.Or(s.Cluster.Files.Broker[protocolVersionKey], s.Cluster.Files.Controller[protocolVersionKey])
	if version != "" && s.knownAtLeast("4.0") {
		const note = "Kafka %s ignores %s=%s, so the lab may have features that your cluster lacks; " +
			"name your release with --kafka."
		s.Notes = append(s.Notes, fmt.Sprintf(note, s.Kafka.Release(), protocolVersionKey, version))
	}
}

func (s *Scenario) applyMetadataVersion(pinned map[string]int) error {
	files := s.Overrides.Config
	version := files.MetadataVersion
	if version == "" {
		return nil
	}
	release := releaseOf(version)
	d := applied
	switch {
	case !metadataVersionPattern.MatchString(version):
		problem := fmt.Sprintf("%q is not a metadata version; write it as in 3.9 or 3.9-IV0", version)
		return &Error{File: files.joinedPaths(), Problem: problem}
	case s.Cluster.ZooKeeper:
		d = overridden("the lab runs on ZooKeeper, which has none")
	case s.knownOlderThan(release):
		d = overridden("Kafka " + s.Kafka.Release() + " is older")
	case pinned[metadataVersionKey] > 0:
		d = fixedByFlagOrScenario
	case pinned[elrFeature] > 0 && !dist.AtLeast(release, "4.0"):
		d = overridden("a flag or the scenario turns on eligible leader replicas, which need 4.0")
	case !dist.AtLeast(release, "3.3") && s.knownAtLeast("4.0"):
		const problem = "Kafka %s cannot run at metadata version %s; name a 3.x release with --kafka"
		return &Error{File: files.joinedPaths(), Problem: fmt.Sprintf(problem, s.Kafka.Release(), version)}
	default:
		s.Cluster.MetadataVersion = version
	}
	s.recordClusterSetting(metadataVersionKey, version, d)
	return nil
}

// hasELR reports whether eligible leader replicas will be on. An image or a folder counts as the default version.
func (s *Scenario) hasELR() bool {
	if level, set := s.Cluster.Features[elrFeature]; set {
		return level > 0
	}
	release := releaseOf(cmp.Or(s.Cluster.MetadataVersion, s.Kafka.Release()))
	return !s.Cluster.ZooKeeper && dist.AtLeast(release, "4.1")
}
