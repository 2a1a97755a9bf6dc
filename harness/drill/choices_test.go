package drill

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/broker"
	"github.com/ackproof/ackproof/history"
)

func existingSite() *site {
	s := &site{spec: broker.Spec{Brokers: 3, Controllers: 3}}
	for id := range int32(3) {
		s.spec.Existing = append(s.spec.Existing, history.Node{ID: id, Name: s.nameOf(id, "broker"), Broker: true, Controller: true})
	}
	return s
}

func TestKillsAndIsolationAreOptInOnlyOnAnExistingCluster(t *testing.T) {
	skipped := func(at *site, steps ...string) (names []string) {
		s, record, err := Drill{Scenario: "drill", Choices: Choices{Steps: steps}}.load(at)
		if err != nil {
			t.Fatal(err)
		}
		for _, step := range record.Steps {
			if kept, _ := stepNamed(s, step.Name); kept == nil != (step.Skipped != "") {
				t.Errorf("the record and the scenario disagree on %s", step.Name)
			} else if kept == nil {
				names = append(names, step.Name)
			}
		}
		return names
	}
	if got := skipped(existingSite()); !slices.Equal(got, []string{"controller-kill", "hard-kill", "isolation"}) {
		t.Errorf("by default it skips %v", got)
	}
	if got := slices.Concat(skipped(nil), skipped(existingSite(), "all")); len(got) > 0 {
		t.Errorf("a lab, or --steps all, skips %v", got)
	}
	if got := skipped(existingSite(), "hard-kill"); len(got) != 7 || slices.Contains(got, "hard-kill") {
		t.Errorf("--steps hard-kill skips %v", got)
	}
}

func TestHoldsAndBudgets(t *testing.T) {
	_, record, err := Drill{Scenario: "drill", Choices: Choices{
		Holds: []string{"20s", "hard-kill=1m"}, Budgets: []string{"hard-kill:partition-unavailable=15s", "controller-switch=4s"},
	}}.load(nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []history.DrillStep{
		{Name: "port-drop", Kind: "drop", Hold: 20 * time.Second, Unavailable: 10 * time.Second, ControllerSwitch: 4 * time.Second},
		{Name: "hard-kill", Kind: "kill", Hold: time.Minute, Unavailable: 15 * time.Second, ControllerSwitch: 4 * time.Second},
	} {
		if !slices.Contains(record.Steps, want) {
			t.Errorf("no %+v in %+v", want, record.Steps)
		}
	}
	for wanted, choices := range map[string]Choices{
		`did you mean "port-drop"`: {Steps: []string{"portdrop"}}, "write a time": {Holds: []string{"20"}},
		"cannot be held": {Holds: []string{"lost-reply=1s"}}, "CHECKPOINT=TIME": {Budgets: []string{"10s"}},
	} {
		if err := (Drill{Scenario: "drill", Choices: choices}).Check(); err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("%+v: got %v, want %q", choices, err, wanted)
		}
	}
}

func TestWhatAnExistingClusterNeverTakes(t *testing.T) {
	for file, wanted := range map[string]string{
		"steps: [{fault: wipe, for: 1s}]":                                   "only for a lab",
		"steps: [{fault: disk-stall, for: 1s}]":                             "only for a lab",
		"steps: [{fault: elect, type: unclean}]":                            "only for a lab",
		"steps: [{fault: drop, port: 22, for: 1s}]":                         "only the inbound traffic of port 9092",
		"steps: [{fault: stop}]":                                            "one fault at a time",
		"steps: [{fault: stop, for: 1s}, {fault: stop, for: 1s}]":           "a `name` of its own",
		"steps: [{fault: stop, for: 1s}, {wait: {can-create-topic: true}}]": "only for a lab",
		"workload: {rate: 0}\nsteps: [{fault: stop, for: 1s}]":              "workload.rate",
		"workload: {kind: group}\nsteps: [{fault: stop, for: 1s}]":          "kind append",
	} {
		path := filepath.Join(t.TempDir(), "mine.yaml")
		if err := os.WriteFile(path, []byte(file), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, _, err := (Drill{Scenario: path}).load(existingSite()); err == nil || !strings.Contains(err.Error(), wanted) {
			t.Errorf("%s: got %v, want %q", file, err, wanted)
		}
	}
}
