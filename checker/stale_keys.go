package checker

import (
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
	"github.com/ackproof/ackproof/internal/text"
)

// checkStaleKeys finds the keys whose last record in the final read is older than a write that Kafka had taken.
func (c *check) checkStaleKeys() {
	newest := map[*keyLog]writeID{}
	for id, key := range c.sentKeys {
		w := c.writes.at(id)
		log := c.originOf(w).log
		if !log.complete() || !c.compactsKeys(log) || !c.knowsKeys(log) || w.is(inFinal) {
			continue
		}
		k := log.keys[key.ID]
		if _, known := log.tombstoneRetention(); !known && key.Tombstone && c.mayHaveExpired(w) {
			// A later record of the key explains the tombstone's absence whatever its age.
			replaced := w.offset() != history.None && k.last.offset > w.offset()
			log.tombstoneAgeUnknown = log.tombstoneAgeUnknown || !replaced
		}
		// Retention and corruption remove a record whatever its key, and are judged by themselves.
		removedOtherwise := w.is(excused) && !w.is(cleaned)
		if !c.mustBePresent(w) || removedOtherwise || !c.comesAfter(w, k.last) {
			continue
		}
		if other, found := newest[k]; !found || isNewer(w, c.writes.at(other)) {
			newest[k] = id
		}
	}
	for _, log := range c.logs {
		for _, e := range log.final.all() {
			k := log.keys[c.sentKeys[e.write].ID]
			if id, found := newest[k]; found && k.last == e {
				c.judgeOldRecord(log, e, id)
			}
		}
	}
}

// comesAfter says that a write is certainly newer than a record of the final read. After a truncation, the record
// can be the newer of the two although its offset is lower.
func (x *index) comesAfter(w write, record entry) bool {
	if record.write == noWrite {
		return false
	}
	kept := x.writes.at(record.write)
	if w.offset() == history.None {
		return kept.appendedBy() < w.start()
	}
	return record.offset < w.offset() && kept.start() <= w.appendedBy()
}

func isNewer(w, other write) bool {
	if w.offset() != other.offset() {
		return w.offset() > other.offset()
	}
	return w.start() > other.start() || (w.start() == other.start() && w.value() > other.value())
}

// judgeOldRecord judges a key's last record, given the newest write of that key that the final read lacks.
func (c *check) judgeOldRecord(log *partitionLog, old entry, newest writeID) {
	w := c.writes.at(newest)
	// Only a tombstone that expired can let the cleaner remove the newest write of a key.
	tombstoneExpired := w.is(cleaned)
	switch {
	case c.sentKeys[old.write].Tombstone && (tombstoneExpired || c.sentKeys[newest].Tombstone):
		// The key is deleted, as it should be.
	case tombstoneExpired && !log.readBeforeTombstonesExpire():
		log.readTooSlow = true
	default:
		evidence := c.report(findingKey{kind: StaleKey, log: log}, entry{w.offset(), newest}, c.record(old))
		if tombstoneExpired {
			evidence.expired++
		}
	}
}

// readBeforeTombstonesExpire says that the final read cannot have passed a value just before the cleaner removed it,
// and then have come too late for its tombstone. Kafka promises that only to a read that takes less than
// delete.retention.ms. Half of that is left for the cleaner's own pass, from whose start Kafka counts.
func (l *partitionLog) readBeforeTombstonesExpire() bool {
	retention, known := l.tombstoneRetention()
	if !known || l.firstBounds == l.bounds {
		return false
	}
	took := l.bounds.Time - l.firstBounds.Time
	return int64(took/time.Millisecond) < retention/2
}

func (c *check) doubtKeys() {
	var partly, unknown, ageUnknown, slow, changed []string
	for _, log := range c.logs {
		name := log.id.String()
		switch {
		case log.keyChanged:
			changed = append(changed, name)
		case !c.compactsKeys(log):
		case !c.knowsKeys(log):
			unknown = append(unknown, name)
		case log.tombstoneAgeUnknown:
			ageUnknown = append(ageUnknown, name)
		case log.readTooSlow:
			slow = append(slow, name)
		default:
			partly = append(partly, name)
		}
	}
	if len(partly) > 0 {
		c.notChecked("poll-skip and unprocessed in %s, for tombstones and keys that repeat: "+
			"each replica compacts its log at its own pace.", text.Listed(partly))
	}
	doubt := func(code reason.Code, partitions []string, format string) {
		if len(partitions) > 0 {
			c.doubtAbout(reason.Reason{Code: code, Partitions: partitions}, format, text.Listed(partitions))
		}
	}
	doubt(reason.KeysNotJudged, unknown, "The history lacks the keys of some writes to %s, which may have been "+
		"compacted, so ackproof cannot judge whether the right record of each key was kept.")
	doubt(reason.KeysNotJudged, ageUnknown, "A tombstone is missing from %s, and the history lacks "+
		"delete.retention.ms or the time of the final read, so ackproof cannot judge whether it had expired.")
	doubt(reason.KeysNotJudged, slow, "The final read of %s has a deleted key without its tombstone. That read is not "+
		"known to have taken under half of delete.retention.ms, so the cleaner may have removed both while it ran.")
	doubt(reason.KeyChanged, changed,
		"A record of %s was read with another key or tombstone flag than it was sent with.")
}
