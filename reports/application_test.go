package reports_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/history"
	"github.com/ackproof/ackproof/reports"
)

// asApplication makes the script's writes those of an application's producer, which is client 0.
func asApplication(app history.Application, more func(*history.Recorder)) func(*script) {
	return func(s *script) {
		s.Workload.Kind, s.Workload.Client, s.Workload.Application = "application", "python", &app
		s.more = func(r *history.Recorder) {
			r.Client(history.Client{Software: "librdkafka", Version: "2.16.0", Acks: s.Workload.Acks})
			more(r)
		}
	}
}

func TestApplicationsClientsAndOutageAreInEveryReport(t *testing.T) {
	result := merged(t, named("app").with(losing).with(asApplication(history.Application{}, func(r *history.Recorder) {
		for _, c := range []history.Client{
			{ID: 1, Software: "librdkafka", Version: "2.16.0", Acks: "1"},
			{ID: 2, Software: "librdkafka", Version: "2.16.0"},
			{ID: 3, Software: "franz-go", Harness: true, Acks: "all"},
			{ID: 4, Software: "kafkajs", Isolation: history.ReadCommitted},
			{ID: 5, Software: "kafkajs", Group: "g", Commit: history.CommitsEarly, CommitInterval: 5 * time.Second},
		} {
			r.Client(c)
		}
	})))
	clients, err := json.Marshal(result.Scenarios[0].Clients)
	must(t, err)
	const want = `[{"software":"librdkafka","version":"2.16.0","acks":"1","idempotence":false},` +
		`{"software":"kafkajs","isolation":"read_committed","group":"g","commit":"before-processing",` +
		`"commit_interval_seconds":5}]`
	if string(clients) != want {
		t.Errorf("the clients are %s", clients)
	}
	summary := strings.ReplaceAll(read(t, saved(t, result, "summary.md")), `\`, "")
	for _, report := range []string{printed(result), summary} {
		wantText(t, report, "librdkafka 2.16.0: acks=1, no idempotence", "commits before processing every 5",
			"a new leader after 2.0 s", "The application's outage was 2.0 s", "--accepted", "not: franz-go")
	}
	wantText(t, read(t, saved(t, result, "report.html")), "librdkafka 2.16.0: acks=1, no idempotence",
		"application's outage", "time in the client&#39;s buffer", "not: franz-go")
}

func TestDroppedWritesAreNamedByTheUsersIDsAsText(t *testing.T) {
	app := history.Application{ID: "key", ReportsAccepted: true}
	result := merged(t, named("app").with(asApplication(app, func(r *history.Recorder) {
		r.Client(history.Client{
			ID: 1, Software: markupAndControls, Version: markupAndControls, ClientID: markupAndControls,
			Wrapper: markupAndControls, Group: markupAndControls,
		})
		r.Log(history.RecordIDLog, 0, "900 no quotes")
		for i, id := range []string{"order-7", markupAndControls} {
			r.Accepted(history.Accepted{Value: int64(900 + i), Time: 4000 * ms})
			r.Log(history.RecordIDLog, 0, fmt.Sprint(900+i, " ", strconv.Quote(id)))
		}
	})))
	screen, summary := printed(result), read(t, saved(t, result, "summary.md"))
	wantText(t, screen, "2 records that the application had accepted were dropped", `IDs include "order-7" and`,
		"No request to any partition carried 2 records", "The application caused this", "not: --1", "not: broke its")
	if found := controlCharacter.FindString(screen + summary); found != "" {
		t.Errorf("a report has %q", found)
	}
	wantText(t, markdownEscape.ReplaceAllString(summary, ""), "not: <img")
	wantText(t, read(t, saved(t, result, "report.html")), "not: <img id=injected", "order-7")
}

// twoPartitions is a run of 10 s with one fault from 3 s to 4 s. Client 1 is the application, and client 2 the feeder.
type twoPartitions struct {
	app    history.Application
	effect history.Effect
	// write changes a write that is due at a time, and says whether it is made.
	write func(at time.Duration, s *history.Send) bool
	// consume records what the application does with a record.
	consume func(r *history.Recorder, s history.Send)
}

func (run twoPartitions) judge(t *testing.T) reports.Result {
	dir := t.TempDir()
	described := named("app").Run
	described.Topics[0].Replicas = [][]int32{{1, 2, 3}, {2, 3, 1}}
	described.Workload = history.Workload{Kind: "application", Acks: "all", Application: &run.app}
	if run.app.Fed {
		described.Workload.Acks = ""
	}
	r, err := history.Create(dir, described)
	must(t, err)
	r.Client(history.Client{ID: 2, Harness: true, Acks: "all"})
	r.Event(history.Event{Time: 11000 * ms, Fault: &history.Fault{
		ID: 1, Kind: "test", Effects: []history.Effect{run.effect}, Start: 3000 * ms, End: 4000 * ms,
		Proven: true, Healed: true,
	}})
	var logs [2][]history.Record
	for i := range int64(900) {
		at := 1000*ms + time.Duration(i)*10*ms
		s := history.Send{
			Client: 1, Partition: history.Partition{Topic: "orders", Index: int32(i % 2)}, Value: i,
			Start: at, End: at + ms, Outcome: history.Acked, Offset: history.None, Txn: history.None,
		}
		if !run.write(at, &s) {
			continue
		}
		if log := &logs[s.Partition.Index]; s.Outcome == history.Acked {
			s.Offset = int64(len(*log))
			*log = append(*log, history.Record{Offset: s.Offset, Value: i})
		}
		r.Send(s)
		if run.consume != nil {
			run.consume(r, s)
		}
	}
	for i, log := range logs {
		partition := history.Partition{Topic: "orders", Index: int32(i)}
		r.Final(history.Final{Partition: partition, Records: log})
		r.FinalEnd(history.FinalEnd{Partition: partition, Count: int64(len(log))})
	}
	must(t, r.Close())
	return reports.Merge(load(t, dir))
}

func wantOutage(t *testing.T, result reports.Result, seconds float64) {
	t.Helper()
	e := result.Scenarios[0]
	if got := e.Faults[0].Outage; got == nil || math.Abs(*got-seconds) > 0.05 || e.Verdict != checker.Pass {
		t.Errorf("want a pass and an outage of %v s, got:\n%s", seconds, printed(result))
	}
}

func TestOutageOfAProducingApplication(t *testing.T) {
	during := func(at time.Duration) bool { return 3000*ms <= at && at < 5000*ms }
	// From 3 s to 5 s, a producer that is otherwise sticky alternates between the partitions.
	sticky := func(at time.Duration, s *history.Send) bool {
		if !during(at) {
			s.Partition.Index = int32(at / (6000 * ms))
		}
		return true
	}
	for name, test := range map[string]struct {
		write   func(time.Duration, *history.Send) bool
		seconds float64
	}{
		"it holds back one partition's records": {func(at time.Duration, s *history.Send) bool {
			return !during(at) || s.Partition.Index == 1
		}, 2},
		"it returns to a partition much later": {func(at time.Duration, s *history.Send) bool {
			s.Partition.Index = int32(at / (4000 * ms) % 2)
			return true
		}, 0},
		"it is sticky and sends nothing": {func(at time.Duration, s *history.Send) bool {
			return sticky(at, s) && !during(at)
		}, 2},
		"it is sticky and gives up on one partition's records": {func(at time.Duration, s *history.Send) bool {
			if during(at) && s.Partition.Index == 0 {
				s.Outcome = history.Refused
			}
			return sticky(at, s)
		}, 2},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutage(t, twoPartitions{effect: history.CutsClients, write: test.write}.judge(t), test.seconds)
		})
	}
}

func TestOutageOfAFedApplication(t *testing.T) {
	// The application is killed at 3 s, and is back at 7 s.
	handledAt := func(s history.Send) time.Duration {
		if s.End > 3000*ms {
			return max(s.End, 7000*ms)
		}
		return s.End
	}
	run := twoPartitions{
		app: history.Application{Fed: true, ReportsProcessed: true}, effect: history.KillsApplication,
		write: func(_ time.Duration, s *history.Send) bool { s.Client = 2; return true },
		consume: func(r *history.Recorder, s history.Send) {
			done := history.Processed{
				Partition: s.Partition, Time: handledAt(s), Txn: history.None,
				Records: []history.Record{{Offset: s.Offset, Value: s.Value}},
			}
			r.Processed(done)
			if s.Value < 3 {
				r.Processed(done)
			}
		},
	}
	result := run.judge(t)
	wantOutage(t, result, 4)
	wantText(t, printed(result), "4.0 s between processed records", "processed a record again 3 times",
		"The application was killed. The next processed record came 3.0 s after it was started again.")
	if e := result.Scenarios[0]; e.Latency != nil || e.Effective["acks"] != "" {
		t.Errorf("the feeder gave the latency %v and the settings %v", e.Latency, e.Effective)
	}

	run.app.ReportsProcessed = false
	run.consume = func(r *history.Recorder, s history.Send) {
		polled := []history.Record{{Offset: s.Offset, Value: s.Value}}
		r.Poll(history.Poll{Client: 1, Partition: s.Partition, Start: s.End, End: handledAt(s), Records: polled})
		r.Poll(history.Poll{Client: 2, Partition: s.Partition, Start: s.End, End: s.End, Records: polled})
	}
	wantOutage(t, run.judge(t), 4)
}
