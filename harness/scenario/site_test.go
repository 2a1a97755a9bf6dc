package scenario

import (
	"strings"
	"testing"
)

func TestOnlyADrillRunsTheBuiltInSiteDrills(t *testing.T) {
	for _, name := range SiteDrills() {
		s, err := Load(name, Overrides{SiteDrill: true})
		if err != nil || s.Name != name || !IsSiteDrill(name) {
			t.Errorf("%s: %v", name, err)
		}
		if _, err := Load(name, Overrides{}); err == nil || !strings.Contains(err.Error(), "ackproof drill") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if IsSiteDrill("drill") {
		t.Error("the drill of one cluster was taken for a site drill")
	}
}

func TestMistakesInASiteDrill(t *testing.T) {
	for text, want := range map[string]string{
		"site: {}":                                                                "f:1: site needs steps",
		"site:\n  steps:\n  - step: lose":                                         "f:3: step cannot be",
		"site:\n  steps:\n  - name: x":                                            "f:3: say which step",
		"site:\n  steps:\n  - step: failback":                                     "f:3: failback returns from",
		"site:\n  steps:\n  - step: cut-link\n  - step: cut-link":                 "f:4: the drill already has",
		"site:\n  steps:\n  - {step: switchover, for: 5s}":                        "f:3: only mirror-kill",
		"site:\n  mirror: {kafka: new}\n  steps: [{step: cut-link}]":              "f:2: write all three numbers",
		"workload: {acks: 0}\nsite: {steps: [{step: cut-link}]}":                  "f:1: a site drill needs a workload",
		"budget: {recovery-point: 1s}\nsite: {steps: []}":                         "f:1: unknown key",
		"budget: {consumer-recovery: 1s}\nsite: {steps: [{step: cut-link}]}":      "f:2: a site drill has no",
		"site:\n  steps:\n  - {step: sudden-loss, name: all}":                     "f:3: --steps all",
		"site: {mirror: {config: {a.password: x}}, steps: [{step: cut-link}]}":    "f:1: remove a.password",
		"site: {steps: [{step: cut-link}]}\nsteps: [{fault: kill}]":               "f:2: the steps of a site drill",
		"site: {steps: [{step: cut-link}, {step: failback}, {step: switchover}]}": "must be the last step",
	} {
		_, err := Parse("f", []byte(text), Overrides{SiteDrill: true})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}
