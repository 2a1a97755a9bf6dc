package scenario

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/nemesis"
	"github.com/ackproof/ackproof/workloads"
)

// chooseKafka settles the version to start on, the version to upgrade to, and whether the cluster has ZooKeeper.
// The scenario's own versions give way to the flags and the user's files.
func (d *decoder) chooseKafka(s *Scenario, ownVersion, ownUpgrade string) error {
	o := s.Overrides
	s.Cluster.ZooKeeper = s.Cluster.ZooKeeper || o.ZooKeeper || o.Config.ZooKeeper
	s.Kafka = cmp.Or(o.Kafka, dist.Source{Version: cmp.Or(o.Config.Version, ownVersion)})
	if s.Kafka == (dist.Source{}) && s.Cluster.ZooKeeper {
		s.Kafka.Version = dist.LastZooKeeper
	}
	if err := s.Kafka.Validate(); err != nil {
		return d.errorOn("kafka", "%v", err)
	}
	if s.knownOlderThan(dist.FirstKRaft) {
		s.Cluster.ZooKeeper = true
	}
	if s.Cluster.ZooKeeper && ownUpgrade != "" && dist.AtLeast(ownUpgrade, "4.0") {
		ownUpgrade = dist.LastZooKeeper
	}
	s.To = cmp.Or(o.To, ownUpgrade)
	if (dist.Source{Version: s.To}).Validate() != nil {
		const problem = "cannot upgrade to %q; write a version from 2.8 on, as in %s"
		return d.errorOn("upgrade-to", problem, s.To, dist.DefaultVersion)
	}
	if s.Cluster.ZooKeeper && s.knownAtLeast("4.0") {
		const problem = "Kafka %s has no ZooKeeper; use --kafka %s or older, or migrate the cluster to KRaft first"
		return d.errorOn("cluster.zookeeper", problem, s.Kafka.Release(), dist.LastZooKeeper)
	}
	return nil
}

func (s *Scenario) knownOlderThan(release string) bool {
	return s.Kafka.ReleaseIsKnown() && !dist.AtLeast(s.Kafka.Release(), release)
}

func (s *Scenario) knownAtLeast(release string) bool {
	return s.Kafka.ReleaseIsKnown() && dist.AtLeast(s.Kafka.Release(), release)
}

func (d *decoder) checkUpgrade(s *Scenario) error {
	switch {
	case s.To == "":
		return nil
	case s.Cluster.ZooKeeper && !s.Cluster.Migrates && dist.AtLeast(s.To, "4.0"):
		const problem = "Kafka %s has no ZooKeeper; migrate the cluster to KRaft first, on %s"
		return d.errorAt(0, problem, s.To, dist.LastZooKeeper)
	case s.Kafka.ReleaseIsKnown() && !dist.AtLeast(s.To, s.Kafka.Release()):
		const problem = "%s is older than %s; give the old version as --kafka and the new as --to"
		return d.errorOn("upgrade-to", problem, s.To, s.Kafka.Release())
	}
	return nil
}

var releasePattern = regexp.MustCompile(`^\d+\.\d+$`)

func (d *decoder) checkNeedsKafka(release string) error {
	if release != "" && !releasePattern.MatchString(release) {
		return d.errorOn("needs-kafka", "needs-kafka takes two numbers, as in 4.0")
	}
	return nil
}

func (c Case) usesConsumerProtocol() bool {
	return c.Workload.Grouped() && c.Workload.Protocol == "consumer"
}

// whyLeftOut says why a case that needs a release does not belong on this cluster, or returns an empty string.
func (s *Scenario) whyLeftOut(c Case, needs string) string {
	if needs == "" {
		return ""
	}
	metadataVersion := s.Cluster.MetadataVersion
	groupVersion, groupVersionIsSet := s.Cluster.Features["group.version"]
	switch {
	case s.knownOlderThan(needs):
		return fmt.Sprintf("it needs Kafka %s, and this is %s", needs, s.Kafka.Release())
	case s.Cluster.ZooKeeper && dist.AtLeast(needs, "4.0"):
		return fmt.Sprintf("it needs Kafka %s, which has no ZooKeeper", needs)
	case metadataVersion != "" && !dist.AtLeast(releaseOf(metadataVersion), needs):
		return fmt.Sprintf("it needs Kafka %s, and the metadata version is %s", needs, metadataVersion)
	case c.usesConsumerProtocol() && groupVersionIsSet && groupVersion == 0:
		return "the consumer protocol is off at group.version 0"
	}
	return ""
}

// TooOld says why a version of Kafka is too old for the scenario, or returns an empty string.
func (s *Scenario) TooOld(version string) string {
	needs := s.NeedsKafka
	if slices.ContainsFunc(s.Cases, Case.usesConsumerProtocol) && !dist.AtLeast(needs, "4.0") {
		needs = "4.0"
	}
	if needs != "" && !dist.AtLeast(version, needs) {
		return fmt.Sprintf("it needs Kafka %s or later, and this is %s", needs, version)
	}
	usesShareGroup := func(c Case) bool { return c.Workload.Kind == workloads.Share }
	if slices.ContainsFunc(s.Cases, usesShareGroup) && s.shareGroupsAreOff() {
		return "share groups are off at this cluster's feature levels; pass --feature share.version=1"
	}
	for _, step := range s.Steps {
		if why := nemesis.Lacks(step.Fault, version, s.Cluster); why != "" {
			return why
		}
	}
	return s.Cluster.Lacks(version)
}

func (s *Scenario) shareGroupsAreOff() bool {
	if level, isSet := s.Cluster.Features["share.version"]; isSet {
		return level == 0
	}
	return s.Cluster.MetadataVersion != "" && !dist.AtLeast(releaseOf(s.Cluster.MetadataVersion), shareGroupsSince)
}
