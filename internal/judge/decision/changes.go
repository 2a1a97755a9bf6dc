package decision

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// changesIn compares each scenario's effective settings with its own on the other side.
func changesIn(scenarios []scenario) []history.Change {
	changes := []history.Change{}
	for _, s := range scenarios {
		before, after := s.configured(Before), s.configured(After)
		if len(before) == 0 || len(after) == 0 {
			continue
		}
		for _, change := range history.Changes(before[len(before)-1].Config, after[len(after)-1].Config) {
			change.Before = text.Masked(change.Key, change.Before)
			change.After = text.Masked(change.Key, change.After)
			if !slices.Contains(changes, change) {
				changes = append(changes, change)
			}
		}
	}
	slices.SortStableFunc(changes, func(a, b history.Change) int { return cmp.Compare(a.Key, b.Key) })
	return changes
}

// producerValues are in order of the protection that they give.
var producerValues = map[string][]string{
	"producer acks":        {"0", "1", "all"},
	"producer idempotence": {"false", "true"},
}

func weakens(change history.Change) bool {
	if values, ofProducer := producerValues[change.Key]; ofProducer {
		after := slices.Index(values, change.After) // A side that never produced has no value.
		return after >= 0 && after < slices.Index(values, change.Before)
	}
	return checker.Weaker(strings.TrimPrefix(change.Key, "topic "), change.After, change.Before)
}
