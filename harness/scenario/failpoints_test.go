package scenario

import (
	"slices"
	"strings"
	"testing"
)

func TestEveryFailpointAndRegressionHasAScenario(t *testing.T) {
	for _, name := range slices.Concat(Failpoints(), Regressions()) {
		s, err := Load(name, Overrides{})
		if err != nil {
			t.Fatal(err)
		}
		// A regression is judged as any run is, so it must not say what it expects.
		if c := s.Cases[0]; s.Name != name || s.Description == "" || c.Expect != nil || c.Allow != nil {
			t.Errorf("%s is %+v", name, s)
		}
		if s.Cluster.Failpoints != strings.Contains(string(s.Text), "fault: failpoint") {
			t.Errorf("%s runs Byteman: %t", name, s.Cluster.Failpoints)
		}
	}
}

func TestAMistakeInAFailpointIsExplained(t *testing.T) {
	for step, want := range map[string]string{
		"{fault: failpoint}":                                  "needs `at`, with one of leader-append",
		"{fault: failpoint, at: leader-apend}":                "with one of leader-append",
		"{fault: failpoint, at: leader-append, do: io-error}": "io-error works at segment-write",
		"{fault: failpoint, at: leader-append, by: 1s}":       "the length of a stall",
		"{fault: failpoint, at: markers-send}":                "has no transaction-coordinator",
		"{fault: kill}, {wait: {fired: kill}}":                "no earlier failpoint",
	} {
		_, err := Parse("mine.yaml", []byte("version: 1\nsteps: ["+step+"]"), Overrides{})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "mine.yaml:2") {
			t.Errorf("%s: got %v", step, err)
		}
	}
}

func TestAPointThatAVersionLacksIsSkipped(t *testing.T) {
	for _, test := range []struct {
		name, version, want string
		zooKeeper           bool
	}{
		{"failpoint-segment-truncate", "3.6.2", "needs Kafka 3.7", false},
		{"failpoint-controller-isr", "3.9.2", "this cluster has ZooKeeper", true},
	} {
		s, err := Load(test.name, Overrides{ZooKeeper: test.zooKeeper})
		if err != nil || !strings.Contains(s.TooOld(test.version), test.want) {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestNoErrorIsRefusedWhereNoAnswerIsSeen(t *testing.T) {
	for _, workload := range []string{"{kind: java}", "{acks: 0}"} {
		file := "workload: " + workload + "\nsteps: [{assert: {no-error: CORRUPT_MESSAGE}}]"
		if _, err := Parse("mine.yaml", []byte(file), Overrides{}); err == nil ||
			!strings.Contains(err.Error(), "mine.yaml:2: no-error cannot see") {
			t.Errorf("%s: got %v", workload, err)
		}
	}
}
