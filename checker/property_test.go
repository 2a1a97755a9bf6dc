package checker

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
)

var scale = flag.Int("scale", 1, "multiplies the number of seeds in the property tests")

// forSeeds stops at the first seed that fails, and names it.
func forSeeds(t *testing.T, seeds int, property func(rng *rand.Rand)) {
	for seed := range uint64(seeds * *scale) {
		property(rand.New(rand.NewPCG(seed, 0)))
		if t.Failed() {
			t.Fatalf("seed %d", seed)
		}
	}
}

func TestCorrectLogAlwaysPasses(t *testing.T) {
	dir := t.TempDir()
	forSeeds(t, 300, func(rng *rand.Rand) {
		r := checkAndClose(t, simulate(rng, 1+rng.IntN(400)).save(t, dir))
		if r.Verdict != Pass || r.Linearizability.Verdict != Linearizable {
			t.Errorf("%s, linearizability %s: %q", r.Verdict, r.Linearizability.Verdict, r.Reasons)
		}
	})
}

// plants put exactly one anomaly of their kind into a correct script, at the end of p1 or of the group's work.
var plants = map[string]func(s *script, end int64){
	LostWrite:    func(s *script, end int64) { s.acked(p1, end, 1<<55) },
	DroppedWrite: func(s *script, _ int64) { s.accepted = []history.Accepted{{Value: 1 << 55}} },
	VanishedRead: func(s *script, end int64) {
		s.unknown(p1, 1<<55)
		s.poll(9, p1, end, 1<<55)
	},
	Duplicate: func(s *script, end int64) { s.final(p1, end, s.finals[p1][0].Value) },
	OffsetConflict: func(s *script, end int64) {
		s.acked(p1, end-1, 1<<55).Txn = 1 << 20
		s.txn(1<<20, history.TxnAborted)
	},
	Reorder: func(s *script, end int64) {
		s.acked(p1, end+1, 1<<55).End += time.Second
		s.acked(p1, end, 1<<56)
		s.final(p1, end, 1<<56, end+1, 1<<55)
	},
	RealtimeOrder: func(s *script, end int64) {
		s.acked(p1, end+1, 1<<55).Client = 50
		s.acked(p1, end, 1<<56)
		s.final(p1, end, 1<<56, end+1, 1<<55)
	},
	StaleKey: func(s *script, _ int64) {
		p := history.Partition{Topic: "compacted"}
		s.compactTopic(p, time.Second)
		s.keyed(p, value(1), tombstone(1), value(2))
		s.remove(p, 1)
		s.readFinally(p, time.Minute, time.Millisecond)
	},
	Phantom: func(s *script, end int64) { s.final(p1, end, 1<<55) },
	Corrupt: func(s *script, end int64) { s.corrupt = []history.Corrupt{{Partition: p1, Offset: end}} },
	AbortedRead: func(s *script, end int64) {
		s.send(p1, 1<<55, history.Refused, history.None)
		s.final(p1, end, 1<<55)
	},
	PollRewind: func(s *script, _ int64) {
		s.poll(9, p1).Records = []history.Record{s.finals[p1][1], s.finals[p1][0]}
	},
	PollSkip: func(s *script, _ int64) {
		s.kept(p1, 1)
		s.poll(9, p1).Records = []history.Record{s.finals[p1][0], s.finals[p1][2]}
	},
	TornTransaction: func(s *script, end int64) {
		s.acked(p1, end, 1<<55).Txn = 1 << 20
		s.acked(p0, s.end(p0), 1<<56).Txn = 1 << 20
		s.final(p1, end, 1<<55)
	},
	HangingTransaction: func(s *script, end int64) {
		s.bounds = append(s.bounds, history.Bounds{
			Partition: p1, Since: s.clock, Time: s.clock + time.Minute, LastStable: end, HighWatermark: end + 1,
		})
	},
	LostCommit: func(s *script, _ int64) {
		s.kept(p0, 2)
		s.process(history.None, s.finals[p0]...)
		s.commit(s.end(p0)-1, history.Acked)
		s.commit(s.end(p0), history.Acked)
		s.answer(s.end(p0)-1, true)
	},
	Unprocessed: func(s *script, _ int64) {
		s.process(history.None, s.finals[p0]...)
		s.kept(p0, 1)
		s.commit(s.end(p0), history.Acked)
	},
	ReplicaDivergence: func(s *script, _ int64) { s.replicas[len(s.replicas)-1].Spans[0].Digest++ },
	MirrorGap: func(s *script, _ int64) {
		source, copied := history.Partition{Topic: "source"}, history.Partition{Cluster: "standby", Topic: "copy"}
		s.run.Topics = append(s.run.Topics, history.Topic{
			Name: copied.Topic, Cluster: copied.Cluster, Replicas: [][]int32{{1}},
			Source: &history.Source{TopicID: history.TopicID{Topic: source.Topic}},
		})
		s.kept(source, 2)
		s.final(copied, 0, s.finals[source][1].Value)
	},
	WeakenedConfig: func(s *script, _ int64) {
		s.run.Given = []history.Setting{{Key: minISRKey, Value: "2", Status: history.Applied, AtStart: "2", AtEnd: "1"}}
	},
}

func TestPlantedAnomalyIsAlwaysFound(t *testing.T) {
	for _, kind := range Kinds() {
		t.Run(kind, func(t *testing.T) {
			dir := t.TempDir()
			forSeeds(t, 25, func(rng *rand.Rand) {
				s := simulate(rng, 1+rng.IntN(200))
				plants[kind](s, s.end(p1))
				want := counts{kind: 1}
				if kind == TornTransaction {
					want[LostWrite] = 1
				}
				r := checkAndClose(t, s.save(t, dir))
				wantCounts(t, r, want)
				if r.Verdict != Fail {
					t.Errorf("verdict %s", r.Verdict)
				}
			})
		})
	}
}

// mutated has no group, since random changes to the log would upset it and the oracle knows nothing of groups.
func mutated(rng *rand.Rand, writes, changes int) *script {
	s := simulate(rng, writes)
	s.commits = nil
	s.answers = nil
	s.processed = nil
	for range changes {
		mutate(rng, s)
	}
	return s
}

func TestCountsMatchTheDefinitions(t *testing.T) {
	dir, seen := t.TempDir(), counts{}
	forSeeds(t, 700, func(rng *rand.Rand) {
		s := mutated(rng, 1+rng.IntN(40), rng.IntN(8))
		want := oracle{s}.counts()
		wantCounts(t, checkAndClose(t, s.save(t, dir)), want)
		maps.Copy(seen, want)
	})
	if len(seen) != 11 {
		t.Errorf("the mutations led only to %v", seen)
	}
}

func indexed(t testing.TB, h *history.History) *check {
	t.Helper()
	c := newCheck(h)
	if err := c.findAnomalies(t.Context()); err != nil {
		t.Fatal(err)
	}
	closeHistory(t, h)
	return c
}

// Windows of one put every violation across an edge.
func TestLinearPassWindowsAndWholeHistoryAgree(t *testing.T) {
	dir, answers := t.TempDir(), map[bool]int{}
	forSeeds(t, 700, func(rng *rand.Rand) {
		s := mutated(rng, 1+rng.IntN(30), rng.IntN(4))
		c := indexed(t, s.save(t, dir))
		for i, log := range c.logs {
			whole := oracle{s}.linearizable(log.id)
			answers[whole]++
			if linear := linearizable(c.steps(log), log.complete()); linear != whole {
				t.Errorf("%s: the linear pass says %t, whole-history Porcupine %t", log.id, linear, whole)
			}
			for _, size := range []int{1, 2, 3, 7, windowSize} {
				searches, err := c.search(t.Context(), size)
				if err != nil {
					t.Fatal(err)
				}
				if windowed := searches[i].illegal == nil; windowed != whole {
					t.Errorf("%s: windows of %d say %t, whole-history Porcupine %t", log.id, size, windowed, whole)
				}
			}
		}
	})
	if answers[true] < 200 || answers[false] < 200 {
		t.Errorf("the histories are too one-sided to prove much: %v", answers)
	}
}

func TestFormOfTheFileChangesNothing(t *testing.T) {
	forSeeds(t, 60, func(rng *rand.Rand) {
		s := simulate(rng, 1+rng.IntN(100))
		for range rng.IntN(6) {
			mutate(rng, s)
		}
		text := s.export(t)
		want := checkText(t, text)
		inRun := countsOf(s.check(t))
		// A file with no final-end may lack sends, which a closed run cannot.
		if len(s.unended) > 0 {
			delete(inRun, Phantom)
			if phantoms := want.Count(Phantom); phantoms > 0 {
				inRun[Phantom] = phantoms
			}
		}
		wantCounts(t, want, inRun)

		lines := shuffle(rng, strings.Split(strings.TrimSpace(text), "\n"))
		if got := checkText(t, "\ufeff\r\n"+strings.Join(lines, " \r\n\r\n")); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v\nwant %+v", got, want)
		}
	})
}

// shuffle keeps the header first, and each client's polls and seeks in their order.
func shuffle(rng *rand.Rand, lines []string) []string {
	client := func(line string) string {
		var id int64
		asPoll := strings.Replace(line, "seek", "poll", 1)
		if _, err := fmt.Sscanf(asPoll, `{"type":"poll","client":%d`, &id); err != nil {
			return line
		}
		return fmt.Sprint(id)
	}
	queues := map[string][]string{}
	for _, line := range lines[1:] {
		queues[client(line)] = append(queues[client(line)], line)
	}
	shuffled := []string{lines[0]}
	for _, i := range rng.Perm(len(lines) - 1) {
		key := client(lines[1+i])
		shuffled, queues[key] = append(shuffled, queues[key][0]), queues[key][1:]
	}
	return shuffled
}

func FuzzCheck(f *testing.F) {
	for seed := range uint64(8) {
		rng := rand.New(rand.NewPCG(seed, 0))
		s := simulate(rng, 4)
		mutate(rng, s)
		f.Add(s.export(f))
	}
	f.Add(mirroredScript().export(f))
	f.Add(keyedScript("compact").export(f))
	f.Fuzz(func(t *testing.T, text string) {
		h, err := history.Read("fuzz", strings.NewReader(text))
		if err != nil {
			t.Skip()
		}
		r := checkAndClose(t, h)
		reasons := strings.Join(r.Reasons, "\n")
		if strings.Contains(reasons, "Porcupine and the linear pass disagree") {
			t.Error(reasons)
		}
		if r.Verdict == Pass && (len(r.Anomalies) > 0 || r.Linearizability.Verdict != Linearizable) {
			t.Errorf("passed with %+v", r)
		}
	})
}
