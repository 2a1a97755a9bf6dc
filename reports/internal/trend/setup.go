package trend

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports/internal/view"
)

// A set-up is all that two runs must share for their figures to compare. It has these keys beside Kafka's settings.
const (
	keyKafka       = "Kafka"
	keyRuntime     = "runtime"
	keyScenario    = "scenario file"
	keyLabSettings = "lab settings"
	keySteps       = "steps"
	keyMode        = "mode"
	keyClusterID   = "cluster ID"
)

func setupOf(r view.Run) map[string]string {
	setup := map[string]string{
		keyKafka:       r.Versions(),
		keyRuntime:     r.Runtime,
		keyScenario:    r.Fingerprint,
		keyLabSettings: strings.Join(r.LabSettings, " "),
	}
	maps.Copy(setup, r.Effective)
	for _, s := range r.UserSettings {
		if s.Status == history.Applied {
			setup[strings.Join(s.For, " and ")+" setting "+s.Key] = s.Value
		}
	}
	if r.Drill != nil {
		// The steps stand in for the scenario's fingerprint, which would differ with every ticket.
		delete(setup, keyScenario)
		setup[keySteps] = describeSteps(r.Drill.Steps)
		setup[keyMode] = string(r.Drill.Mode)
		setup[keyClusterID] = targetOf(r.Drill).clusterID
	}
	maps.DeleteFunc(setup, func(_, value string) bool { return value == "" })
	return setup
}

func describeSteps(steps []view.DrillStep) string {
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
func searchSetup(schedules []view.Run) map[string]string {
	values := map[string][]string{}
	for _, r := range schedules {
		if !r.Ran {
			continue
		}
		for key, value := range setupOf(r) {
			values[key] = view.AppendNew(values[key], value)
		}
	}
	for _, random := range []string{keyScenario, "enable.auto.commit", "enable.idempotence"} {
		delete(values, random)
	}
	setup := map[string]string{}
	for key, seen := range values {
		slices.Sort(seen)
		setup[key] = strings.Join(seen, ",")
	}
	return setup
}

// keyOf is the same for two set-ups exactly when they are equal.
func keyOf(setup map[string]string) string {
	key, _ := json.Marshal(setup) // A map of strings always encodes, with its keys in order.
	return string(key)
}

func changesBetween(from, to map[string]string) []Change {
	var changes []Change
	for _, change := range history.Changes(from, to) {
		changes = append(changes, Change{change.Key, change.Before, change.After})
	}
	return changes
}
