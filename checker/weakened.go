package checker

import (
	"fmt"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/durability"
	"github.com/ackproof/ackproof/internal/reason"
)

const minISRKey = "min.insync.replicas"

// Weaker says whether a value of a durability setting protects less than another. Any other setting is never weaker.
func Weaker(key, effective, asked string) bool {
	ranked, found := durability.Find(key)
	return found && ranked.Safety(effective) < ranked.Safety(asked)
}

// doubtSettings doubts each setting of the user's files that may affect durability and that the run could not apply.
func (c *check) doubtSettings() {
	for _, s := range c.history.Given {
		_, ranked := durability.Find(s.Key)
		if s.Status == history.Unresolved && (ranked || s.Key == "acks" || s.Key == "enable.idempotence") {
			const doubt = "%s:%d leaves %s without a value, so the run does not show what that file would do."
			c.doubt(reason.SettingUnresolved, doubt, s.File, s.Line, s.Key)
		}
		if s.Status == history.Unread && s.Key != "" {
			const doubt = "%s:%d may decide whether writes are safe, and the run did not apply it. %s."
			c.doubt(reason.SettingUnresolved, doubt, s.File, s.Line, s.Why)
		}
	}
}

// weakenedConfig returns the settings that were weaker in effect than the user's files ask, or nil.
func (c *check) weakenedConfig() *Anomaly {
	found := Anomaly{Kind: WeakenedConfig, Evidence: []Evidence{}}
	reported := map[string]bool{}
	for _, s := range c.history.Given {
		weaker := Weaker(s.Key, s.AtStart, s.Value) || Weaker(s.Key, s.AtEnd, s.Value)
		if s.Status == history.Applied && weaker && !reported[s.Key] {
			reported[s.Key] = true
			found.Settings = append(found.Settings, s)
		}
	}
	if len(found.Settings) == 0 {
		return nil
	}
	found.Count = int64(len(found.Settings))
	first := found.Settings[0]
	when, effective := "from the start", first.AtStart
	if !Weaker(first.Key, first.AtStart, first.Value) {
		when, effective = "by the end", first.AtEnd
	}
	why := fmt.Sprintf("%s:%d asks for %s=%s, and %s the effective value was %s",
		first.File, first.Line, first.Key, first.Value, when, effective)
	if first.Key == minISRKey && !slices.Contains(first.For, "controller") {
		why += fmt.Sprintf(". With eligible leader replicas on, the controller sets a cluster-wide value "+
			"from its own file, which outranks the brokers' files. "+
			"Put %s=%s in the controllers' file too", first.Key, first.Value)
	}
	found.Cause = *allowedBy(first.Key, first.Value, why)
	return &found
}
