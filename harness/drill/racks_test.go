package drill

import (
	"slices"
	"strings"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
)

func TestALabLosesTheLeadersWholeRack(t *testing.T) {
	inLab(t, func(f *fixture) {
		f.drill.Scenario = drillFile(f.T, `
cluster: {brokers: 4, racks: [a, b, c, a]}
topic: {replicas: [[4, 2, 3]]}
steps: [{name: zone-loss, fault: kill, target: leader-rack, for: 12s}]`)
		f.drill.Steps = []string{"zone-loss"}
		if hit := f.run(checker.Pass).Faults[0].Nodes; !slices.Equal(hit, []string{"broker-1", "broker-4"}) {
			f.Errorf("the step hit %v", hit)
		}
	})
}

func TestARackIsLostOnlyByName(t *testing.T) {
	s, err := scenario.Load("drill", scenario.Overrides{})
	must(t, err)
	step, _ := findFault(s, "zone-loss")
	inRacks := func(racks ...string) (nodes []history.Node) {
		for _, rack := range racks {
			nodes = append(nodes, history.Node{Broker: true, Rack: rack})
		}
		return nodes
	}
	threeRacks, live, manual := inRacks("a", "b", "c"), &existingCluster{}, &existingCluster{}
	manual.Manual = true
	for name, test := range map[string]struct {
		steps    []string
		nodes    []history.Node
		existing *existingCluster
		skipped  string
	}{
		"by default":              {nil, threeRacks, nil, "only when --steps names it"},
		"all in a lab":            {[]string{"all"}, threeRacks, nil, ""},
		"all on a live cluster":   {[]string{"all"}, threeRacks, live, "only when --steps names it"},
		"by name":                 {[]string{"zone-loss"}, threeRacks, live, ""},
		"by hand":                 {[]string{"zone-loss"}, threeRacks, manual, "one node at a time"},
		"one rack":                {[]string{"zone-loss"}, inRacks("a", "a"), live, "several racks"},
		"a broker without a rack": {[]string{"zone-loss"}, inRacks("a", "b", ""), live, "several racks"},
	} {
		got := Choices{Steps: test.steps}.whySkipped(*step, test.nodes, test.existing)
		if (got == "") != (test.skipped == "") || !strings.Contains(got, test.skipped) {
			t.Errorf("%s: it is skipped because %q, want %q", name, got, test.skipped)
		}
	}
}

func TestTwoRacksCannotKeepTwoOfThreeReplicas(t *testing.T) {
	s, err := scenario.Load("drill", scenario.Overrides{})
	must(t, err)
	step, _ := findFault(s, "zone-loss")
	for racks, refusal := range map[string]string{"aab": "must hold 2 of its 3 replicas", "abc": ""} {
		c := &existingCluster{}
		for _, rack := range racks {
			c.spec.Existing = append(c.spec.Existing, history.Node{Broker: true, Rack: string(rack)})
		}
		wantOnly(t, racks, c.checkOwnTopicSurvives(*step, s.Cases[0].Topic), refusal)
	}
}
