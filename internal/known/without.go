package known

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// checkWithout checks a temporary copy of the history that lacks the records which the incidents affected.
func checkWithout(ctx context.Context, h *history.History, incidents []Incident) (result checker.Result, err error) {
	dir, err := os.MkdirTemp("", "ackproof-known-")
	if err != nil {
		return checker.Result{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()

	run := *h.Run
	run.Allow = slices.Concat(run.Allow, run.Expect)
	run.Expect = nil
	recorder, err := history.Create(dir, run)
	if err != nil {
		return checker.Result{}, err
	}
	err = h.Scan(ctx, newOmissions(incidents).copyTo(recorder))
	if err := errors.Join(err, recorder.Close()); err != nil {
		return checker.Result{}, err
	}
	rest, err := history.Open(dir)
	if err != nil {
		return checker.Result{}, err
	}
	rest.Events = h.Events
	rest.Clients = h.Clients
	rest.Partial = h.Partial
	result, err = checker.Check(ctx, rest)
	return result, errors.Join(err, rest.Close())
}

// omissions are what a copy of a history leaves out.
type omissions struct {
	copies map[partitionRecord]bool
	// writes holds the writes that lack a marker, by value.
	writes map[int64]history.Send
	// blockers holds their offsets, at which a last stable offset may be stuck.
	blockers map[history.Partition][]int64
	// commits holds the transactions whose group offsets lack a marker.
	commits map[int64]bool
}

func newOmissions(incidents []Incident) omissions {
	o := omissions{
		copies:   map[partitionRecord]bool{},
		writes:   map[int64]history.Send{},
		blockers: map[history.Partition][]int64{},
		commits:  map[int64]bool{},
	}
	for _, incident := range incidents {
		for _, record := range incident.copies {
			o.copies[record] = true
		}
		for _, w := range incident.unmarked {
			o.writes[w.Value] = w
			o.blockers[w.Partition] = append(o.blockers[w.Partition], w.Offset)
		}
		if t := incident.unmarkedOffsets; t != nil {
			o.commits[t.id] = true
		}
	}
	return o
}

// keep returns the records that are not left out, and their keys if there are any.
func (o omissions) keep(
	p history.Partition, records []history.Record, keys []history.Key,
) (kept []history.Record, keptKeys []history.Key) {
	for i, r := range records {
		w, unmarked := o.writes[r.Value]
		if o.copies[partitionRecord{p, r}] || (unmarked && w.Partition == p) {
			continue
		}
		kept = append(kept, r)
		if keys != nil {
			keptKeys = append(keptKeys, keys[i])
		}
	}
	return kept, keptKeys
}

// copyTo returns a visitor that records every operation but the omissions.
func (o omissions) copyTo(r *history.Recorder) history.Visitor {
	// omitted counts the records left out of each final read, which is always recorded before its end.
	omitted := map[history.Partition]int64{}
	return history.Visitor{
		FailedAttempt: r.FailedAttempt, Txn: r.Txn, Seek: r.Seek, Corrupt: r.Corrupt,
		Committed: r.Committed, ReplicaLog: r.ReplicaLog, Resend: r.Resend,
		Send: func(s history.Send) {
			if _, unmarked := o.writes[s.Value]; !unmarked {
				r.Send(s)
			}
		},
		Accepted: func(a history.Accepted) {
			if _, unmarked := o.writes[a.Value]; !unmarked {
				r.Accepted(a)
			}
		},
		Poll: func(p history.Poll) {
			p.Records, p.Keys = o.keep(p.Partition, p.Records, p.Keys)
			if len(p.Records) > 0 {
				r.Poll(p)
			}
		},
		Final: func(f history.Final) {
			kept, keys := o.keep(f.Partition, f.Records, f.Keys)
			omitted[f.Partition] += int64(len(f.Records) - len(kept))
			f.Records, f.Keys = kept, keys
			r.Final(f)
		},
		FinalEnd: func(f history.FinalEnd) {
			f.Count -= omitted[f.Partition]
			r.FinalEnd(f)
		},
		Bounds: func(b history.Bounds) {
			if slices.Contains(o.blockers[b.Partition], b.LastStable) {
				b.LastStable = b.HighWatermark
			}
			r.Bounds(b)
		},
		Commit: func(c history.Commit) {
			if !o.commits[c.Txn] {
				r.Commit(c)
			}
		},
		Processed: func(p history.Processed) {
			p.Records, _ = o.keep(p.Partition, p.Records, nil)
			if o.commits[p.Txn] {
				// Outside a transaction the work counts, and may be done again.
				p.Txn = history.None
			}
			r.Processed(p)
		},
	}
}
