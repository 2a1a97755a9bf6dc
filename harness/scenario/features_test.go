package scenario

import (
	"strings"
	"testing"
)

func TestATopicThatTheBrokersCompactIsNotOffloaded(t *testing.T) {
	const file = "cluster: {tiered: true, config: {log.cleanup.policy: compact}}\nsteps: [{sleep: 1s}]"
	s, err := Parse("x.yaml", []byte(file), Overrides{})
	if err != nil {
		t.Fatal(err)
	}
	if config := s.Cases[0].Topic.Spec("orders", s.Cluster).Config; config["remote.storage.enable"] != "" {
		t.Errorf("the topic has %v", config)
	}
}

func TestTheJavaWorkloadsPasswordCannotBeRotated(t *testing.T) {
	const file = "cluster: {security: sasl-ssl}\nworkload: {kind: java}\nsteps: [{fault: rotate-password}]"
	if _, err := Parse("x.yaml", []byte(file), Overrides{}); err == nil || !strings.Contains(err.Error(), "x.yaml:3") {
		t.Errorf("got %v", err)
	}
}

func TestShareGroupsThatAreOffSkipTheScenario(t *testing.T) {
	for level, skipped := range []bool{true, false} {
		s := mustLoad(t, "share-group", Overrides{Features: map[string]int{"share.version": level}})
		if why := s.TooOld("4.4.0"); (why != "") != skipped {
			t.Errorf("at share.version %d, got %q", level, why)
		}
	}
}

func TestTheZoneStepIsSkippedWithoutRacksAndSpreadsTheTopicWithThem(t *testing.T) {
	if steps := mustLoad(t, "drill", Overrides{}).Drill().Steps; steps[len(steps)-1].Skipped == "" {
		t.Errorf("the last step is %+v", steps[len(steps)-1])
	}
	for topic, placement := range map[string]string{"{}": "rack-aware", "{placement: in-order}": "in-order"} {
		file := "cluster: {racks: [a, b, c]}\nsteps: [{fault: kill, target: leader-rack}]\ntopic: " + topic
		s, err := Parse("x.yaml", []byte(file), Overrides{})
		if err != nil || s.Cases[0].Topic.Placement != placement {
			t.Errorf("with the topic %s, got %+v and %v", topic, s, err)
		}
	}
}
