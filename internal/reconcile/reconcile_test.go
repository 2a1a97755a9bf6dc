package reconcile

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/capture"
	"github.com/ackproof/ackproof/internal/reason"
)

// scripted runs a case as a subtest.
func scripted(t *testing.T, name string, want counts, write func(*script), doubts ...reason.Code) {
	t.Run(name, func(t *testing.T) {
		s := newScript()
		write(s)
		s.want(t, want, doubts...)
	})
}

func TestRetries(t *testing.T) {
	scripted(t, "an idempotent retry is the same write", nil, func(s *script) {
		s.producer.ID = 5
		s.send(neverArrived, "a", "b")
		s.connection = 2
		s.send(acked, "a", "b")
	})
	scripted(t, "a plain retry doubles", counts{checker.Duplicate: 2}, func(s *script) {
		s.send(storedUnanswered, "a", "b")
		s.send(acked, "a", "b")
	})
	scripted(t, "a retry to another partition doubles", counts{checker.Duplicate: 1}, func(s *script) {
		s.send(storedUnanswered, "a")
		s.partition = p1
		s.send(acked, "a")
	})
	scripted(t, "a retry is overtaken", counts{checker.Reorder: 1}, func(s *script) {
		s.send(refused, "a")
		s.send(acked, "b")
		s.send(acked, "a")
	})
	scripted(t, "another producer with the same client.id may overtake", nil, func(s *script) {
		s.send(refused, "a")
		s.connection = 2
		s.send(acked, "b")
		s.connection = 3
		s.send(acked, "a")
	})
	scripted(t, "a refused write is stored", counts{checker.AbortedRead: 1}, func(s *script) {
		s.send(acked, "a")
		s.send(storedUnanswered, "b").Outcome = history.Refused
	})
	scripted(t, "nobody sent a record", counts{checker.Phantom: 1}, func(s *script) {
		s.send(acked, "a")
		s.log[p0] = append(s.log[p0], "b")
	})
}

func TestEqualRecordsAreCountedByNumber(t *testing.T) {
	scripted(t, "no duplicate or reorder", nil, func(s *script) {
		for _, f := range []fate{acked, neverArrived, acked, storedUnanswered, refused, acked} {
			s.send(f, "x", "x")
		}
	})
	scripted(t, "a loss", counts{checker.LostWrite: 1}, func(s *script) {
		for _, f := range []fate{acked, ackedAndLost, storedUnanswered, acked} {
			s.send(f, "x")
		}
	})
}

func TestTransactions(t *testing.T) {
	// Version 2 gives the producer a new epoch with each transaction.
	for version, bump := range map[string]int16{"version 1": 0, "version 2": 1} {
		twice := func(first fate, action capture.TxnAction, answer history.Outcome, second string) func(*script) {
			return func(s *script) {
				s.producer.ID, s.transactionalID = 5, "x"
				s.send(first, "a")
				s.txn(action, answer)
				s.producer.Epoch += bump
				s.sequence = int32(1 - bump)
				s.send(acked, second)
				s.txn(capture.TxnCommit, history.Acked)
			}
		}
		abort, commit := capture.TxnAbort, capture.TxnCommit
		scripted(t, version+" aborted and sent again", nil, twice(ackedAndHidden, abort, history.Acked, "a"))
		scripted(t, version+" unknown and absent", nil, twice(ackedAndHidden, commit, history.Unknown, "b"))
		scripted(t, version+" unknown and present", nil, twice(acked, commit, history.Unknown, "b"))
		scripted(t, version+" aborted and read", counts{checker.AbortedRead: 1},
			twice(acked, abort, history.Acked, "b"))
		scripted(t, version+" lost", counts{checker.LostWrite: 1}, twice(ackedAndLost, commit, history.Acked, "b"))
	}
	scripted(t, "a zombie's write is not part of its successor's transaction", nil, func(s *script) {
		s.producer, s.transactionalID = capture.Producer{ID: 5, Epoch: 1}, "x"
		s.send(acked, "a")
		s.producer.Epoch = 0
		s.send(ackedAndHidden, "b")
		s.producer.Epoch = 1
		s.txn(capture.TxnCommit, history.Acked)
	})
}

func TestAcceptedRecords(t *testing.T) {
	sendsA := func(also capture.Observation, ids ...string) func(*script) {
		return func(s *script) {
			s.accept(ids...)
			s.send(acked, "a")
			s.see(also)
		}
	}
	var nothing capture.Observation
	scripted(t, "delivered", nil, sendsA(nothing, "a"))
	scripted(t, "dropped", counts{checker.DroppedWrite: 1}, sendsA(nothing, "a", "b"))
	scripted(t, "other IDs", nil, sendsA(nothing, "1", "2"), reason.IDsNotMatched)
	scripted(t, "no lines", nil, sendsA(nothing), reason.IDsNotMatched)
	scripted(t, "perhaps in an unread request", nil,
		sendsA(capture.Observation{Undecoded: "unread"}, "a", "b"), reason.RequestNotDecoded)
	scripted(t, "perhaps in another topic", nil,
		sendsA(capture.Observation{OtherTopic: "refunds"}, "a", "b"), reason.AcceptedNotJudged)
}

func TestFedRecords(t *testing.T) {
	processes := func(ids ...string) func(*script) {
		return func(s *script) {
			s.feed("1", "2")
			s.process(ids...)
		}
	}
	outputs := func(ids ...string) func(*script) {
		return func(s *script) {
			s.feed("1", "2")
			s.application.ID, s.application.OutputTopic, s.partition = "value", "out", out
			s.send(acked, ids...)
		}
	}
	scripted(t, "processed, one twice", nil, processes("1", "2", "2"))
	scripted(t, "unprocessed", counts{checker.Unprocessed: 1}, processes("2"))
	scripted(t, "other IDs", nil, processes("2", "x"), reason.IDsNotMatched)
	scripted(t, "all output", nil, outputs("1", "2"))
	scripted(t, "missing output", counts{checker.Unprocessed: 1}, outputs("2"))
	scripted(t, "doubled output", counts{checker.Duplicate: 1}, outputs("1", "2", "2"))
	scripted(t, "output perhaps in an unread request", nil, func(s *script) {
		outputs("2")(s)
		s.see(capture.Observation{Undecoded: "unread"})
	}, reason.RequestNotDecoded)
}

// A correct broker appends a batch of an idempotent producer once. A plain producer here sends a batch again only if
// it was not appended. Neither may ever be accused, whether or not their records can be told apart.
func TestACorrectBrokerAndRetryingClientsAlwaysPass(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, s := rand.New(rand.NewPCG(seed, 0)), newScript()
			contents := []int{2, 1 << 40}[seed%2]
			s.send(acked, "first", fmt.Sprint(random.IntN(contents)))
			s.partition = p1
			s.send(acked, "0", "1")
			for batch := range int32(40) {
				client := random.Int64N(4)
				s.producer, s.sequence, s.partition = plain, batch, []history.Partition{p0, p1}[random.IntN(2)]
				if client > 1 {
					s.producer.ID = client
				}
				records := []string{fmt.Sprint(random.IntN(contents)), fmt.Sprint(random.IntN(contents))}
				for range random.IntN(3) {
					s.connection = 1 + client*10 + random.Int64N(3)
					s.send([]fate{neverArrived, refused}[random.IntN(2)], records...)
				}
				s.connection = 1 + client*10 + random.Int64N(3)
				offset := int64(len(s.log[s.partition]))
				last := []fate{acked, storedUnanswered, neverArrived}[random.IntN(3)]
				s.send(last, records...)
				if last == storedUnanswered && client > 1 && random.IntN(2) == 0 {
					again := s.send(neverArrived, records...)
					again.Outcome, again.Offset = history.Acked, offset
				}
			}
			s.want(t, nil)
		})
	}
}
