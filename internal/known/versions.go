package known

import (
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/kafkaversion"
)

// affected holds the first and the last release that is known to have each defect.
var affected = map[string]struct{ first, last []int }{
	SkippedMarker:      {[]int{4, 3}, []int{4, 4}},
	RestartDuplicates:  {[]int{2, 8}, []int{4, 4}},
	ForgottenPartition: {[]int{3, 9}, []int{4, 4}},
}

// hasDefect says whether the cluster ran a version that is known to have the defect, before or after an upgrade.
func hasDefect(run *history.Run, defect string) bool {
	span := affected[defect]
	return slices.ContainsFunc([]string{run.Kafka, run.UpgradedTo}, func(version string) bool {
		// Confluent Server has brokers of its own, so Apache Kafka's defects excuse nothing there.
		if strings.HasSuffix(version, "-ce") {
			return false
		}
		release := kafkaversion.MajorMinor(version)
		return slices.Compare(span.first, release) <= 0 && slices.Compare(release, span.last) <= 0
	})
}
