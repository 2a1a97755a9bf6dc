package checker

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

const minISRKey = "min.insync.replicas"

// higherIsSafer says, for each durability setting, whether a higher value is the safer one. True counts as 1.
var higherIsSafer = map[string]bool{
	minISRKey:                                   true,
	"default.replication.factor":                true,
	"offsets.topic.replication.factor":          true,
	"transaction.state.log.replication.factor":  true,
	"transaction.state.log.min.isr":             true,
	"transaction.partition.verification.enable": true,
	"unclean.leader.election.enable":            false,
	"log.flush.interval.messages":               false,
	"log.flush.interval.ms":                     false,
	"flush.messages":                            false,
	"flush.ms":                                  false,
}

func magnitude(value string) float64 {
	switch strings.ToLower(value) {
	case "true":
		return 1
	case "false":
		return 0
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		return number
	}
	return math.NaN() // This is neither higher nor lower than any value.
}

// Weaker says whether a value of a durability setting protects less than another. Any other setting is never weaker.
func Weaker(key, effective, asked string) bool {
	higher, durability := higherIsSafer[key]
	if higher {
		return magnitude(effective) < magnitude(asked)
	}
	return durability && magnitude(effective) > magnitude(asked)
}

// doubtSettings doubts each setting of the user's files that may affect durability and that the run could not apply.
func (c *check) doubtSettings() {
	for _, s := range c.history.Given {
		_, durability := higherIsSafer[s.Key]
		if s.Status == history.Unresolved && (durability || s.Key == "acks" || s.Key == "enable.idempotence") {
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
