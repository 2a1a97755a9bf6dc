package checker

import (
	"fmt"
	"slices"
	"strconv"
	"time"
)

// missedTombstone explains deleted keys that are back because a replica was away until their tombstones had expired.
// The leader cleans only below the high watermark, so that replica was out of the ISR for all of delete.retention.ms.
func (c *cluster) missedTombstone(e Evidence) *Cause {
	const (
		setting      = "delete.retention.ms"
		kafkaDefault = 24 * time.Hour
		// observerSlack allows for the observer seeing late that a replica has left the ISR.
		observerSlack = time.Second
	)
	var config settings
	for _, topic := range c.run.Topics {
		if topic.Name == e.Partition.Topic {
			config = topic.Config
		}
	}
	retention := config.number(setting, kafkaDefault.Milliseconds())
	replica, away := longestOutOfSync(c.states[e.Partition])
	if e.expired == 0 || away == 0 || (away+observerSlack).Milliseconds() < retention {
		return nil
	}
	// The other keys lost their newest write, which needs a cause of its own.
	if e.expired < e.Count && c.unreplicatedLoss(e) == nil {
		return nil
	}
	safe := strconv.FormatInt(max(kafkaDefault, 2*away).Milliseconds(), 10)
	const why = "the replica of %s on broker %d was out of sync for %s, and with %s=%d the leader can remove " +
		"a tombstone before such a replica has copied it; that replica then keeps the old value"
	away = away.Round(100 * time.Millisecond)
	return allowedBy(setting, safe, fmt.Sprintf(why, e.Partition, replica, away, setting, retention))
}

// longestOutOfSync returns the replica that took longest to get back into the ISR, and how long that was.
func longestOutOfSync(states []timedState) (replica int32, longest time.Duration) {
	leftAt := map[int32]time.Duration{}
	for _, s := range states {
		for _, id := range s.Replicas {
			since, out := leftAt[id]
			inSync := slices.Contains(s.ISR, id)
			switch {
			case !inSync && !out:
				leftAt[id] = s.at
			case inSync && out:
				delete(leftAt, id)
				if s.at-since > longest {
					replica, longest = id, s.at-since
				}
			}
		}
	}
	return replica, longest
}
