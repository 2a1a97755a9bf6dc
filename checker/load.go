package checker

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/ackproof/ackproof/history"
)

// loadSends is the first scan. It takes in everything but records, which need the writes to be known.
func (x *index) loadSends(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var records int64
	var last history.Send
	var lastOrigin int32
	stopAtLimit := func() {
		if int64(x.writes.count) > maxWrites || records > 4*maxWrites {
			stop(&history.InputError{
				File:    x.history.Name,
				Problem: "it has over a billion sends, or four billion records in its final read",
				Fix:     "check a shorter run",
			})
		}
	}
	err := x.history.Scan(ctx, history.Visitor{
		Send: func(s history.Send) {
			sameOrigin := s.Client == last.Client && s.Partition == last.Partition &&
				s.Txn == last.Txn && s.Broker == last.Broker
			if x.writes.count == 0 || !sameOrigin {
				last = s
				lastOrigin = x.intern(origin{
					client: s.Client, log: x.log(s.Partition), txn: x.txn(s.Txn), broker: s.Broker,
					acksZero: x.acksOf(s.Client) == "0",
				})
			}
			x.addSend(&s, lastOrigin)
			stopAtLimit()
		},
		Accepted: func(history.Accepted) { x.anyAccepted = true },
		Resend:   x.resends.link,
		Txn:      x.endTxn,
		Poll: func(p history.Poll) {
			x.log(p.Partition).noteKeys(p.Keys...)
			if !x.applicationPolled && len(p.Records) > 0 {
				x.applicationPolled = !x.history.Clients[p.Client].Harness
			}
		},
		Seek: func(s history.Seek) { x.log(s.Partition) },
		Final: func(f history.Final) {
			log := x.log(f.Partition)
			log.noteKeys(f.Keys...)
			log.finalCount += int64(len(f.Records))
			records += int64(len(f.Records))
			stopAtLimit()
		},
		FinalEnd:   func(f history.FinalEnd) { x.log(f.Partition).finalEnd = &f },
		Corrupt:    func(c history.Corrupt) { put(&x.log(c.Partition).corrupt, c.Offset, struct{}{}) },
		ReplicaLog: func(r history.ReplicaLog) { put(&x.log(r.Partition).replicas, r.Node, r) },
		Bounds:     x.addBounds,
		Commit: func(c history.Commit) {
			g := x.group(c.Group, c.Partition)
			g.commits = append(g.commits, c)
		},
		Committed: func(c history.Committed) {
			g := x.group(c.Group, c.Partition)
			g.answers = append(g.answers, c)
		},
		Processed: func(p history.Processed) {
			x.group(p.Group, p.Partition)
			x.anyProcessed = x.anyProcessed || len(p.Records) > 0
		},
	})
	err = cmp.Or(context.Cause(ctx), err)
	if err != nil {
		return err
	}
	x.logs = slices.SortedFunc(maps.Values(x.logByID), func(a, b *partitionLog) int { return a.id.Compare(b.id) })
	x.findPartialClusters()
	if again := x.writes.indexByValue(); again != noWrite {
		return &history.InputError{
			File:    x.history.Name,
			Problem: fmt.Sprintf("value %d has a second send", x.writes.at(again).value()),
			Fix:     "give each write its own value",
		}
	}
	x.collectResends()
	return nil
}

func (x *index) addSend(s *history.Send, origin int32) {
	from := &x.origins[origin]
	var marks mark
	if s.Sentinel {
		marks |= sentinel
	}
	switch {
	case s.Outcome == history.Refused:
		marks |= refusal
	case s.Outcome != history.Acked:
	case from.acksZero && !s.Sentinel:
		// Clients report success with acks=0, and some make up an offset. Neither comes from a broker.
	case s.Offset >= 0:
		marks |= acknowledged | ackedOffset
	default:
		marks |= acknowledged
	}
	id := x.writes.add(s, origin, marks)
	if s.Key.ID != 0 {
		x.addKey(from.log, id, s.Key)
	} else if !s.Sentinel && s.Outcome != history.Refused {
		from.log.hasKeylessWrites = true
	}
}

func (x *index) addBounds(b history.Bounds) {
	log := x.log(b.Partition)
	if log.bounds == nil || b.Time >= log.bounds.Time {
		log.bounds = &b
	}
	if log.firstBounds == nil || b.Time < log.firstBounds.Time {
		log.firstBounds = &b
	}
	deadline := x.history.Workload.TransactionDeadline
	hangs := blocked(&b) && deadline > 0 && b.Time-b.Since >= deadline
	if hangs && (log.hang == nil || b.Time < log.hang.Time) {
		log.hang = &b
	}
}

// loadFinalReads is the second scan.
// It comes before the polls so that a write's offset is its lowest in the final read.
func (x *index) loadFinalReads(ctx context.Context) error {
	err := x.history.Scan(ctx, history.Visitor{Final: func(f history.Final) {
		log := x.log(f.Partition)
		for i, r := range f.Records {
			id := x.resolve(log, r.Value)
			if f.Keys != nil {
				x.compareKey(log, id, f.Keys[i])
			}
			if w := x.writes.at(id); x.behindHangingTxn(w, r.Offset) {
				w.mark(excused)
			} else {
				log.final.add(entry{r.Offset, id})
			}
		}
	}})
	for _, log := range x.logs {
		x.sortFinalRead(log)
		for _, e := range log.final.all() {
			if w := x.noteRead(log, e, inFinal); w.offset() == e.offset {
				w.mark(placed)
			}
		}
	}
	return err
}

// sortFinalRead has nothing to do for a read from a real log, whose offsets rise.
func (x *index) sortFinalRead(log *partitionLog) {
	if !log.final.unsorted {
		return
	}
	unpacked := make([]entry, 0, log.final.len())
	for _, e := range log.final.all() {
		unpacked = append(unpacked, e)
	}
	x.sort(unpacked)
	log.final = entries{}
	for _, e := range slices.Compact(unpacked) {
		log.final.add(e)
	}
}
