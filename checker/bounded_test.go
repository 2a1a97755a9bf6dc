package checker

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/internal/reason"
)

func compactTopic(s *script) {
	s.run.Topics = []history.Topic{{Name: "t", Config: map[string]string{"cleanup.policy": "compact"}}}
}

// deleteBelow has retention take the start of p0, an hour after the run.
func deleteBelow(s *script, logStart int64, config map[string]string) {
	end := s.end(p0)
	s.run.Topics = []history.Topic{{Name: "t", Config: config}}
	s.finals[p0] = slices.DeleteFunc(slices.Clone(s.finals[p0]), func(r history.Record) bool {
		return r.Offset < logStart
	})
	s.bounds = append(s.bounds, history.Bounds{
		Partition: p0, Since: time.Hour, Time: time.Hour, LogStart: logStart, LastStable: end, HighWatermark: end,
	})
}

var oneSecond = map[string]string{"retention.ms": "1000"}

func TestAnOffsetExcusesOneWrite(t *testing.T) {
	unplaced := func(s *script, n int64) {
		for value := range n {
			s.acked(p0, history.None, value)
		}
	}
	runBehaviours(t, []behaviour{
		{"more writes than deleted offsets", func(s *script) {
			unplaced(s, 7)
			s.acked(p0, 2, 50)
			s.final(p0, 2, 50)
			deleteBelow(s, 2, oneSecond)
		}, counts{LostWrite: 5}},
		{"deleted offsets that other writes had", func(s *script) {
			unplaced(s, 1)
			s.kept(p0, 4)
			deleteBelow(s, 3, oneSecond)
		}, counts{LostWrite: 1}},
		{"two writes at one deleted offset", func(s *script) {
			s.acked(p0, 0, 1)
			s.kept(p0, 2)
			deleteBelow(s, 1, oneSecond)
		}, counts{LostWrite: 1, OffsetConflict: 1}},
		{"more writes than gaps", func(s *script) {
			compactTopic(s)
			unplaced(s, 6)
			s.final(p0, 1, 4, 3, 5)
		}, counts{LostWrite: 2}},
		{"gaps that the probes left", func(s *script) {
			compactTopic(s)
			unplaced(s, 3)
			s.final(p0, 0, 1, 5, 2)
			s.event(history.Event{Compaction: &history.Compaction{Partition: p0, Probes: 4}})
		}, counts{LostWrite: 1}},
		{"retention that overtook the final read", func(s *script) {
			s.kept(p0, 9)
			s.bounds = []history.Bounds{{Partition: p0, LastStable: 9, HighWatermark: 9}}
			readFirst := slices.Clone(s.finals[p0][:2])
			deleteBelow(s, 6, oneSecond)
			s.finals[p0] = append(readFirst, s.finals[p0]...)
		}, counts{}},
	})
}

func TestGroupThatRetentionOvertook(t *testing.T) {
	skipAfter := func(absence time.Duration) Result {
		s := newScript()
		s.kept(p0, 10)
		s.process(history.None, s.finals[p0][:2]...)
		s.commit(2, history.Acked)
		s.clock += absence
		s.process(history.None, s.finals[p0][7:]...)
		s.commit(10, history.Acked)
		s.answer(10, true)
		deleteBelow(s, 8, oneSecond)
		r := s.check(t)
		wantCounts(t, r, counts{Unprocessed: 5})
		return r
	}
	if cause := skipAfter(time.Minute).Cause; cause.Class != SettingsAllow || cause.Setting != "retention.ms" {
		t.Errorf("a long absence has the cause %+v", cause)
	}
	if cause := skipAfter(0).Cause; cause.Class != BrokenPromise {
		t.Errorf("records that were skipped before they expired have the cause %+v", cause)
	}
}

func TestAllowedHangingTransactionHidesNothing(t *testing.T) {
	s := newScript()
	s.run.Allow, s.run.Workload.TransactionDeadline = []string{HangingTransaction}, time.Minute
	s.kept(p0, 3)
	s.unknown(p0, 1).Txn = 0
	s.txn(0, history.TxnAborted)
	s.final(p0, 3, 1)
	s.kept(p0, 3)
	s.bounds = []history.Bounds{
		{Partition: p0, Time: time.Minute, LastStable: 3, HighWatermark: 7},
		{Partition: p0, Since: time.Hour, Time: time.Hour, LastStable: 3, HighWatermark: 7},
	}
	r := s.check(t)
	wantCounts(t, r, counts{HangingTransaction: 1})
	if r.Verdict != Pass {
		t.Errorf("%s: %q", r.Verdict, r.Reasons)
	}
	s.finals[p0] = slices.Delete(s.finals[p0], 5, 6)
	r = s.check(t)
	wantCounts(t, r, counts{HangingTransaction: 1, LostWrite: 1})
	if r.Verdict != Fail {
		t.Errorf("%s: %q", r.Verdict, r.Reasons)
	}
}

func TestAllowedAnomalyHidesNoViolationElsewhere(t *testing.T) {
	s := newScript()
	s.run.Allow = []string{Duplicate}
	s.kept(p0, 4)
	s.sends[0].Offset, s.sends[1].Offset = 1, 0 // Only Porcupine can see this, once retention has taken both.
	deleteBelow(s, 2, oneSecond)
	s.kept(p1, 1)
	s.final(p1, 1, s.finals[p1][0].Value)
	r := s.check(t)
	if r.Verdict != Inconclusive || r.Why[0].Code != reason.NotLinearizable ||
		!slices.Equal(r.Why[0].Partitions, []string{"t-0"}) {
		t.Errorf("%s: %+v", r.Verdict, r.Why)
	}
}

// A lost write leaves no offset behind: the log is cut back, and the next write takes its place.
func TestLossesAmongExcusesAreAllFound(t *testing.T) {
	dir := t.TempDir()
	forSeeds(t, 300, func(rng *rand.Rand) {
		s := newScript()
		s.run.Allow = []string{Duplicate, OffsetConflict}
		lossRate, unplacedRate := rng.IntN(3)*10, rng.IntN(3)*50
		var lost int64
		for value := range int64(5 + rng.IntN(80)) {
			offset := s.end(p0)
			send := s.acked(p0, offset, value)
			if rng.IntN(100) < unplacedRate {
				send.Offset = history.None
			}
			if rng.IntN(100) < lossRate {
				lost++
			} else {
				s.final(p0, offset, value)
			}
		}
		s.kept(p0, 1)
		last := s.end(p0) - 1
		policy := []string{"delete", "compact", "compact,delete"}[rng.IntN(3)]
		var logStart int64
		if strings.Contains(policy, "delete") {
			logStart = rng.Int64N(last + 1)
		}
		deleteBelow(s, logStart, map[string]string{"cleanup.policy": policy, "retention.ms": "1000"})
		s.kept(p1, 1)
		s.final(p1, 1, s.finals[p1][0].Value)
		if strings.Contains(policy, "compact") {
			s.finals[p0] = slices.DeleteFunc(s.finals[p0], func(r history.Record) bool {
				return r.Offset < last && rng.IntN(3) == 0
			})
			s.event(history.Event{Compaction: &history.Compaction{Partition: p0}})
			s.event(history.Event{Compaction: &history.Compaction{Partition: p1}})
		}
		r := checkAndClose(t, s.save(t, dir))
		if r.Count(LostWrite) != lost || (r.Verdict == Pass) != (lost == 0) {
			t.Errorf("%s with %d lost writes, of %d: %q", r.Verdict, r.Count(LostWrite), lost, r.Reasons)
		}
	})
}

func TestCutExportNeverFails(t *testing.T) {
	forSeeds(t, 8, func(rng *rand.Rand) {
		lines := shuffle(rng, strings.Split(strings.TrimSpace(simulate(rng, 1+rng.IntN(25)).export(t)), "\n"))
		// The clients' lines come in any order, and a run records its final read after them.
		stage := func(line string) int {
			marks := []string{`"type":"final"`, `"type":"final-end"`, `"final":true`}
			return slices.IndexFunc(marks, func(mark string) bool { return strings.Contains(line, mark) })
		}
		slices.SortStableFunc(lines, func(a, b string) int { return stage(a) - stage(b) })
		for n := 1; n <= len(lines); n++ {
			r := checkText(t, strings.Join(lines[:n], "\n")+"\n")
			passesIfWhole := (r.Verdict == Pass) == (n == len(lines))
			if r.Verdict == Fail || (!passesIfWhole && stage(lines[n-1]) < 1) {
				t.Fatalf("%s after %d of %d lines: %q", r.Verdict, n, len(lines), r.Reasons)
			}
		}
	})
}

// Smaller histories never fill a page of the packed lists.
func TestALossIsFoundInAHistoryThatIsPacked(t *testing.T) {
	const sends = 140_000
	dir := t.TempDir()
	r, err := history.Create(dir, newScript().run)
	if err != nil {
		t.Fatal(err)
	}
	var kept []history.Record
	for i := range int64(sends) {
		at := time.Duration(i) * time.Millisecond
		value := i%3<<40 | i
		r.Send(history.Send{
			Client: i % 3, Partition: p0, Value: value, Start: at, End: at + 1, Outcome: history.Acked, Offset: i,
			Txn: history.None,
		})
		if i != 70_000 {
			kept = append(kept, history.Record{Offset: i, Value: value})
		}
	}
	// The later half comes first, so that the packed read has to be sorted.
	r.Final(history.Final{Partition: p0, Records: slices.Concat(kept[sends/2:], kept[:sends/2])})
	r.FinalEnd(history.FinalEnd{Partition: p0, Count: sends - 1})
	if err := r.Close(); err != nil {
		t.Fatal(err)
	}
	h, err := history.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close() //nolint:errcheck // It is only read.
	got, err := Check(t.Context(), h)
	if err != nil || len(got.Anomalies) != 1 || got.Count(LostWrite) != 1 || got.Linearizability.Checked != sends {
		t.Fatalf("got %+v, %v", got, err)
	}
	lost := got.Anomalies[0].Evidence[0].Ranges[0]
	if lost.FirstOffset != 70_000 || lost.FirstValue != 1<<40|70_000 || lost.FirstAck != 70*time.Second+1 {
		t.Errorf("got %+v", lost)
	}
}
