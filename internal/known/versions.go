package known

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
)

// release is a major and a minor version of Apache Kafka.
type release [2]int

// affected holds the first and the last release that is known to have each defect.
var affected = map[string]struct{ first, last release }{
	SkippedMarker:      {release{4, 3}, release{4, 4}},
	RestartDuplicates:  {release{2, 8}, release{4, 4}},
	ForgottenPartition: {release{3, 9}, release{4, 4}},
}

// hasDefect says whether the cluster ran a version that is known to have the defect, before or after an upgrade.
func hasDefect(run *history.Run, defect string) bool {
	span := affected[defect]
	return slices.ContainsFunc([]string{run.Kafka, run.UpgradedTo}, func(version string) bool {
		var r release
		if _, err := fmt.Sscanf(version, "%d.%d", &r[0], &r[1]); err != nil {
			return false
		}
		if strings.HasSuffix(version, "-ccs") && r[0] >= 7 {
			r[0] -= 4 // Confluent's community builds 7.x and 8.x are Kafka 3.x and 4.x.
		}
		return slices.Compare(span.first[:], r[:]) <= 0 && slices.Compare(r[:], span.last[:]) <= 0
	})
}
