package checker

import (
	"time"

	"github.com/ackproof/ackproof/history"
)

// Staleness measures how far consumers were behind. It is no anomaly, and a history cannot tell
// a stale leader from a consumer with a backlog.
type Staleness struct {
	// Polls is how many polls stopped short of a record that was acknowledged before they started.
	Polls int64 `json:"polls"`
	// Worst is the longest time from such an acknowledgement to the start of such a poll.
	Worst time.Duration `json:"worst"`
}

// measureStaleness looks at the record after a consumer's position. One in a transaction may still have been hidden.
func (c *check) measureStaleness(log *partitionLog, position int64, poll history.Poll) {
	i, found := log.search(position)
	if !found || i+1 == log.final.len() {
		return
	}
	next := c.writes.at(log.final.at(i + 1).write)
	if next.acked() && c.originOf(next).txn == nil && next.end() < poll.Start {
		s := &c.result.Staleness
		s.Polls++
		s.Worst = max(s.Worst, poll.Start-next.end())
	}
}
