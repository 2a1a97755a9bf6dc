package checker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ackproof/ackproof/history"
)

// ledger holds every write, and where each was seen.
type ledger struct {
	history *history.History

	writes   writeTable
	origins  []origin
	originID map[origin]int32

	logs       []*partitionLog // sorted once the sends are loaded
	logByID    map[history.Partition]*partitionLog
	configs    map[string]settings // by topic
	txns       map[int64]*transaction
	groups     map[groupKey]*groupLog
	processing bool // the history has Processed operations
}

func newLedger(h *history.History) *ledger {
	l := &ledger{
		history: h, originID: map[origin]int32{}, logByID: map[history.Partition]*partitionLog{},
		configs: map[string]settings{}, txns: map[int64]*transaction{}, groups: map[groupKey]*groupLog{},
	}
	for _, topic := range h.Topics {
		l.configs[topic.Name] = topic.Config
		for i := range topic.Replicas {
			l.log(history.Partition{Topic: topic.Name, Index: int32(i)})
		}
	}
	for _, e := range h.Events {
		if e.Compaction != nil {
			log := l.log(e.Compaction.Partition)
			log.compacted = true
			log.probes = max(0, e.Compaction.Probes)
		}
	}
	return l
}

func (l *ledger) log(id history.Partition) *partitionLog {
	log := l.logByID[id]
	if log == nil {
		log = &partitionLog{id: id, config: l.configs[id.Topic]}
		l.logByID[id] = log
	}
	return log
}

func (l *ledger) originOf(w *write) *origin { return &l.origins[w.origin] }

func (l *ledger) intern(o origin) int32 {
	id, known := l.originID[o]
	if !known {
		id = int32(len(l.origins))
		l.origins, l.originID[o] = append(l.origins, o), id
	}
	return id
}

// loadSends is the first scan. It takes in everything but records, which need the writes to be known.
func (l *ledger) loadSends(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var records int64
	var last history.Send
	var lastOrigin int32
	limit := func() {
		if int64(l.writes.count) > maxWrites || records > 4*maxWrites {
			stop(&history.InputError{File: l.history.Name, Problem: "it has over a billion sends, or four billion records in its final read", Fix: "check a shorter run"})
		}
	}
	err := l.history.Scan(ctx, history.Visitor{
		Send: func(s history.Send) {
			if l.writes.count == 0 || s.Client != last.Client || s.Partition != last.Partition || s.Txn != last.Txn || s.Broker != last.Broker {
				last, lastOrigin = s, l.intern(origin{client: s.Client, log: l.log(s.Partition), txn: l.txn(s.Txn), broker: s.Broker})
			}
			l.addSend(&s, lastOrigin)
			limit()
		},
		Txn:  func(t history.Txn) { l.endTxn(t) },
		Poll: func(p history.Poll) { l.log(p.Partition) },
		Seek: func(s history.Seek) { l.log(s.Partition) },
		Final: func(f history.Final) {
			l.log(f.Partition).finalCount += int64(len(f.Records))
			records += int64(len(f.Records))
			limit()
		},
		FinalEnd:   func(f history.FinalEnd) { l.log(f.Partition).finalEnd = &f },
		Corrupt:    func(c history.Corrupt) { put(&l.log(c.Partition).corrupt, c.Offset, struct{}{}) },
		ReplicaLog: func(r history.ReplicaLog) { put(&l.log(r.Partition).replicas, r.Node, r) },
		Bounds:     l.addBounds,
		Commit: func(c history.Commit) {
			g := l.group(c.Group, c.Partition)
			g.commits = append(g.commits, c)
		},
		Committed: func(c history.Committed) {
			g := l.group(c.Group, c.Partition)
			g.answers = append(g.answers, c)
		},
		Processed: func(p history.Processed) {
			l.group(p.Group, p.Partition)
			l.processing = true
		},
	})
	if err = cmp.Or(context.Cause(ctx), err); err != nil {
		return err
	}
	l.logs = slices.SortedFunc(maps.Values(l.logByID), func(a, b *partitionLog) int { return a.id.Compare(b.id) })
	if again := l.writes.index(); again != noWrite {
		return &history.InputError{File: l.history.Name, Problem: fmt.Sprintf("value %d has a second send", l.writes.at(again).value), Fix: "give each write its own value"}
	}
	return nil
}

func (l *ledger) addSend(s *history.Send, origin int32) {
	w := write{value: s.Value, start: s.Start, end: s.End, offset: history.None, origin: origin, outcome: s.Outcome}
	if s.Sentinel {
		w.marks |= sentinel
	} else if w.acked() && l.history.Workload.Acks == "0" {
		// Clients report success with acks=0, and some make up an offset. No broker said either.
		w.outcome = history.Unknown
	}
	if w.acked() && s.Offset >= 0 {
		w.offset = s.Offset
		w.marks |= ackedOffset
	}
	l.writes.add(w)
}

func (l *ledger) addBounds(b history.Bounds) {
	log := l.log(b.Partition)
	if log.bounds == nil || b.Time >= log.bounds.Time {
		log.bounds = &b
	}
	deadline := l.history.Workload.TransactionDeadline
	hangs := blocked(&b) && deadline > 0 && b.Time-b.Since >= deadline
	if hangs && (log.hang == nil || b.Time < log.hang.Time) {
		log.hang = &b
	}
}

// mayBeCut says that operations on a partition may be missing. Only a final-end line shows that a file in the exchange
// format was not cut at the end of a line.
func (l *ledger) mayBeCut(log *partitionLog) bool {
	isExchangeFile := l.history.Run == nil && !l.history.Untimed
	return l.history.Partial || isExchangeFile && log.finalEnd == nil
}

// loadFinalReads is the second scan. It comes before the polls so that a write's offset is its lowest in the final read.
func (l *ledger) loadFinalReads(ctx context.Context) error {
	err := l.history.Scan(ctx, history.Visitor{Final: func(f history.Final) {
		log := l.log(f.Partition)
		if log.final == nil {
			log.final = make([]entry, 0, log.finalCount)
		}
		for _, r := range f.Records {
			id := l.resolve(log, r.Value)
			if w := l.writes.at(id); l.withheld(w, r.Offset) {
				w.marks |= excused
			} else {
				log.final = append(log.final, entry{r.Offset, id})
			}
		}
	}})
	for _, log := range l.logs {
		l.sort(log.final)
		log.final = slices.Compact(log.final)
		for _, e := range log.final {
			if w := l.sight(log, e, inFinal); w.offset == e.offset {
				w.marks |= placed
			}
		}
	}
	return err
}

// lookup returns the write of value to log, or noWrite.
func (l *ledger) lookup(log *partitionLog, value int64) writeID {
	if id := l.writes.find(value); id != noWrite && l.originOf(l.writes.at(id)).log == log {
		return id
	}
	if id, known := log.unsent[value]; known {
		return id
	}
	return noWrite
}

// resolve is lookup for a value that was read. If nobody sent it there, it becomes an unsent write.
func (l *ledger) resolve(log *partitionLog, value int64) writeID {
	id := l.lookup(log, value)
	if id == noWrite {
		origin := l.intern(origin{log: log, broker: history.None})
		id = l.writes.add(write{value: value, offset: history.None, origin: origin, marks: unsent})
		put(&log.unsent, value, id)
	}
	return id
}

// sight notes that a write was read at an offset.
func (l *ledger) sight(log *partitionLog, e entry, how mark) *write {
	w := l.writes.at(e.write)
	w.marks |= how
	if w.offset == history.None {
		w.offset = e.offset
	} else if w.offset != e.offset {
		w.marks |= duplicated
		put(&log.copies, e, struct{}{})
	}
	return w
}

func (l *ledger) sortStrays() {
	// Counting first matters when there is no final read, and so every write is a stray.
	counts := map[*partitionLog]int{}
	isStray := func(w *write) bool { return !w.is(placed) && w.offset != history.None }
	for _, w := range l.writes.all() {
		if isStray(w) {
			counts[l.originOf(w).log]++
		}
	}
	for log, count := range counts {
		log.strays = make([]entry, 0, count)
	}
	for id, w := range l.writes.all() {
		if isStray(w) {
			log := l.originOf(w).log
			log.strays = append(log.strays, entry{w.offset, id})
		}
	}
	for log := range counts {
		l.sort(log.strays)
	}
}

// sort breaks ties by value, so that no result depends on the order of a file's lines.
func (l *ledger) sort(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int {
		if a.offset != b.offset {
			return cmp.Compare(a.offset, b.offset)
		}
		return cmp.Compare(l.writes.at(a.write).value, l.writes.at(b.write).value)
	})
}

func (l *ledger) record(e entry) history.Record {
	return history.Record{Offset: e.offset, Value: l.writes.at(e.write).value}
}

// put adds to a map that is made on first use. Most partitions never need theirs.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
