package trend

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/judge/checkpoint"
)

// A set-up is all that two runs must share for their figures to compare. It has these keys beside Kafka's settings.
const (
	KeyKafka       = "Kafka"
	KeyRuntime     = "runtime"
	KeyScenario    = "scenario file"
	KeyLabSettings = "lab settings"
	KeySteps       = "steps"
	KeyMode        = "mode"
	KeyClusterID   = "cluster ID"
)

func setupOf(r Run) map[string]string {
	setup := map[string]string{
		KeyKafka:       r.Versions,
		KeyRuntime:     r.Runtime,
		KeyScenario:    r.Fingerprint,
		KeyLabSettings: strings.Join(r.LabSettings, " "),
	}
	maps.Copy(setup, r.Effective)
	if setup["security.protocol"] == "PLAINTEXT" {
		delete(setup, "security.protocol") // Results from before labs had security do not name it.
	}
	for _, s := range r.UserSettings {
		if s.Status == history.Applied {
			setup[strings.Join(s.For, " and ")+" setting "+s.Key] = s.Value
		}
	}
	if r.Drill != nil {
		// The steps stand in for the scenario's fingerprint, which would differ with every ticket.
		delete(setup, KeyScenario)
		setup[KeySteps] = describeSteps(r.Drill.Steps)
		setup[KeyMode] = string(r.Drill.Mode)
		setup[KeyClusterID] = targetOf(r.Drill).clusterID
	}
	maps.DeleteFunc(setup, func(_, value string) bool { return value == "" })
	return setup
}

func describeSteps(steps []checkpoint.Step) string {
	var names []string
	for _, step := range steps {
		switch {
		case step.Skipped != "":
		case step.Hold > 0:
			names = append(names, fmt.Sprintf("%s (%g s)", step.Name, step.Hold))
		default:
			names = append(names, step.Name)
		}
	}
	return strings.Join(names, ", ")
}

// searchSetup joins the set-ups of a search's schedules, without what each draws at random.
func searchSetup(schedules []Run) map[string]string {
	values := map[string][]string{}
	for _, r := range schedules {
		if !r.Ran {
			continue
		}
		for key, value := range setupOf(r) {
			values[key] = append(values[key], value)
		}
	}
	for _, random := range []string{KeyScenario, "enable.auto.commit", "enable.idempotence"} {
		delete(values, random)
	}
	setup := map[string]string{}
	for key, seen := range values {
		slices.Sort(seen)
		setup[key] = strings.Join(slices.Compact(seen), ",")
	}
	return setup
}

// keyOf is the same for two set-ups exactly when they are equal.
func keyOf(setup map[string]string) string {
	key, _ := json.Marshal(setup) // A map of strings always encodes, with its keys in order.
	return string(key)
}
