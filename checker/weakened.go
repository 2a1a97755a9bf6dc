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

// strengths say, for each durability setting, whether a higher value is the safer one. True counts as 1.
var strengths = map[string]bool{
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
	if truth, isBool := map[string]float64{"true": 1, "false": 0}[strings.ToLower(value)]; isBool {
		return truth
	}
	if number, err := strconv.ParseFloat(value, 64); err == nil {
		return number
	}
	return math.NaN() // neither higher nor lower than anything
}

// Weaker says whether a value of a durability setting protects less than another. Any other setting is never weaker.
func Weaker(key, effective, asked string) bool {
	higherIsSafer, durability := strengths[key]
	if higherIsSafer {
		return magnitude(effective) < magnitude(asked)
	}
	return durability && magnitude(effective) > magnitude(asked)
}

// weakenedConfig returns the settings that were weaker in effect than the user's files ask, or nil.
func (c *check) weakenedConfig() *Anomaly {
	found := Anomaly{Kind: WeakenedConfig, Evidence: []Evidence{}}
	for _, given := range c.history.Given {
		_, durability := strengths[given.Key]
		if given.Status == history.Unresolved && (durability || given.Key == "acks" || given.Key == "enable.idempotence") {
			c.doubt(reason.SettingUnresolved, "%s:%d leaves %s without a value, so the run does not show what that file would do.", given.File, given.Line, given.Key)
		}
		if given.Status == history.Unread && given.Key != "" {
			const doubt = "%s:%d may decide whether writes are safe, and the run did not apply it. %s."
			c.doubt(reason.SettingUnresolved, doubt, given.File, given.Line, given.Why)
		}
		weakened := given.Status == history.Applied && (Weaker(given.Key, given.AtStart, given.Value) || Weaker(given.Key, given.AtEnd, given.Value))
		if weakened && !slices.ContainsFunc(found.Settings, func(other history.Given) bool { return other.Key == given.Key }) {
			found.Settings = append(found.Settings, given)
		}
	}
	if found.Count = int64(len(found.Settings)); found.Count == 0 {
		return nil
	}
	first := found.Settings[0]
	when, effective := "from the start", first.AtStart
	if !Weaker(first.Key, first.AtStart, first.Value) {
		when, effective = "by the end", first.AtEnd
	}
	why := fmt.Sprintf("%s:%d asks for %s=%s, and %s the effective value was %s", first.File, first.Line, first.Key, first.Value, when, effective)
	if first.Key == minISRKey && !slices.Contains(first.For, "controller") {
		why += fmt.Sprintf(". With eligible leader replicas on, the controller sets a cluster-wide value from its own file, "+
			"which outranks the brokers' files. Put %s=%s in the controllers' file too", first.Key, first.Value)
	}
	found.Cause = *allowedBy(first.Key, first.Value, why)
	return &found
}
