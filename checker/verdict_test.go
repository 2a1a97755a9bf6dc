package checker

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
)

func TestVerdict(t *testing.T) {
	lose := func(s *script) { s.acked(p0, s.end(p0), 1) }
	hang := func(watched time.Duration) func(*script, *history.Fault) {
		return func(s *script, _ *history.Fault) {
			s.run.Expect = []string{HangingTransaction}
			s.run.Workload.TransactionDeadline = time.Minute
			s.unended[p0] = true
			s.bounds = []history.Bounds{{Partition: p0, Time: watched, LastStable: 20, HighWatermark: 22}}
		}
	}
	cell := func(s *script, acks string) {
		s.run.Workload.Acks = acks
		s.run.Cell = &history.Cell{Acks: acks, MinISR: 2}
		s.run.Allow = []string{LostWrite}
	}
	unacknowledged := func(s *script) {
		s.run.Workload.Acks = "0"
		s.acked(p0, s.end(p0), 1).Sentinel = true
		s.final(p0, s.end(p0), 1)
	}
	for _, test := range []struct {
		name   string
		change func(*script, *history.Fault)
		want   Verdict
		reason string
	}{
		{"clean", func(*script, *history.Fault) {}, Pass, ""},
		{"an anomaly", func(s *script, _ *history.Fault) { lose(s) }, Fail, "lost-write: 1 value acknowledged"},
		{"an anomaly outranks a doubt", func(s *script, f *history.Fault) {
			lose(s)
			f.Proven = false
		}, Fail, "not proven"},
		{"expected", func(s *script, _ *history.Fault) {
			lose(s)
			s.run.Expect = []string{LostWrite}
		}, Pass, ""},
		{"allowed", func(s *script, _ *history.Fault) {
			lose(s)
			s.run.Allow = []string{LostWrite, Phantom}
		}, Pass, ""},
		{"expected in vain", func(s *script, _ *history.Fault) {
			s.run.Expect = []string{Duplicate}
		}, Inconclusive, "expects duplicate"},
		{"a false claim", func(s *script, _ *history.Fault) {
			s.event(history.Event{Assertion: &history.Assertion{Claim: "B leads", Observed: "C leads"}})
		}, Fail, "C leads"},
		{"a true claim", func(s *script, _ *history.Fault) {
			s.event(history.Event{Assertion: &history.Assertion{Held: true}})
		}, Pass, ""},
		{"a doubt", func(s *script, _ *history.Fault) {
			s.event(history.Event{Doubt: "starved"})
		}, Inconclusive, "starved."},
		{"unproven", func(_ *script, f *history.Fault) {
			f.Proven, f.Proof = false, "no drops"
		}, Inconclusive, "taken hold: no drops."},
		{"unhealed", func(_ *script, f *history.Fault) { f.Healed = false }, Inconclusive, "healed"},
		{"healed in a later record", func(s *script, f *history.Fault) {
			healed := *f
			f.Healed = false
			s.event(history.Event{Fault: &healed})
		}, Pass, ""},
		{"nine writes before", func(s *script, _ *history.Fault) {
			s.sends[0].Sentinel = true
		}, Inconclusive, "9 writes acknowledged before"},
		{"nine writes after", func(s *script, _ *history.Fault) {
			s.sends[19].Outcome = history.Unknown
		}, Inconclusive, "9 writes acknowledged after"},
		{"an unfinished final read", func(s *script, _ *history.Fault) {
			lose(s)
			s.unended[p0] = true
		}, Inconclusive, "final read of t-0"},
		{"a partition that nobody touched", func(s *script, _ *history.Fault) {
			s.run.Topics = []history.Topic{{Name: "t", Replicas: [][]int32{{1}, {1}}}}
		}, Inconclusive, "final read of t-1"},
		{"an expected hanging transaction waives no final read", hang(time.Minute), Inconclusive, "final read of t-0"},
		{"a transaction that may still time out does not hang", hang(time.Minute - 1), Inconclusive, "expects hanging"},
		{"acks=0", func(s *script, _ *history.Fault) { unacknowledged(s) }, Inconclusive, "No write was acknowledged"},
		{"acks=0 in the matrix", func(s *script, _ *history.Fault) {
			unacknowledged(s)
			s.run.Cell = &history.Cell{Acks: "0"}
		}, Pass, ""},
		{"a cell with acks=1 measures its loss", func(s *script, _ *history.Fault) {
			lose(s)
			cell(s, "1")
		}, Pass, ""},
		{"a cell with acks=all that loses without cause", func(s *script, _ *history.Fault) {
			lose(s)
			cell(s, "all")
		}, Fail, "lost-write"},
		{"a cell with acks=all that loses every disk", func(s *script, f *history.Fault) {
			lose(s)
			cell(s, "all")
			s.run.Nodes = []history.Node{{ID: 1, Name: "a", Broker: true}, {ID: 2, Name: "b", Broker: true}}
			s.run.Topics = []history.Topic{{Name: "t", Replicas: [][]int32{{1, 2}}}}
			f.Nodes, f.Effects = []string{"a", "b"}, []history.Effect{history.LosesUnsynced}
		}, Pass, ""},
		{"a compacted topic that was never compacted", func(s *script, _ *history.Fault) {
			compactTopic(s)
		}, Inconclusive, "compaction ran in t-0"},
		{"a compacted topic that was", func(s *script, _ *history.Fault) {
			compactTopic(s)
			s.event(history.Event{Compaction: &history.Compaction{Partition: p0, Probes: 3}})
		}, Pass, ""},
		{"only aborted writes", func(s *script, _ *history.Fault) {
			for i := range s.sends {
				s.sends[i].Txn = 0
			}
			s.txn(0, history.TxnAborted)
			s.finals[p0] = nil
		}, Inconclusive, "No acknowledged write was committed"},
		{"a partial history has no phantoms", func(s *script, _ *history.Fault) {
			s.final(p0, 99, 1)
			s.event(history.Event{Unrecorded: "the client was killed"})
		}, Inconclusive, "partial"},
		{"a group that was not asked", func(s *script, _ *history.Fault) { s.answer(0, false) }, Inconclusive,
			"group g in t-0"},
		{"a group that did nothing", func(s *script, _ *history.Fault) {
			s.run.Workload.Kind = "group"
		}, Inconclusive, "No member"},
		{"skipped", func(s *script, _ *history.Fault) {
			s.run.Skipped = "no loop devices"
		}, Skipped, "no loop devices"},
	} {
		t.Run(test.name, func(t *testing.T) {
			s := newScript()
			s.kept(p0, minWrites)
			f := s.fault(nil)
			s.kept(p0, minWrites)
			test.change(s, f)
			r := s.check(t)
			if r.Verdict != test.want || (r.Verdict == Pass) != (len(r.Reasons) == 0) {
				t.Errorf("%s, want %s: %q", r.Verdict, test.want, r.Reasons)
			}
			wantMention(t, r.Reasons, test.reason)
		})
	}
}

const header = `{"type":"header","version":1}` + "\n"

func TestFilesThatProveNothing(t *testing.T) {
	const send = `{"type":"send","client":0,"topic":"t","partition":0,"value":0,` +
		`"start":0,"end":0,"outcome":"acked","offset":0}` + "\n"
	const read = `{"type":"final","topic":"t","partition":0,"records":[[0,0]]}` + "\n"
	const end = `{"type":"final-end","topic":"t","partition":0,"count":1}` + "\n"
	const seek = `{"type":"seek","client":1,"topic":"u","partition":0}`
	for reason, text := range map[string]string{
		"No write was acknowledged": header,
		"t-0 (0, not 1)":            header + send + end,
		"t-0 (2, not 1)":            header + send + read + read + end,
		"partial":                   header + read + end + send[:50],
		"final read of u-0":         header + send + read + end + seek,
	} {
		r := checkText(t, text)
		if r.Verdict != Inconclusive {
			t.Errorf("%s: %s", reason, r.Verdict)
		}
		wantMention(t, r.Reasons, reason)
	}
}

func TestSearchThatDisagreesOrTimesOutPreventsAPass(t *testing.T) {
	for reason, found := range map[string][]search{
		"disagree":  {{illegal: &window{}}},
		"timed out": {{timedOut: true}},
	} {
		s := newScript()
		s.kept(p0, 3)
		c := indexed(t, s.save(t, t.TempDir()))
		c.compareWithLinearPass(found, []bool{true})
		c.judge()
		if r := c.result; r.Verdict != Inconclusive || r.Linearizability.Verdict != Undecided {
			t.Errorf("%s: %s, %s", reason, r.Verdict, r.Linearizability.Verdict)
		}
		wantMention(t, c.result.Reasons, reason)
	}
}

func TestIsolatedLeaderInDetail(t *testing.T) {
	// Every write overlaps every other, which is the worst case for Porcupine.
	s := newScript()
	s.kept(p0, 100)
	for i := range int64(5000) {
		s.acked(p0, 100+i, 1<<40|i).Broker = 2
	}
	first, last := s.sends[100], s.sends[len(s.sends)-1]
	s.kept(p0, 6000)
	for i := range s.sends {
		s.sends[i].Start = 0
	}
	s.unknown(p0, 1)
	s.send(p0, 2, history.Refused, history.None)

	r := s.check(t)
	wantCounts(t, r, counts{LostWrite: 5000, OffsetConflict: 5000})
	if want := (Writes{Acked: 11100, Refused: 1, Unknown: 1, UnknownMissing: 1}); r.Writes != want {
		t.Errorf("writes %+v, want %+v", r.Writes, want)
	}
	want := []Evidence{{
		Partition: p0, Count: 5000, Acked: 5000, FirstAck: first.End, LastAck: last.End, Brokers: []int32{2},
		Ranges: []Range{{
			Count: 5000, FirstOffset: 100, LastOffset: 5099, FirstValue: first.Value, LastValue: last.Value,
			Acked: true, Broker: 2, FirstAck: first.End, LastAck: last.End, Txn: history.None, OtherOffset: 100,
			OtherValue: 6100,
		}},
	}}
	if got := r.Anomalies[0].Evidence; !reflect.DeepEqual(got, want) {
		t.Errorf("evidence %+v\nwant %+v", got, want)
	}

	l := r.Linearizability
	if l.Verdict != Violated || l.Checked != 11100 || l.Violation.LastOffset != 100 || l.Violation.FirstOffset < 92 {
		t.Fatalf("%+v %+v", l, l.Violation)
	}
	var page strings.Builder
	if err := l.Violation.WriteHTML(&page); err != nil ||
		!strings.Contains(page.String(), "append 1099511627776 at offset 100") {
		t.Errorf("the drawing lacks the lost write: %v", err)
	}
}

func TestEvidenceIsBoundedAndCountsAreExact(t *testing.T) {
	s := newScript()
	for i := range int64(3 * openRanges) {
		s.acked(p0, 2*(3*openRanges-i), i)
	}
	s.final(p0)
	for i := range int32(2 * maxEvidence) {
		p := history.Partition{Topic: "u", Index: i}
		s.acked(p, 0, 1<<40+int64(i))
		s.final(p)
	}
	lost := s.check(t).Anomalies[0]
	ranges := lost.Evidence[0].Ranges
	if lost.Count != 3*openRanges+2*maxEvidence || len(lost.Evidence) != maxEvidence || len(ranges) != maxRanges ||
		ranges[0].FirstOffset != 2 {
		t.Errorf("%d lost, in %d partitions, the first with the ranges %+v", lost.Count, len(lost.Evidence), ranges)
	}
}

func TestHugeNumbersCostNoMemory(t *testing.T) {
	s := newScript()
	far := history.Partition{Topic: "t", Index: math.MaxInt32}
	s.acked(far, 0, 0).Start = math.MinInt64
	last := s.acked(far, math.MaxInt64, math.MaxInt64)
	last.Client = math.MaxInt64
	last.Txn = math.MaxInt64
	last.Start = math.MaxInt64
	last.End = math.MaxInt64
	s.final(far, 0, 0, math.MaxInt64, math.MaxInt64)
	s.poll(7, far, 0, 0, math.MaxInt64, math.MaxInt64)
	text := s.export(t)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	r := checkText(t, text)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; r.Verdict != Pass || allocated > 4<<20 {
		t.Errorf("%s with %d bytes allocated: %q", r.Verdict, allocated, r.Reasons)
	}
}

func TestErrorsAreNotVerdicts(t *testing.T) {
	s := newScript()
	s.acked(p0, 0, 1)
	s.acked(p1, 0, 1)
	h := s.save(t, t.TempDir())
	defer closeHistory(t, h)
	var bad *history.InputError
	if _, err := Check(t.Context(), h); !errors.As(err, &bad) {
		t.Errorf("a value sent twice gave %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Check(ctx, h); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled check gave %v", err)
	}
}
