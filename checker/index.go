package checker

import (
	"cmp"
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

// index holds every write, and where each was seen.
type index struct {
	history *history.History

	writes   writeTable
	origins  []origin
	originID map[origin]int32
	// sentKeys holds the keys of the writes that have one.
	sentKeys map[writeID]history.Key
	// deliveries counts how often the members of a share group received each write.
	deliveries map[writeID]int64

	// clusters holds the name of every cluster, and partialClusters those whose sends may be missing.
	clusters, partialClusters map[string]bool

	// logs is set once the sends are loaded, in the order of partitions.
	logs         []*partitionLog
	logByID      map[history.Partition]*partitionLog
	topicConfigs map[topicID]settings
	txns         map[int64]*transaction
	groups       map[groupKey]*groupLog
	// anyProcessed and anyAccepted say that the history has Processed and Accepted operations.
	anyProcessed, anyAccepted bool
	// anyMirror says that a topic names its source.
	anyMirror bool
	// partial says that operations may be missing: the recording was cut short, or a request was not decoded.
	partial bool

	resends resends
	// applicationPolled says that a client other than ackproof's own received a record.
	applicationPolled bool
	// actors, members and leastSafe keep what actorOf, memberOf and leastSafeProducer found.
	actors    map[int64]actor
	members   map[string]actor
	leastSafe *actor
}

type topicID struct{ cluster, name string }

func newIndex(h *history.History) *index {
	x := &index{
		history: h, originID: map[origin]int32{}, logByID: map[history.Partition]*partitionLog{},
		topicConfigs: map[topicID]settings{}, txns: map[int64]*transaction{}, groups: map[groupKey]*groupLog{},
		clusters: map[string]bool{}, partialClusters: map[string]bool{},
		partial: h.Partial || hasDoubt(h, reason.RequestNotDecoded),
	}
	if h.Run != nil {
		for _, node := range h.Run.Nodes {
			x.clusters[node.Cluster] = true
		}
	}
	for _, topic := range h.Topics {
		x.clusters[topic.Cluster] = true
		x.topicConfigs[topicID{topic.Cluster, topic.Name}] = topic.Config
		for i := range topic.Replicas {
			x.log(history.Partition{Cluster: topic.Cluster, Topic: topic.Name, Index: int32(i)})
		}
	}
	x.linkMirrors()
	for _, e := range h.Events {
		if e.Compaction != nil {
			log := x.log(e.Compaction.Partition)
			log.compacted = true
			log.probes = max(0, e.Compaction.Probes)
		}
	}
	return x
}

func (x *index) log(id history.Partition) *partitionLog {
	log := x.logByID[id]
	if log == nil {
		log = &partitionLog{id: id, config: x.topicConfigs[topicID{id.Cluster, id.Topic}]}
		x.clusters[id.Cluster] = true
		x.logByID[id] = log
	}
	return log
}

func (x *index) originOf(w write) *origin { return &x.origins[x.writes.origins.At(int(w.id))] }

// intern returns the number under which an origin is stored.
func (x *index) intern(o origin) int32 {
	id, known := x.originID[o]
	if !known {
		id = int32(len(x.origins))
		x.origins = append(x.origins, o)
		x.originID[o] = id
	}
	return id
}

// mayBePartial says that operations on a partition may be missing. Only a final-end line shows that a file in the
// exchange format was not truncated at the end of a line.
func (x *index) mayBePartial(log *partitionLog) bool {
	isExchangeFile := x.history.Run == nil && !x.history.Untimed
	return x.partial || (isExchangeFile && log.finalEnd == nil)
}

// lookup returns the write of value to log, or noWrite.
func (x *index) lookup(log *partitionLog, value int64) writeID {
	if id := x.writes.find(value); id != noWrite && x.originOf(x.writes.at(id)).log == log {
		return id
	}
	if id, known := log.unsent[value]; known {
		return id
	}
	return noWrite
}

// resolve is lookup for a value that was read. If nobody sent it there, it becomes an unsent write.
func (x *index) resolve(log *partitionLog, value int64) writeID {
	id := x.lookup(log, value)
	if id == noWrite {
		origin := x.intern(origin{log: log, broker: history.None})
		marks := unsent
		if x.mayBeMirrored(log, value) {
			marks |= mirrored
		}
		id = x.writes.add(&history.Send{Value: value}, origin, marks)
		put(&log.unsent, value, id)
	}
	return id
}

// noteRead notes that a write was read at an offset.
func (x *index) noteRead(log *partitionLog, e entry, how mark) write {
	w := x.writes.at(e.write)
	w.mark(how)
	if offset := w.offset(); offset == history.None {
		w.setOffset(e.offset)
	} else if offset != e.offset {
		w.mark(duplicated)
		put(&log.copies, e, struct{}{})
	}
	return w
}

// collectDisplaced lists the writes that the final read does not have at their offset.
func (x *index) collectDisplaced() {
	// Counting first matters when there is no final read, and so every write is displaced.
	counts := map[*partitionLog]int{}
	isDisplaced := func(w write) bool { return !w.is(placed) && w.offset() != history.None }
	for _, w := range x.writes.all() {
		if isDisplaced(w) {
			counts[x.originOf(w).log]++
		}
	}
	for log, count := range counts {
		log.displaced = make([]entry, 0, count)
	}
	for id, w := range x.writes.all() {
		if isDisplaced(w) {
			log := x.originOf(w).log
			log.displaced = append(log.displaced, entry{w.offset(), id})
		}
	}
	for log := range counts {
		x.sort(log.displaced)
	}
}

// sort breaks ties by value, so that no result depends on the order of a file's lines.
func (x *index) sort(entries []entry) {
	slices.SortFunc(entries, func(a, b entry) int {
		if a.offset != b.offset {
			return cmp.Compare(a.offset, b.offset)
		}
		return cmp.Compare(x.writes.at(a.write).value(), x.writes.at(b.write).value())
	})
}

func (x *index) record(e entry) history.Record {
	return history.Record{Offset: e.offset, Value: x.writes.at(e.write).value()}
}

// put adds to a map that is made on first use. Most partitions never need theirs.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
