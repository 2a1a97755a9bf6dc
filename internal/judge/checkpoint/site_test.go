package checkpoint

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
)

// failover is a step in which a record is acknowledged at each of the seconds 1 to 20, and arrives 1.5 s later.
// Service ends at 20.25 s, the clients move at 22 s, and a new write is served at 25 s.
type failover struct {
	loss history.Loss
	// The mirror copies that many records, and the group has read that many when it goes on at resumeAt.
	copied, read, resumeAt int64
	neverServed, unread    bool
}

func (f failover) judge(t *testing.T) (Outcome, map[string]Checkpoint) {
	t.Helper()
	from := history.Partition{Cluster: "primary", Topic: "t"}
	mirrored := history.Partition{Cluster: "standby", Topic: "primary.t"}
	to := history.Partition{Cluster: "standby", Topic: "t"}
	id := func(p history.Partition) history.TopicID { return history.TopicID{Cluster: p.Cluster, Topic: p.Topic} }
	run := history.Run{
		Workload: history.Workload{Kind: "append", Acks: "all"},
		Drill: &history.Drill{Standby: &history.Standby{}, Steps: []history.DrillStep{{
			Name: "step",
			Failover: &history.Failover{
				RecoveryPoint: 5 * time.Second, RecoveryTime: 10 * time.Second, ConsumerResume: 5 * time.Second,
				From: id(from), Mirrored: id(mirrored), To: id(to), Group: "g", Loss: f.loss,
				Began: time.Second, Stopped: 20250 * time.Millisecond, Moved: 22 * time.Second, Ended: 26 * time.Second,
			},
		}}},
	}
	for _, p := range []history.Partition{from, mirrored, to} {
		run.Topics = append(run.Topics, history.Topic{Name: p.Topic, Cluster: p.Cluster, Replicas: [][]int32{{1}}})
	}
	run.Topics[1].Source = &history.Source{TopicID: id(from)}
	dir := t.TempDir()
	recorder, err := history.Create(dir, run)
	if err != nil {
		t.Fatal(err)
	}

	const producer, watcher, member, newMember = 1, 2, 3, 4
	recorder.Client(history.Client{ID: member, Group: "g"})
	recorder.Client(history.Client{ID: newMember, Group: "g"})
	store := func(p history.Partition, record history.Record) {
		recorder.Final(history.Final{Partition: p, Records: []history.Record{record}})
	}
	write := func(p history.Partition, record history.Record, at time.Duration) {
		recorder.Send(history.Send{
			Client: producer, Partition: p, Value: record.Value, Offset: record.Offset, Start: at - 1, End: at,
			Outcome: history.Acked, Txn: history.None,
		})
		store(p, record)
	}
	poll := func(client int64, p history.Partition, record history.Record, at time.Duration) {
		recorder.Poll(history.Poll{Client: client, Partition: p, Start: at, End: at, Records: []history.Record{record}})
	}
	for i := range int64(20) {
		record, acked := history.Record{Offset: i, Value: 100 + i}, time.Duration(i+1)*time.Second
		write(from, record, acked)
		if i < f.read {
			poll(member, from, record, acked)
		}
		if i < f.copied {
			poll(watcher, mirrored, record, acked+1500*time.Millisecond)
			store(mirrored, record)
		}
		if i >= f.resumeAt && i < f.copied {
			poll(newMember, mirrored, record, 24*time.Second)
		}
	}
	recorder.Committed(history.Committed{Group: "g", Partition: mirrored, Offset: f.resumeAt, Start: 22 * time.Second})
	write(to, history.Record{Value: 200}, 23*time.Second)
	if !f.neverServed {
		poll(newMember, to, history.Record{Value: 200}, 25*time.Second)
	}
	recorder.FinalEnd(history.FinalEnd{Partition: from, Count: 20})
	recorder.FinalEnd(history.FinalEnd{Partition: to, Count: 1})
	if !f.unread {
		recorder.FinalEnd(history.FinalEnd{Partition: mirrored, Count: f.copied})
	}
	if err := recorder.Close(); err != nil {
		t.Fatal(err)
	}
	return judgeSaved(t, dir)
}

func judgeSaved(t *testing.T, dir string) (Outcome, map[string]Checkpoint) {
	t.Helper()
	h, err := history.Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer h.Close() //nolint:errcheck // It is only read.
	checked, err := checker.Check(t.Context(), h)
	if err != nil {
		t.Fatal(err)
	}
	outcome, err := Judge(t.Context(), h, checked, nil)
	if err != nil {
		t.Fatal(err)
	}
	byName := map[string]Checkpoint{}
	for _, c := range outcome.Checkpoints {
		byName[c.Name] = c
	}
	return outcome, byName
}

func TestASiteDrillsFigures(t *testing.T) {
	for name, test := range map[string]struct {
		failover
		verdict            checker.Verdict
		point, took, again string
	}{
		"a switchover": {
			failover{copied: 20, read: 18, resumeAt: 18},
			checker.Pass, "0.00 s (0 records)", "4.75 s", "0.00 s (0 twice, 0 skipped)",
		},
		"a lost tail": {
			failover{loss: history.RealLoss, copied: 16, read: 18, resumeAt: 13},
			checker.Pass, "3.00 s (4 records)", "4.75 s", "2.00 s (3 twice, 0 skipped)",
		},
		"a simulated loss counts what arrived afterwards": {
			failover{loss: history.SimulatedLoss, copied: 20, read: 18, resumeAt: 18},
			checker.Pass, "1.00 s (2 records)", "4.75 s", "0.00 s (0 twice, 0 skipped)",
		},
		"too long a tail": {
			failover{loss: history.RealLoss, copied: 14, read: 18, resumeAt: 14},
			checker.OverBudget, "5.00 s (6 records)", "4.75 s", "0.00 s (0 twice, 0 skipped)",
		},
		"stale offsets": {
			failover{copied: 20, read: 18, resumeAt: 1},
			checker.OverBudget, "0.00 s (0 records)", "4.75 s", "16.00 s (17 twice, 0 skipped)",
		},
		"offsets that are ahead": {
			failover{copied: 20, read: 15, resumeAt: 18},
			checker.Fail, "0.00 s (0 records)", "4.75 s", "0.00 s (0 twice, 3 skipped)",
		},
		"no service on the standby": {
			failover{copied: 20, read: 18, resumeAt: 18, neverServed: true},
			checker.Inconclusive, "0.00 s (0 records)", "", "0.00 s (0 twice, 0 skipped)",
		},
		"a copy that was not read": {
			failover{copied: 20, read: 18, resumeAt: 18, unread: true}, checker.Inconclusive, "", "4.75 s", "",
		},
	} {
		t.Run(name, func(t *testing.T) {
			outcome, c := test.judge(t)
			got := []string{c[RecoveryPoint].Figure(), c[RecoveryTime].Figure(), c[ConsumerResume].Figure()}
			if outcome.Verdict != test.verdict || !slices.Equal(got, []string{test.point, test.took, test.again}) {
				t.Errorf("got %s with %q, because of %v", outcome.Verdict, got, outcome.Why)
			}
		})
	}
}

func TestStrandedRecordsAndLag(t *testing.T) {
	outcome, _ := failover{loss: history.RealLoss, copied: 16, read: 18, resumeAt: 16}.judge(t)
	want := []Stranded{{
		Step: "step", Partition: history.Partition{Cluster: "primary", Topic: "t"},
		FirstOffset: 16, LastOffset: 19, Acked: 4,
	}}
	if !reflect.DeepEqual(outcome.Stranded, want) {
		t.Errorf("got %+v", outcome.Stranded)
	}
	// The first record that was never copied had been acknowledged at 17 s.
	lag := outcome.Lags[0].Seconds
	if steady, last := slices.Max(lag[:50]), lag[len(lag)-1]; steady != 1.5 || last != 3.25 {
		t.Errorf("the lag was %g s, and %g s at the end", steady, last)
	}
}
