package reconcile

import (
	"slices"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
)

// content is the records of one partition that have one digest. place is such a record at one offset.
type content struct {
	partition int
	digest    uint64
}

type place struct {
	content
	offset int64
}

// reads says which write a record that was read is. Content decides which writes it can be. Among equal ones,
// offsets decide, and then their number.
type reads struct {
	// partitions numbers the partitions, which keeps the other maps' keys small.
	partitions map[history.Partition]int
	values     map[place]int64
	// unplaced holds the writes that may be in the log and have no known offset, the likeliest first.
	unplaced map[content][]*write
	// sent holds one write of each content, for a record that is in the log more often than it should be.
	sent      map[content]*write
	lastValue int64
}

// newReads needs sawAll, which says that every request was decoded, to call a record a copy of a known write.
func newReads(ws *writes, attempts []*attempt, sawAll bool) *reads {
	r := &reads{
		partitions: map[history.Partition]int{}, values: make(map[place]int64, len(ws.all)),
		unplaced: map[content][]*write{}, sent: map[content]*write{}, lastValue: int64(len(ws.all)),
	}
	// Of two writes that were acknowledged at one offset, the later overwrote the earlier.
	for _, a := range attempts {
		if a.Outcome == history.Acked && a.Offset >= 0 {
			for i, w := range a.writes {
				r.values[place{r.contentOf(a.Partition, w.digest()), a.Offset + int64(i)}] = w.value
			}
		}
	}
	mayBeRead := func(w *write) bool { return w.mayBeAppended && !w.first.txn.aborted() }
	for _, readable := range []bool{true, false} {
		for _, w := range ws.all {
			if mayBeRead(w) != readable {
				continue
			}
			key := r.contentOf(w.first.Partition, w.digest())
			if w.offset == history.None && w.mayBeAppended {
				r.unplaced[key] = append(r.unplaced[key], w)
			}
			if sawAll && r.sent[key] == nil {
				r.sent[key] = w
			}
		}
	}
	return r
}

func (r *reads) contentOf(p history.Partition, digest uint64) content {
	number, known := r.partitions[p]
	if !known {
		number = len(r.partitions)
		r.partitions[p] = number
	}
	return content{number, digest}
}

// valueAt gives the same answer each time. A record that nobody sent gets a value that no write has.
func (r *reads) valueAt(p history.Partition, offset int64, digest uint64) int64 {
	at := place{r.contentOf(p, digest), offset}
	if value, known := r.values[at]; known {
		return value
	}
	switch waiting := r.unplaced[at.content]; {
	case len(waiting) > 0:
		waiting[0].offset = offset
		r.values[at] = waiting[0].value
		r.unplaced[at.content] = waiting[1:]
	case r.sent[at.content] != nil:
		r.values[at] = r.sent[at.content].value
	default:
		r.values[at] = r.newValue()
	}
	return r.values[at]
}

func (r *reads) newValue() int64 {
	r.lastValue++
	return r.lastValue
}

// saveReads records the fetches and the coordinators' answers. The wire does not show why a client asks for another
// offset, so each such request counts as a seek.
func (r *Run) saveReads(recorder *history.Recorder, clients *clients) error {
	var records []history.Record
	return r.scan(func(o capture.Observation) {
		if o.Committed != nil {
			recorder.Committed(*o.Committed)
		}
		fetch := o.Fetch
		if fetch == nil {
			return
		}
		client := clients.consumerOf(fetch)
		if len(fetch.Offsets) == 0 {
			return
		}
		if !fetch.Continues {
			recorder.Seek(history.Seek{Client: client, Partition: fetch.Partition})
		}
		records = slices.Grow(records[:0], len(fetch.Offsets))
		for i, offset := range fetch.Offsets {
			value := r.reads.valueAt(fetch.Partition, offset, fetch.Digests[i])
			records = append(records, history.Record{Offset: offset, Value: value})
		}
		recorder.Poll(history.Poll{
			Client: client, Partition: fetch.Partition, Start: fetch.Start, End: fetch.End, Records: records,
		})
	})
}
