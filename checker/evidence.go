package checker

import (
	"cmp"
	"slices"

	"github.com/ackproof/ackproof/history"
)

const (
	maxEvidence = 64
	maxRanges   = 16
	// openRanges are kept while findings come in. It is far over maxRanges, since later findings join ranges up.
	openRanges = 2048
)

var noRecord = history.Record{Offset: history.None, Value: history.None}

// findings collects the evidence of every kind, in bounded memory.
type findings map[findingKey]*Evidence

// findingKey says which evidence a finding belongs to.
type findingKey struct {
	kind  string
	log   *partitionLog
	group string
}

// report counts one finding about the write of e, which conflicts with other.
func (c *check) report(key findingKey, e entry, other history.Record) *Evidence {
	evidence := c.found.add(key, c.rangeOf(e, other))
	if c.application() != nil {
		w := c.writes.at(e.write)
		evidence.note(w.value(), c.actorBehind(key, w, other))
	}
	return evidence
}

// rangeOf is one finding about the write of e.
func (x *index) rangeOf(e entry, other history.Record) Range {
	w := x.writes.at(e.write)
	from := x.originOf(w)
	r := rangeAt(e.offset, other)
	r.FirstValue, r.LastValue = w.value(), w.value()
	if w.acked() {
		r.Acked = true
		r.Broker = from.broker
		r.FirstAck, r.LastAck = w.end(), w.end()
	}
	if from.txn != nil {
		r.Txn = from.txn.id
	}
	return r
}

// rangeAt is one finding that concerns no write.
func rangeAt(offset int64, other history.Record) Range {
	return Range{
		Count: 1, FirstOffset: offset, LastOffset: offset, FirstValue: history.None, LastValue: history.None,
		Broker: history.None, Txn: history.None, OtherOffset: other.Offset, OtherValue: other.Value,
	}
}

// add counts r as one finding.
func (f findings) add(key findingKey, r Range) *Evidence {
	e := f[key]
	if e == nil {
		e = &Evidence{Partition: key.log.id, Group: key.group}
		f[key] = e
	}
	e.Count++
	if r.Txn != history.None {
		e.inTransactions++
	}
	if r.Acked {
		e.addAck(r)
	}
	if n := len(e.Ranges); n == 0 || !e.Ranges[n-1].extend(r) {
		e.Ranges = append(e.Ranges, r)
	}
	if len(e.Ranges) == openRanges {
		e.keepLowest(openRanges / 2)
	}
	return e
}

func (e *Evidence) addAck(r Range) {
	const maxBrokers = 64
	e.Acked++
	if e.Acked == 1 {
		e.FirstAck, e.LastAck = r.FirstAck, r.LastAck
	}
	e.FirstAck = min(e.FirstAck, r.FirstAck)
	e.LastAck = max(e.LastAck, r.LastAck)
	i, known := slices.BinarySearch(e.Brokers, r.Broker)
	if !known && r.Broker != history.None && len(e.Brokers) < maxBrokers {
		e.Brokers = slices.Insert(e.Brokers, i, r.Broker)
	}
}

// extend adds next to r, if next follows it. Without offsets, it goes by values.
func (r *Range) extend(next Range) bool {
	follows := next.FirstOffset-1 == r.LastOffset
	if r.LastOffset == history.None {
		follows = next.FirstOffset == history.None && next.FirstValue-1 == r.LastValue
	}
	if !follows || next.Acked != r.Acked || next.Broker != r.Broker {
		return false
	}
	r.Count += next.Count
	r.LastOffset, r.LastValue = next.LastOffset, next.LastValue
	r.FirstAck = min(r.FirstAck, next.FirstAck)
	r.LastAck = max(r.LastAck, next.LastAck)
	return true
}

func (e *Evidence) keepLowest(n int) {
	slices.SortFunc(e.Ranges, func(a, b Range) int {
		return cmp.Or(
			cmp.Compare(a.FirstOffset, b.FirstOffset),
			cmp.Compare(a.FirstValue, b.FirstValue),
			cmp.Compare(a.OtherOffset, b.OtherOffset),
		)
	})
	joined := e.Ranges[:1]
	for _, r := range e.Ranges[1:] {
		if !joined[len(joined)-1].extend(r) {
			joined = append(joined, r)
		}
	}
	e.Ranges = joined[:min(n, len(joined))]
}

// anomalies returns what was found, with the evidence of every partition.
func (f findings) anomalies() []Anomaly {
	var anomalies []Anomaly
	for _, k := range kinds {
		a := Anomaly{Kind: k.name}
		for key, e := range f {
			if key.kind == k.name {
				e.keepLowest(maxRanges)
				e.Ranges = slices.Clone(e.Ranges)
				a.Count += e.Count
				a.Evidence = append(a.Evidence, *e)
			}
		}
		slices.SortFunc(a.Evidence, func(a, b Evidence) int {
			return cmp.Or(a.Partition.Compare(b.Partition), cmp.Compare(a.Group, b.Group))
		})
		if a.Count > 0 {
			anomalies = append(anomalies, a)
		}
	}
	return anomalies
}
