package checker

import (
	"iter"

	"github.com/ackproof/ackproof/checker/internal/packed"
)

// entry says that a write was acknowledged or read at an offset.
type entry struct {
	offset int64
	write  writeID
}

// entries is a list that takes about two bytes for each entry of a final read.
type entries struct {
	offsets, writes packed.List
	// unsorted is set if some offset is not higher than the one before it.
	unsorted bool
	last     int64
}

func (l *entries) len() int           { return l.offsets.Len() }
func (l *entries) offset(i int) int64 { return l.offsets.At(i) }
func (l *entries) at(i int) entry     { return entry{l.offsets.At(i), writeID(l.writes.At(i))} }

func (l *entries) add(e entry) {
	l.unsorted = l.unsorted || (l.len() > 0 && e.offset <= l.last)
	l.last = e.offset
	l.offsets.Add(e.offset)
	l.writes.Add(int64(e.write))
}

func (l *entries) all() iter.Seq2[int, entry] {
	return func(yield func(int, entry) bool) {
		for i := range l.len() {
			if !yield(i, l.at(i)) {
				return
			}
		}
	}
}

// merge yields the entries of two sorted lists by offset, and whether each is from the first, which wins ties.
func merge(first *entries, second []entry) iter.Seq2[entry, bool] {
	return func(yield func(entry, bool) bool) {
		rest := second
		for _, e := range first.all() {
			for ; len(rest) > 0 && rest[0].offset < e.offset; rest = rest[1:] {
				if !yield(rest[0], false) {
					return
				}
			}
			if !yield(e, true) {
				return
			}
		}
		for _, e := range rest {
			if !yield(e, false) {
				return
			}
		}
	}
}
