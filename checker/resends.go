package checker

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ackproof/ackproof/history"
)

// resends ties together the writes that carry one record of an application. A record is known by its first value.
type resends struct {
	// earlier leads from a value towards its record's first value, which has no entry.
	earlier map[int64]int64
	// writes holds, by first value, the writes of each record that was sent again, in the order of sending.
	writes map[int64][]writeID
}

// link accepts repeated, chained and circular links, since a history file may hold any.
func (r *resends) link(s history.Resend) {
	if later, first := r.firstValue(s.Value), r.firstValue(s.First); later != first {
		put(&r.earlier, later, first)
	}
}

func (r *resends) firstValue(value int64) int64 {
	for {
		next, linked := r.earlier[value]
		if !linked {
			return value
		}
		// Skipping a link keeps a long chain from being walked again and again.
		if further, linked := r.earlier[next]; linked {
			r.earlier[value] = further
			next = further
		}
		value = next
	}
}

// collectResends needs the writes to be indexed by value.
func (x *index) collectResends() {
	r := &x.resends
	add := func(first, value int64) {
		if id := x.writes.find(value); id != noWrite {
			put(&r.writes, first, append(r.writes[first], id))
		}
	}
	for _, value := range slices.Collect(maps.Keys(r.earlier)) {
		add(r.firstValue(value), value)
	}
	for _, first := range slices.Collect(maps.Keys(r.writes)) {
		add(first, first)
		slices.SortFunc(r.writes[first], func(i, j writeID) int {
			a, b := x.writes.at(i), x.writes.at(j)
			return cmp.Or(cmp.Compare(a.start(), b.start()), cmp.Compare(a.value(), b.value()))
		})
	}
}

// writesOfRecord returns every write of the record that a value belongs to. It is empty if none was sent.
func (x *index) writesOfRecord(value int64) []writeID {
	first := x.resends.firstValue(value)
	if ids, resent := x.resends.writes[first]; resent {
		return ids
	}
	if id := x.writes.find(first); id != noWrite {
		return []writeID{id}
	}
	return nil
}
