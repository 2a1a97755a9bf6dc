package known

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
)

// release is a major and a minor version of Apache Kafka.
type release struct{ major, minor int }

func (r release) compare(other release) int {
	return cmp.Or(cmp.Compare(r.major, other.major), cmp.Compare(r.minor, other.minor))
}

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
		if _, err := fmt.Sscanf(version, "%d.%d", &r.major, &r.minor); err != nil {
			return false
		}
		if strings.HasSuffix(version, "-ccs") && r.major >= 7 {
			r.major -= 4 // Confluent's community builds 7.x and 8.x are Kafka 3.x and 4.x.
		}
		return span.first.compare(r) <= 0 && r.compare(span.last) <= 0
	})
}
