package checker

import (
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// A record with a key is judged like any other. Which record of a key must survive compaction is not judged,
// so a history cannot pass if that matters.

// noteKeys notes whether a partition has keys and tombstones.
func (l *partitionLog) noteKeys(keys ...history.Key) {
	for _, key := range keys {
		l.hasKeys = l.hasKeys || key.ID != 0
		l.hasTombstones = l.hasTombstones || key.Tombstone
	}
}

// compareKey notes a record that was read with another key than it was sent with. A reader need not report keys.
func (x *index) compareKey(log *partitionLog, id writeID, read history.Key) {
	sent, known := x.sentKeys[id]
	if known && read.ID != 0 && read != sent {
		log.keyChanged = true
	}
}

// mayCompact says that the log cleaner may have removed some of a partition's records.
func (x *index) mayCompact(log *partitionLog) bool {
	if x.history.Workload.UniqueKeys && !log.hasTombstones {
		return false
	}
	// Keys are recorded for the sake of compaction, so it is assumed unless the topic's settings rule it out.
	return log.config.compacts() || (log.hasKeys && !log.config.knowsCleanupPolicy())
}

// mayLackReplacedKeys says that a consumer may rightly have missed a record that the final read has.
// Each replica compacts its log at its own pace, and the two may have read from different replicas.
func (x *index) mayLackReplacedKeys(log *partitionLog) bool { return log.hasKeys && x.mayCompact(log) }

func (c *check) doubtKeys() {
	var compacted, changed []string
	for _, log := range c.logs {
		if c.mayLackReplacedKeys(log) {
			compacted = append(compacted, log.id.String())
		}
		if log.keyChanged {
			changed = append(changed, log.id.String())
		}
	}
	if len(compacted) > 0 {
		c.notChecked("The last record of each key, poll-skip and unprocessed in %s: "+
			"the records have keys, and the topic may be compacted.", text.Listed(compacted))
		c.doubtAbout(reason.Reason{Code: reason.KeysNotJudged, Partitions: compacted},
			"The records of %s have keys and may have been compacted, "+
				"and ackproof cannot judge whether the right record of each key was kept.", text.Listed(compacted))
	}
	if len(changed) > 0 {
		c.doubtAbout(reason.Reason{Code: reason.KeyChanged, Partitions: changed},
			"A record of %s was read with another key or tombstone flag than it was sent with.", text.Listed(changed))
	}
}
