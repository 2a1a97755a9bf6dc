package drill

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/harness/scenario"
	"github.com/ackproof/ackproof/history"
)

// threeNodes is enough of an existing cluster to load a scenario for it.
func threeNodes() *existingCluster {
	c := &existingCluster{spec: broker.Spec{Brokers: 3, Controllers: 3}}
	for id := range int32(3) {
		node := history.Node{ID: id, Name: c.nodeName(id, "broker"), Broker: true, Controller: true}
		c.spec.Existing = append(c.spec.Existing, node)
	}
	return c
}

func wantError(t *testing.T, err error, phrase string) {
	t.Helper()
	wantText(t, []string{fmt.Sprint(err)}, phrase)
}

func TestKillsAndIsolationAreOptInOnlyOnAnExistingCluster(t *testing.T) {
	skipped := func(existing *existingCluster, steps ...string) (names []string) {
		s, record, err := Drill{Scenario: "drill", Choices: Choices{Steps: steps}}.loadScenario(existing)
		must(t, err)
		for _, step := range record.Steps {
			kept, _ := findFault(s, step.Name)
			if (kept == nil) != (step.Skipped != "") {
				t.Errorf("the record and the scenario disagree on %s", step.Name)
			}
			if kept == nil && step.Name != "zone-loss" { // These clusters have no racks.
				names = append(names, step.Name)
			}
		}
		return names
	}
	if got := skipped(threeNodes()); !slices.Equal(got, []string{"controller-kill", "hard-kill", "isolation"}) {
		t.Errorf("by default it skips %v", got)
	}
	if got := slices.Concat(skipped(nil), skipped(threeNodes(), "all")); len(got) > 0 {
		t.Errorf("a lab, or --steps all, skips %v", got)
	}
	if got := skipped(threeNodes(), "hard-kill"); len(got) != 7 || slices.Contains(got, "hard-kill") {
		t.Errorf("--steps hard-kill skips %v", got)
	}
}

func TestHoldsAndBudgets(t *testing.T) {
	const second = time.Second
	choices := Choices{
		Holds: []string{"20s", "hard-kill=1m"},
		Budgets: []string{
			"hard-kill:partition-unavailable=15s", "controller-switch=4s", "port-drop:consumer-recovery=9s",
		},
	}
	_, record, err := Drill{Scenario: "drill", Choices: choices}.loadScenario(nil)
	must(t, err)
	for _, want := range []history.DrillStep{
		{
			Name: "port-drop", Kind: "drop", Hold: 20 * second,
			Unavailable: 10 * second, ControllerSwitch: 4 * second, ConsumerRecovery: 9 * second,
		},
		{
			Name: "hard-kill", Kind: "kill", Hold: time.Minute,
			Unavailable: 15 * second, ControllerSwitch: 4 * second, ConsumerRecovery: 20 * second,
		},
	} {
		if !slices.Contains(record.Steps, want) {
			t.Errorf("no %+v in %+v", want, record.Steps)
		}
	}
}

func TestBadChoices(t *testing.T) {
	for want, choices := range map[string]Choices{
		`did you mean "port-drop"`: {Steps: []string{"portdrop"}},
		"write a time":             {Holds: []string{"20"}},
		"cannot be held":           {Holds: []string{"lost-reply=1s"}},
		"CHECKPOINT=TIME":          {Budgets: []string{"10s"}},
	} {
		wantError(t, Drill{Scenario: "drill", Choices: choices}.Check(), want)
	}
}

func TestWhatAnExistingClusterNeverTakes(t *testing.T) {
	const stop = "{fault: stop, for: 1s}"
	for content, want := range map[string]string{
		"steps: [{fault: wipe, for: 1s}]":                         "only for a lab",
		"steps: [{fault: disk-stall, for: 1s}]":                   "only for a lab",
		"steps: [{fault: elect, type: unclean}]":                  "only for a lab",
		"steps: [{fault: drop, port: 22, for: 1s}]":               "only the inbound traffic of port 9092",
		"steps: [{fault: stop}]":                                  "one fault at a time",
		"steps: [" + stop + ", " + stop + "]":                     "a `name` of its own",
		"steps: [" + stop + ", {wait: {can-create-topic: true}}]": "only for a lab",
		"workload: {rate: 0}\nsteps: [" + stop + "]":              "workload.rate",
		"workload: {size: 10001}\nsteps: [" + stop + "]":          "workload.size at most",
		"workload: {kind: group}\nsteps: [" + stop + "]":          "kind append",
	} {
		_, _, err := Drill{Scenario: drillFile(t, content)}.loadScenario(threeNodes())
		wantError(t, err, want)
	}
}

// A fault that declares itself fit for an existing cluster must be added here on purpose.
func TestTheFaultsThatAnExistingClusterTakes(t *testing.T) {
	if got := allowedFaults(); got != "kill, stop, isolate, drop, drop-reply, elect" {
		t.Errorf("it takes %s", got)
	}
}

func TestABudgetForEveryStepGoesOverAStepsOwn(t *testing.T) {
	const file = "steps: [{fault: kill, name: slow, for: 1s, budget: {controller-switch: 10s}}]"
	s, err := scenario.Parse("drill.yaml", []byte(file), scenario.Overrides{})
	must(t, err)
	must(t, Choices{Budgets: []string{"controller-switch=1s"}}.setBudgets(s))
	if got := s.Drill().Steps[0].ControllerSwitch; got != time.Second {
		t.Errorf("the step's budget is %s", got)
	}
}
