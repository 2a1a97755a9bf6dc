package broker

import (
	"fmt"

	"github.com/ackproof/ackproof/broker/dist"
	"github.com/ackproof/ackproof/internal/security"
)

// Lacks says why a version of Kafka cannot run the cluster, or returns an empty string.
func (s Spec) Lacks(version string) string {
	usesKRaft := !s.ZooKeeper || s.Migrates
	features := []struct {
		name, since string
		used        bool
	}{
		{"SCRAM with KRaft", "3.5", usesKRaft && s.anyListener(security.Listener.UsesSCRAM)},
		{"several log directories with KRaft", "3.7", usesKRaft && s.LogDirs > 1},
		{"tiered storage", "3.6", s.Tiered},
		{"tiered storage with several log directories", "3.8", s.Tiered && s.LogDirs > 1},
		{"the migration from ZooKeeper", "3.6", s.Migrates},
	}
	for _, feature := range features {
		if feature.used && !dist.AtLeast(version, feature.since) {
			return fmt.Sprintf("%s needs Kafka %s or later, and this is %s", feature.name, feature.since, version)
		}
	}
	return ""
}
