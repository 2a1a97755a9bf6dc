//go:build linux && nightly

package e2e

import (
	"strings"
	"testing"
)

func TestLongEveryFailpointFires(t *testing.T) {
	for _, version := range []string{"4.4.0", "3.9.2"} {
		t.Run(version, func(t *testing.T) {
			run(t, 0, anyRuntime(t), "--suite", "failpoints", "--strict", "--kafka", version)
		})
	}
}

// An empty anomaly stands for a claim of the scenario that does not hold.
func TestLongRegressionsShowOnlyBeforeTheirFix(t *testing.T) {
	for _, bug := range []struct{ name, faulty, fixed, anomaly string }{
		{"kafka-13727", "3.1.0", "3.1.1", "aborted-read"},
		{"kafka-14139", "3.4.1", "3.5.0", "lost-write"},
		{"kafka-14402", "3.5.2", "3.6.1", "hanging-transaction"},
		{"kafka-15653", "3.6.0", "3.6.1", ""},
		{"kafka-15665", "3.7.1", "3.8.0", ""},
		{"kafka-16692", "3.5.2 --to 3.6.2", "3.5.2 --to 3.7.1", ""},
		{"kafka-17754", "3.9.2", "4.0.0", "aborted-read"},
		{"kafka-20322", "4.1.1 --to 4.2.0", "4.1.1 --to 4.2.1", ""},
	} {
		t.Run(bug.name, func(t *testing.T) {
			r, _ := run(t, 1, anyRuntime(t), strings.Fields(bug.name+" --kafka "+bug.faulty)...)
			if bug.anomaly == "" {
				wantReason(t, r.Scenarios[0], "fail", "did not hold")
			} else if r.Scenarios[0].Anomalies[bug.anomaly] == 0 {
				t.Errorf("got %+v", r.Scenarios[0])
			}
			run(t, 0, anyRuntime(t), strings.Fields(bug.name+" --kafka "+bug.fixed)...)
		})
	}
}
