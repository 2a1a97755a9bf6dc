package checker

import (
	"iter"
	"sort"

	"github.com/ackproof/ackproof/history"
)

// windowSize is small because Porcupine's cost for each append grows with it. With its first and last operation a
// window then has 56, which is the most that Porcupine's maps hold in 64 slots.
const windowSize = 54

// window is a range of a partition's positions, which Porcupine can check on its own.
type window struct {
	// The earlier windows are one operation, which is called when their last append was
	// and leaves the log ready for next.
	earlierCall int64
	next        int

	appends []appendOp
	// read is the final read's share of these positions, if there is a final read.
	read         []history.Record
	hasFinalRead bool
}

// windows cuts steps by position, never by time. It also cuts after each append whose position is taken:
// k such pairs in one window would give the search 2^k dead ends.
func windows(steps iter.Seq[step], hasFinalRead bool, size int) iter.Seq[*window] {
	return func(yield func(*window) bool) {
		w := &window{earlierCall: beforeAll, hasFinalRead: hasFinalRead}
		next, latestCall := 0, int64(beforeAll)
		for s := range steps {
			if s.read {
				w.read = append(w.read, s.Record)
			}
			taken := s.appended && s.number < next
			if s.appended {
				w.appends = append(w.appends, s.appendOp)
				next = s.number + 1
				latestCall = max(latestCall, s.call)
			}
			if taken || len(w.appends) == size || len(w.read) == size {
				if !yield(w) {
					return
				}
				w = &window{
					earlierCall: latestCall, next: next, hasFinalRead: hasFinalRead,
					appends: make([]appendOp, 0, len(w.appends)), read: make([]history.Record, 0, len(w.read)),
				}
			}
		}
		if len(w.appends)+len(w.read) > 0 {
			yield(w)
		}
	}
}

// split cuts the window before its i-th append, which must not share its position with the one before.
func (w *window) split(i int) (head, tail *window) {
	cut := sort.Search(len(w.read), func(j int) bool { return w.read[j].Offset >= w.appends[i].Offset })
	head = &window{
		earlierCall: w.earlierCall, next: w.next,
		appends: w.appends[:i], read: w.read[:cut], hasFinalRead: w.hasFinalRead,
	}
	tail = &window{
		earlierCall: w.earlierCall, next: w.appends[i-1].number + 1,
		appends: w.appends[i:], read: w.read[cut:], hasFinalRead: w.hasFinalRead,
	}
	for _, op := range head.appends {
		tail.earlierCall = max(tail.earlierCall, op.call)
	}
	return head, tail
}

// offsets returns the lowest and the highest offset in the window, or None.
func (w *window) offsets() (first, last int64) {
	first, last = history.None, history.None
	include := func(offset int64) {
		if first == history.None || offset < first {
			first = offset
		}
		last = max(last, offset)
	}
	for _, op := range w.appends {
		if op.Offset != afterAll {
			include(op.Offset)
		}
	}
	for _, r := range w.read {
		include(r.Offset)
	}
	return first, last
}
