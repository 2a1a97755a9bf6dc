package history

import (
	"maps"
	"slices"
	"strconv"
)

// Given is one key of the user's configuration files, and what became of it.
type Given struct {
	Key   string `json:"key"`
	Value string `json:"value"` // masked, unless the key is known to be harmless
	File  string `json:"file"`
	Line  int    `json:"line"`
	// For lists whom it was meant for: broker, controller, topic, producer or consumer.
	For    []string    `json:"for"`
	Status GivenStatus `json:"status"`
	Why    string      `json:"why,omitempty"`
	// AtStart and AtEnd are the effective values, read back from the cluster. Each is empty if the key was not
	// in force at that time, or its value could not be read.
	AtStart string `json:"at_start,omitempty"`
	AtEnd   string `json:"at_end,omitempty"`
	// Differs is set in a comparison, on a masked value that is not the same in the other side's files.
	Differs bool `json:"differs,omitempty"`
}

// GivenStatus is what became of a Given.
type GivenStatus string

// Only an Applied key is in force.
const (
	Applied     GivenStatus = "applied"
	Replaced    GivenStatus = "replaced"    // by the lab's own addresses, paths and lack of security
	Overridden  GivenStatus = "overridden"  // by a flag, a later line, or what the scenario fixes
	UnknownKey  GivenStatus = "unknown"     // to this version of Kafka
	Unresolved  GivenStatus = "unresolved"  // a placeholder with no value
	Unread      GivenStatus = "unread"      // a part of a file that was passed over; with a key, no run can pass
	Unsupported GivenStatus = "unsupported" // a client setting that ackproof's clients do not take
)

// Change is an effective setting or feature level that differs between two moments, or two clusters.
type Change struct {
	Key    string `json:"key"`
	Before string `json:"before"` // empty if there was no such setting
	After  string `json:"after"`
}

// Changes lists how two sets of settings differ, by key.
func Changes(before, after map[string]string) (changes []Change) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if before[key] != after[key] {
			changes = append(changes, Change{key, before[key], after[key]})
		}
	}
	return changes
}

// labKeys differ from lab to lab, and mean nothing.
var labKeys = []string{"log.dirs", "advertised.listeners"}

// Effective is all that was read back from the cluster: the first broker's settings, and those of the
// first topic and the feature levels, each with a prefix.
func (r Run) Effective() map[string]string {
	all := map[string]string{}
	if len(r.Nodes) > 0 {
		maps.Copy(all, r.Nodes[0].Config)
	}
	maps.DeleteFunc(all, func(key, _ string) bool { return slices.Contains(labKeys, key) })
	if len(r.Topics) > 0 {
		for key, value := range r.Topics[0].Config {
			all["topic "+key] = value
		}
	}
	for name, level := range r.Features {
		all["feature "+name] = strconv.Itoa(int(level))
	}
	return all
}
