package compare

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// changesIn sets each scenario's effective settings against its own on the other side.
func changesIn(scenarios []string, samples []sample) []history.Change {
	changes := []history.Change{}
	for _, scenario := range scenarios {
		config := map[string]map[string]string{}
		for _, s := range samples {
			if s.scenario == scenario && s.config != nil {
				config[s.side] = s.config
			}
		}
		if len(config) < 2 {
			continue
		}
		for _, change := range history.Changes(config["before"], config["after"]) {
			change.Before, change.After = text.Masked(change.Key, change.Before), text.Masked(change.Key, change.After)
			if !slices.Contains(changes, change) {
				changes = append(changes, change)
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b history.Change) int { return cmp.Compare(a.Key, b.Key) })
	return changes
}

// producerValues are in order of the protection that they give.
var producerValues = map[string][]string{"producer acks": {"0", "1", "all"}, "producer idempotence": {"false", "true"}}

func weakens(change history.Change) bool {
	if values, ofProducer := producerValues[change.Key]; ofProducer {
		return slices.Index(values, change.After) < slices.Index(values, change.Before)
	}
	return checker.Weaker(strings.TrimPrefix(change.Key, "topic "), change.After, change.Before)
}
