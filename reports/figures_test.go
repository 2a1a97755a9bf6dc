package reports_test

import (
	"encoding/json"
	"reflect"
	"testing"
	"time"

	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

func judged(t *testing.T, s script) reports.Entry { return load(t, saveAll(t, s))[0] }

func sameJSON[T any](t *testing.T, got T, want string) {
	t.Helper()
	if text, err := json.Marshal(got); err != nil || string(text) != want {
		t.Errorf("got  %s (%v)\nwant %s", text, err, want)
	}
}

func TestFiguresOfAKnownRun(t *testing.T) {
	e := judged(t, named("a").with(func(s *script) {
		s.more = func(r *history.Recorder) {
			otherTopic := state(8000*ms, history.None, 9)
			otherTopic.State.Topic = "__consumer_offsets"
			r.Event(otherTopic)
			r.FailedAttempt(history.FailedAttempt{Time: 4000 * ms, Error: "NOT_LEADER_OR_FOLLOWER"})
			r.Send(history.Send{
				Client: 1, Partition: orders, Value: 900, Start: 4000 * ms, End: 4001 * ms, Outcome: history.Refused,
				Txn: history.None, Error: "NOT_LEADER_OR_FOLLOWER",
			})
		}
	}))
	sameJSON(t, e.Faults[0].Recovery, `{"failover_seconds":2,"recovery_seconds":1.5,"outage_seconds":2}`)
	sameJSON(t, e.Outage, "2.005")
	sameJSON(t, e.Errors, `[{"code":"NOT_LEADER_OR_FOLLOWER","attempts":1,"writes":1}]`)
	sameJSON(t, e.Cluster,
		`{"elections":1,"isr_shrinks":1,"isr_expansions":1,"under_replicated_seconds":2.5,"offline_seconds":0,`+
			`"leaders":[`+
			`{"node":"broker-1","at_start":1,"at_end":0,"preferred":1},{"node":"broker-2","at_start":0,"at_end":1,`+
			`"preferred":0},{"node":"broker-3","at_start":0,"at_end":0,"preferred":0}]}`)
	// Of 800 writes, the ninth slowest started at 3.08 s.
	for got, exact := range map[float64]float64{e.Latency.P50: 5, e.Latency.P99: 1920, e.Latency.Max: 2000} {
		if got < exact || got > exact*1.032 {
			t.Errorf("latency %v ms, where %v ms is exact", got, exact)
		}
	}
}

func TestLatencyIncludesTheWaitToBeSent(t *testing.T) {
	e := judged(t, named("a").with(func(s *script) {
		s.more = func(r *history.Recorder) {
			r.Send(history.Send{
				Client: 1, Partition: orders, Value: 900, Start: 9000 * ms, End: 9005 * ms, Late: 7000 * ms,
				Outcome: history.Acked, Offset: 800, Txn: history.None,
			})
		}
	}))
	sameJSON(t, e.Latency.Max, "7005")
}

func TestWhatCannotBeMeasuredIsAbsent(t *testing.T) {
	if e := judged(t, named("a").with(func(s *script) {
		s.Workload.StartsUnknown = true
	})); e.Latency != nil || e.Outage == nil {
		t.Errorf("without start times: latency %v, outage %v", e.Latency, e.Outage)
	}
	if e := judged(t, named("a").with(func(s *script) { s.Workload.Acks = "0" })); e.Latency != nil ||
		e.Outage != nil || e.Faults[0].Outage != nil {
		t.Errorf("with acks=0: latency %v, outage %v", e.Latency, e.Outage)
	}
	degraded := named("a").with(func(s *script) {
		s.more = func(r *history.Recorder) { r.Event(state(8000*ms, 2, 1, 2, 3)) }
	})
	if e := judged(t, degraded); e.Faults[0].FullISR != nil {
		t.Errorf("a cluster that ended sick recovered in %v s", *e.Faults[0].FullISR)
	}
}

func TestAnOutageThatNeverEndsIsCounted(t *testing.T) {
	e := judged(t, named("a").with(func(s *script) {
		s.more = func(r *history.Recorder) {
			r.Send(history.Send{
				Client: 1, Partition: orders, Value: 900, Start: 9000 * ms, End: 38995 * ms, Txn: history.None,
				Error: "timed out",
			})
		}
	}))
	sameJSON(t, e.Outage, "30")
	wantText(t, printed(reports.Merge([]reports.Entry{e})), "No write to orders-0 was acknowledged for 30.0 s")
}

func TestEachFaultHasItsOwnFigures(t *testing.T) {
	later := func(id int, node string, start, end time.Duration) history.Event {
		return history.Event{
			Time: end, Fault: &history.Fault{
				ID: id, Nodes: []string{node}, Start: start, End: end, Proven: true, Healed: true,
			},
		}
	}
	e := judged(t, named("a").with(func(s *script) {
		s.Nodes = append(s.Nodes, history.Node{
			ID: 11, Name: "controller-1", Controller: true,
		}, history.Node{ID: 12, Name: "controller-2", Controller: true})
		s.more = func(r *history.Recorder) {
			r.Event(history.Event{Time: 100 * ms, Controller: &history.Controller{ID: 11}})
			r.Event(later(2, "controller-1", 8000*ms, 8500*ms))
			r.Event(history.Event{Time: 8300 * ms, Controller: &history.Controller{ID: 12}})
		}
	}))
	sameJSON(t, e.Faults[0].Recovery, `{"failover_seconds":2,"recovery_seconds":1.5,"outage_seconds":2}`)
	sameJSON(t, e.Faults[1].Recovery, `{"controller_switch_seconds":0.3,"recovery_seconds":0,"outage_seconds":0.01}`)
}

func TestARestartedLeaderCountsAsAnElection(t *testing.T) {
	sameJSON(t, load(t, realRuns+"/last-replica-standing")[0].Cluster.Elections, "1")
}

func TestJudgingTwiceGivesTheSameReports(t *testing.T) {
	t.Parallel()
	var files [2][]string
	for i := range files {
		for _, name := range []string{"result.json", "junit.xml", "summary.md"} {
			files[i] = append(files[i], read(t, saved(t, reports.Merge(load(t, realRuns)), name)))
		}
	}
	if !reflect.DeepEqual(files[0], files[1]) {
		t.Error("the reports differ")
	}
}
