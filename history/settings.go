package history

import (
	"maps"
	"slices"
	"strconv"
)

// Setting is one key of the user's configuration files, and what became of it.
type Setting = Given

// Given defines Setting. It was released under this name, which reflection and other packages' APIs still show.
// New code should use Setting.
type Given struct {
	Key string `json:"key"`
	// Value is masked, unless the key is known to be harmless.
	Value string `json:"value"`
	File  string `json:"file"`
	Line  int    `json:"line"`
	// For lists whom it was meant for: broker, controller, topic, producer or consumer.
	For    []string      `json:"for"`
	Status SettingStatus `json:"status"`
	Why    string        `json:"why,omitempty"`
	// Feature is the code of a feature that the lab left out, where the key alone does not tell which.
	Feature string `json:"feature,omitempty"`
	// StoodIn is set if the lab ran the setting's feature with a value of its own. The feature was then not left out,
	// but a change to the value cannot be tried.
	StoodIn bool `json:"stood_in,omitempty"`
	// AtStart and AtEnd are the effective values, read back from the cluster. Each is empty if the key was not
	// in force at that time, or its value could not be read.
	AtStart string `json:"at_start,omitempty"`
	AtEnd   string `json:"at_end,omitempty"`
	// Differs is set in a comparison, on a masked value that is not the same in the other side's files.
	Differs bool `json:"differs,omitempty"`
	// Uneven is set in a comparison, on a key that changes for some topic, node or client in a way that a lab does
	// not follow, because the lab has one value for them all.
	Uneven bool `json:"uneven,omitempty"`
}

// SettingStatus is what became of a Setting.
type SettingStatus = GivenStatus

// GivenStatus defines SettingStatus. It was released under this name. New code should use SettingStatus.
type GivenStatus string

const (
	// Applied is the only status of a setting that is in force.
	Applied SettingStatus = "applied"
	// Replaced means that the lab used a value of its own, such as an address, a path or a certificate, or none.
	Replaced SettingStatus = "replaced"
	// Overridden means that a flag, a later line or the scenario decided the value.
	Overridden SettingStatus = "overridden"
	// UnknownKey means that this version of Kafka has no such setting.
	UnknownKey SettingStatus = "unknown"
	// Unresolved means that the value is a placeholder that nothing fills.
	Unresolved SettingStatus = "unresolved"
	// Unread marks a part of a file that was not read. If it has a key, no run can pass.
	Unread SettingStatus = "unread"
	// Unsupported marks a client setting that ackproof's clients do not take.
	Unsupported SettingStatus = "unsupported"
)

// Change is an effective setting or feature level that differs between two moments, or two clusters.
type Change struct {
	Key string `json:"key"`
	// Before is empty if there was no such setting.
	Before string `json:"before"`
	After  string `json:"after"`
}

// Changes lists how two sets of settings differ, by key.
func Changes(before, after map[string]string) (changes []Change) {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if before[key] != after[key] {
			changes = append(changes, Change{Key: key, Before: before[key], After: after[key]})
		}
	}
	return changes
}

// labKeys differ from lab to lab, so a change in them says nothing about Kafka.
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
