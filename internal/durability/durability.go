// Package durability ranks the values of the settings that decide whether an acknowledged write is safe.
package durability

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

const neverFlush = "9223372036854775807"

// Key is a setting whose values can be ranked by safety.
type Key struct {
	Name, Default string
	// higherIsSafer counts true as higher than false.
	higherIsSafer bool
}

// ServerKeys are those of a broker's or a controller's file.
var ServerKeys = []Key{
	{Name: "min.insync.replicas", Default: "1", higherIsSafer: true},
	{Name: "default.replication.factor", Default: "1", higherIsSafer: true},
	{Name: "unclean.leader.election.enable", Default: "false"},
	{Name: "offsets.topic.replication.factor", Default: "3", higherIsSafer: true},
	{Name: "transaction.state.log.replication.factor", Default: "3", higherIsSafer: true},
	{Name: "transaction.state.log.min.isr", Default: "2", higherIsSafer: true},
	{Name: "transaction.partition.verification.enable", Default: "true", higherIsSafer: true},
	{Name: "log.flush.interval.messages", Default: neverFlush},
	{Name: "log.flush.interval.ms", Default: neverFlush},
}

var topicOnlyKeys = []Key{{Name: "flush.messages", Default: neverFlush}, {Name: "flush.ms", Default: neverFlush}}

// Find looks among the keys of servers and of topics.
func Find(name string) (key Key, found bool) {
	for _, key := range slices.Concat(ServerKeys, topicOnlyKeys) {
		if key.Name == name {
			return key, true
		}
	}
	return Key{}, false
}

// Safety is higher for a safer value. It is NaN, and so neither higher nor lower, for a value that cannot be read.
func (k Key) Safety(value string) float64 {
	if k.higherIsSafer {
		return magnitude(value)
	}
	return -magnitude(value)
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
	return math.NaN()
}
