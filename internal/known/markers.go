package known

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// skippedMarkers finds, for each partition that a coordinator said it skipped, the one transaction that it affected.
func (e *evidence) skippedMarkers() []Incident {
	var incidents []Incident
	for _, s := range e.skips {
		open := slices.DeleteFunc(slices.Clone(e.transactions), func(t *transaction) bool {
			return !t.openAt(s.Time) || !e.mayBeNamed(t, s.transactionalID)
		})
		// A transaction with a known outcome is the better match, since an unknown one fits any result.
		slices.SortStableFunc(open, knownOutcomeFirst)
		for _, partition := range s.partitions {
			for _, t := range open {
				incident, matches := e.unmarkedWrites(t, partition)
				if strings.HasPrefix(partition, "__consumer_offsets-") {
					incident, matches = e.unmarkedOffsets(t)
				}
				if matches {
					incident.Defect = SkippedMarker
					incident.Line = s.Line
					incidents = append(incidents, incident)
					break
				}
			}
		}
	}
	return incidents
}

// forgottenPartitions finds the transactions that were adding a partition while a coordinator took over,
// and whose record of that the coordinator later truncated.
func (e *evidence) forgottenPartitions() []Incident {
	var incidents []Incident
	for _, r := range e.rollbacks {
		open := slices.DeleteFunc(slices.Clone(e.transactions), func(t *transaction) bool {
			return !t.openAt(r.loaded.Time) || !e.mayBeCoordinatedBy(t, r.loaded.partition)
		})
		slices.SortStableFunc(open, knownOutcomeFirst)
		// Each truncated record belongs to one transaction.
		records := r.loaded.logEnd - r.kept
		for _, t := range open {
			forgotten := e.forgottenBy(t, r)
			if len(forgotten) > 0 && records > 0 {
				records--
				incidents = append(incidents, forgotten...)
			}
		}
	}
	return incidents
}

// forgottenBy returns an incident for each partition that a rollback took out of a transaction.
func (e *evidence) forgottenBy(t *transaction, r rollback) []Incident {
	var incidents []Incident
	for _, p := range t.partitions() {
		// The first write to a partition adds it to the transaction, and waits for the coordinator.
		incident, matches := e.unmarkedWrites(t, p.String())
		if matches && unansweredAt(incident.unmarked[0], r.loaded.Time) {
			incidents = append(incidents, incident)
		}
	}
	if incident, matches := e.unmarkedOffsets(t); matches {
		incidents = append(incidents, incident)
	}
	for i := range incidents {
		incidents[i].Defect = ForgottenPartition
		incidents[i].Line = r.Line
	}
	return incidents
}

func knownOutcomeFirst(a, b *transaction) int {
	rank := func(t *transaction) int {
		if t.outcome == history.TxnUnknown {
			return 1
		}
		return 0
	}
	return rank(a) - rank(b)
}

// unmarkedWrites says whether a transaction's writes to a partition look as they would without its marker:
// they block the partition, or they are committed or aborted with the producer's next transaction there.
func (e *evidence) unmarkedWrites(t *transaction, partition string) (Incident, bool) {
	writes := t.writesTo(partition)
	if len(writes) == 0 {
		return Incident{}, false
	}
	incident := Incident{Partitions: t.partitions(), unmarked: writes}
	p := writes[0].Partition
	b := e.bounds[p]
	if b.LastStable < b.HighWatermark && b.LastStable == writes[0].Offset {
		incident.Kinds = []string{checker.HangingTransaction}
		return incident, true
	}
	visible := slices.ContainsFunc(writes, e.visible)
	switch {
	case !visible && !e.complete[p]:
		return Incident{}, false
	case visible && t.outcome == history.TxnCommitted, !visible && t.outcome == history.TxnAborted:
		return Incident{}, false
	case !e.haveVisibility(writes, visible) || !e.haveVisibility(nextWritesTo(t, partition), visible):
		return Incident{}, false
	}
	for _, w := range writes {
		// A marker decides whether a record is read. It does not move or copy it.
		offsets := e.offsets[w.Value]
		moved := len(offsets) == 1 && w.Offset != history.None && w.Offset != offsets[0]
		if moved || len(offsets) > 1 {
			return Incident{}, false
		}
	}
	incident.Kinds = []string{checker.LostWrite, checker.AbortedRead, checker.TornTransaction}
	if len(t.inputs) > 0 && t.outcome == history.TxnUnknown {
		// The checker tells from a transaction's output whether its work counts.
		incident.Kinds = append(incident.Kinds, checker.Duplicate, checker.Unprocessed)
	}
	return incident, true
}

// haveVisibility says whether the visibility of every acknowledged write is the given one.
func (e *evidence) haveVisibility(writes []history.Send, visible bool) bool {
	return !slices.ContainsFunc(writes, func(w history.Send) bool {
		return w.Outcome == history.Acked && e.visible(w) != visible
	})
}

// nextWritesTo returns the writes of the producer's next transaction in a partition.
func nextWritesTo(t *transaction, partition string) []history.Send {
	for next := t.next; next != nil; next = next.next {
		if writes := next.writesTo(partition); len(writes) > 0 {
			return writes
		}
	}
	return nil
}

// unmarkedOffsets says whether a pipeline's transaction looks as it would if its offsets had ended the other way.
func (e *evidence) unmarkedOffsets(t *transaction) (Incident, bool) {
	matches := slices.ContainsFunc(t.inputs, func(input partitionRecord) bool {
		redone := slices.ContainsFunc(e.processedBy[input], func(other *transaction) bool {
			return other != t && e.committed(other)
		})
		final, asked := e.finalCommit[input.partition]
		passed := asked && final > input.Offset
		if e.committed(t) {
			return redone || (asked && !passed)
		}
		return passed && !redone
	})
	kinds := []string{checker.Unprocessed}
	if e.committed(t) {
		kinds = []string{checker.Duplicate, checker.LostCommit}
	}
	return Incident{Kinds: kinds, Partitions: t.partitions(), unmarkedOffsets: t}, matches
}

// committed takes a transaction with an unknown outcome as committed if any of its writes can be read.
func (e *evidence) committed(t *transaction) bool {
	if t.outcome == history.TxnUnknown {
		return slices.ContainsFunc(t.writes, e.visible)
	}
	return t.outcome == history.TxnCommitted
}

// mayBeNamed says whether a transactional ID can be the transaction's. If the run did not record its producers,
// the ID must be one that the workload gives them.
func (e *evidence) mayBeNamed(t *transaction, transactionalID string) bool {
	if e.producersRecorded {
		return t.transactionalID == transactionalID
	}
	if len(e.Topics) == 0 {
		return false
	}
	suffix, ours := strings.CutPrefix(transactionalID, e.Topics[0].Name+"-txn-")
	index, _, _ := strings.Cut(suffix, "-")
	// A pipeline numbers its IDs by member, and the run does not say how many it had.
	return ours && (len(t.inputs) > 0 || parseInt(index) < parseInt(e.Workload.Settings["producers"]))
}

// mayBeCoordinatedBy says whether a partition of the transaction log can be the one that holds the transaction.
func (e *evidence) mayBeCoordinatedBy(t *transaction, partition int64) bool {
	if !e.producersRecorded {
		return true
	}
	for _, node := range e.Run.Nodes {
		count, err := strconv.ParseInt(node.Config["transaction.state.log.num.partitions"], 10, 32)
		if err == nil && count > 0 {
			return t.transactionalID != "" && coordinatorPartition(t.transactionalID, count) == partition
		}
	}
	return false
}

// coordinatorPartition is Kafka's Utils.abs(transactionalId.hashCode) % count.
func coordinatorPartition(transactionalID string, count int64) int64 {
	var hash int32
	for _, unit := range utf16.Encode([]rune(transactionalID)) {
		hash = 31*hash + int32(unit)
	}
	// The lowest int32 is its own negation, and Kafka takes it as zero.
	return int64(max(hash, -hash, 0)) % count
}
