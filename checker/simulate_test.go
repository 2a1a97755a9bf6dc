package checker

import (
	"math/rand/v2"
	"slices"
	"time"

	"github.com/ackproof/ackproof/history"
)

// simulate plays a correct log and its clients. Writes are pipelined, outcomes get lost, transactions abort,
// offsets have gaps, consumers are rebalanced and commits land late, but no promise is broken.
func simulate(rng *rand.Rand, writes int) *script {
	s := newScript()
	s.run.Workload.TransactionDeadline = time.Minute
	partitions := []history.Partition{p0, p1}
	next := map[history.Partition]int64{p0: rng.Int64N(3), p1: rng.Int64N(1 << 62)}
	type client struct {
		lastStart time.Duration
		sent      int64
		txn       int64
		commits   bool
	}
	clients := make([]client, 1+rng.IntN(4))
	for i := range clients {
		clients[i].txn = history.None
	}
	slack := func() time.Duration { return time.Duration(rng.IntN(1<<rng.IntN(7))) * time.Millisecond }

	for range writes {
		id := rng.IntN(len(clients))
		c, p := &clients[id], partitions[rng.IntN(2)]
		if rng.IntN(5) == 0 {
			c.txn = history.None
			if rng.IntN(2) == 0 {
				c.txn, c.commits = int64(len(s.txns)), rng.IntN(3) > 0
				outcome := history.TxnAborted
				if c.commits {
					outcome = history.TxnCommitted
				}
				if rng.IntN(3) == 2 {
					outcome = history.TxnUnknown
				}
				s.txn(c.txn, outcome)
			}
		}
		appendedAt := s.tick()
		c.lastStart = max(c.lastStart, appendedAt-slack())
		send := history.Send{
			Client: int64(id), Partition: p, Value: int64(id)<<40 | c.sent,
			Start: c.lastStart, End: appendedAt + slack(),
			Outcome: history.Acked, Offset: next[p], Txn: c.txn, Broker: 1,
		}
		c.sent++
		stored := true
		switch rng.IntN(12) {
		case 0:
			send.Outcome, send.Offset = history.Refused, history.None
			stored = false
		case 1, 2:
			// The client may give up long before the write lands.
			send.Outcome, send.Offset = history.Unknown, history.None
			send.End = send.Start
			stored = rng.IntN(2) == 0
		case 3:
			send.Offset = history.None
		}
		s.sends = append(s.sends, send)
		if stored {
			if c.txn == history.None || c.commits {
				s.final(p, next[p], send.Value)
			}
			next[p] += 1 + int64(rng.IntN(8)/7)
		}
	}
	s.clock += time.Second
	for i, p := range partitions {
		s.acked(p, next[p], 1<<50+int64(i))
		s.final(p, next[p], 1<<50+int64(i))
		s.acked(p, next[p]+1, 1<<51+int64(i)).Sentinel = true
		s.final(p, next[p]+1, 1<<51+int64(i))
		s.bounds = append(s.bounds, history.Bounds{
			Partition: p, Time: s.clock, LastStable: next[p] + 2, HighWatermark: next[p] + 2,
		})
		for node := range int32(3) {
			s.replicas = append(s.replicas, history.ReplicaLog{
				Partition: p, Node: node, Below: next[p] + 2, Spans: []history.Span{{Last: next[p] + 1, Digest: 7}},
			})
		}
		simulateConsumer(rng, s, 100, p)
		simulateConsumer(rng, s, 101, p)
	}
	simulateGroup(rng, s)
	return s
}

func simulateConsumer(rng *rand.Rand, s *script, client int64, p history.Partition) {
	log := s.finals[p]
	at := rng.IntN(len(log))
	for range rng.IntN(12) {
		r := s.poll(client, p)
		r.afterSeek = rng.IntN(4) == 0
		if r.afterSeek {
			at = rng.IntN(len(log))
		}
		r.Records = slices.Clone(log[at:min(len(log), at+rng.IntN(8))])
		at += len(r.Records)
	}
}

// simulateGroup commits after processing. A member that takes over starts from the committed offset.
func simulateGroup(rng *rand.Rand, s *script) {
	log := s.finals[p0]
	at, committed := 0, int64(history.None)
	var delayed []int64
	for range rng.IntN(30) {
		if at == len(log) || rng.IntN(5) == 0 {
			s.answer(committed, false)
			for at = 0; at < len(log) && log[at].Offset < committed; {
				at++
			}
			continue
		}
		batch := slices.Clone(log[at:min(len(log), at+1+rng.IntN(5))])
		at += len(batch)
		s.process(history.None, batch...)
		offset := batch[len(batch)-1].Offset + 1
		switch rng.IntN(6) {
		case 0:
			s.commit(offset, history.Refused)
		case 1:
			s.commit(offset, history.Unknown)
			delayed = append(delayed, offset)
		default:
			s.commit(offset, history.Acked)
			committed = offset
		}
		if len(delayed) > 0 && rng.IntN(3) == 0 {
			committed, delayed = delayed[0], delayed[1:]
		}
	}
	s.answer(committed, true)
}

// mutate makes one random change to the sends, transactions, polls or final reads.
func mutate(rng *rand.Rand, s *script) {
	send := &s.sends[rng.IntN(len(s.sends))]
	p := send.Partition
	final := s.finals[p]
	if len(final) == 0 {
		return
	}
	i, j := rng.IntN(len(final)), rng.IntN(len(final))
	switch rng.IntN(13) {
	case 0:
		s.finals[p] = slices.Delete(final, i, i+1)
	case 1:
		final[i].Value, final[j].Value = final[j].Value, final[i].Value
	case 2:
		s.final(p, final[i].Offset+rng.Int64N(2), send.Value)
	case 3:
		final[i].Value = 1<<60 + rng.Int64N(2)
	case 4:
		send.Outcome, send.Offset = history.Acked, final[i].Offset
	case 5:
		send.Outcome, send.Offset = history.Outcome(rng.IntN(3)), history.None
	case 6, 7:
		send.Start = time.Duration(rng.Int64N(int64(len(s.sends)))) * time.Millisecond
		send.End = send.Start + time.Duration(rng.IntN(3))*time.Millisecond
	case 8:
		if len(s.txns) > 0 {
			s.txns[rng.IntN(len(s.txns))].Outcome = history.TxnOutcome(rng.IntN(3))
		}
	case 9:
		s.poll(100, p, final[i].Offset, final[j].Value)
	case 10:
		s.poll(101, p, final[i].Offset, final[i].Value, final[j].Offset, final[j].Value)
	case 11:
		s.unended[p] = true
	case 12:
		s.final(p0, s.end(p0), send.Value)
	}
}
