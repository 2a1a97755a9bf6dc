package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/text"
)

// MaskedLines returns a configuration as sorted "key=value" lines.
func MaskedLines(config map[string]string) []string {
	var lines []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		lines = append(lines, key+"="+text.Masked(key, config[key]))
	}
	return lines
}

// MaskedPairs returns a masked copy of settings that are already "key=value", or JVM flags.
func MaskedPairs(pairs []string) []string {
	pairs = slices.Clone(pairs)
	for i, pair := range pairs {
		if key, value, found := strings.Cut(pair, "="); found {
			pairs[i] = key + "=" + text.Masked(key, value)
		}
	}
	return pairs
}

// Masked returns a masked copy of the settings of the user's files.
func Masked(all []history.Setting) []history.Setting {
	all = slices.Clone(all)
	for i, s := range all {
		all[i].Value = text.Masked(s.Key, s.Value)
		all[i].AtStart = text.Masked(s.Key, s.AtStart)
		all[i].AtEnd = text.Masked(s.Key, s.AtEnd)
	}
	return all
}

// MaskedChanges returns a masked copy of the changes.
func MaskedChanges(changes []history.Change) []history.Change {
	changes = slices.Clone(changes)
	for i, c := range changes {
		changes[i].Before = text.Masked(c.Key, c.Before)
		changes[i].After = text.Masked(c.Key, c.After)
	}
	return changes
}
