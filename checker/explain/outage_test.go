package explain_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
)

var orders = history.Partition{Topic: "orders"}

// scripted records a run in which broker-1 starts as the leader of three replicas.
func scripted(t *testing.T, acks string, script func(*history.Recorder)) *history.History {
	t.Helper()
	run := history.Run{
		Workload: history.Workload{Kind: "append", Acks: acks},
		Topics: []history.Topic{{Name: "orders", Replicas: [][]int32{{1, 2, 3}},
			Config: map[string]string{"min.insync.replicas": "2", "unclean.leader.election.enable": "false"}}},
	}
	for id := range int32(3) {
		config := map[string]string{"broker.session.timeout.ms": "9000", "replica.lag.time.max.ms": "30000"}
		run.Nodes = append(run.Nodes, history.Node{ID: id + 1, Name: fmt.Sprint("broker-", id+1), Broker: true,
			Config: config})
	}
	dir := t.TempDir()
	r, err := history.Create(dir, run)
	must(t, err)
	r.Event(state(0, 1, 0, 1, 2, 3))
	script(r)
	must(t, r.Close())
	return open(t, dir)
}

func state(at time.Duration, leader, epoch int32, isr ...int32) history.Event {
	return history.Event{Time: at, State: &history.PartitionState{Partition: orders, Leader: leader, Epoch: epoch,
		Replicas: []int32{1, 2, 3}, ISR: isr}}
}

func fault(node string, effects ...history.Effect) history.Event {
	return history.Event{Fault: &history.Fault{ID: 1, Summary: "fault on " + node, Nodes: []string{node},
		Effects: effects, Start: 1010 * ms, End: 10900 * ms, Proven: true}}
}

func waitingWrite(start, end time.Duration) history.Send {
	return history.Send{Partition: orders, Start: start, End: end, Outcome: history.Acked, Txn: history.None}
}

var tenSeconds = explain.Gap{Partition: orders, From: 1000 * ms, To: 11000 * ms}

func TestOutagesHaveTheReasonThatTheEvidenceShows(t *testing.T) {
	unproven := fault("broker-1", history.CutsClients)
	unproven.Fault.Proven = false
	for name, c := range map[string]struct {
		events  []history.Event
		log     string
		phrases []string
	}{
		"unreachable leader": {
			events:  []history.Event{fault("broker-1", history.CutsClients)},
			phrases: []string{"Clients were cut off from the leader, broker-1, but it kept its heartbeat"},
		},
		"frozen leader": {
			events:  []history.Event{fault("broker-1", history.StallsDisk)},
			phrases: []string{"The disk of the leader, broker-1, was frozen, but it kept its heartbeat"},
		},
		"isolated leader": {
			events:  []history.Event{fault("broker-1", history.CutsClients, history.CutsController)},
			phrases: []string{"was cut off, and no other was elected", "not: heartbeat"},
		},
		"failover": {
			[]history.Event{fault("broker-1", history.StopsProcess), state(9010*ms, 2, 1, 2, 3)},
			"INFO Fencing broker 1 at epoch 19 because its session has timed out.",
			[]string{"broker-2 took over after 8.0 s", "broker.session.timeout.ms=9000",
				"The next acknowledgement came 2.0 s after"},
		},
		"failover without a log": {
			events:  []history.Event{fault("broker-1", history.StopsProcess), state(9010*ms, 2, 1, 2, 3)},
			phrases: []string{"broker-2 took over", "not: session"},
		},
		"no controller": {
			events: []history.Event{{Time: 500 * ms, Controller: &history.Controller{ID: history.None}},
				fault("broker-1", history.StallsDisk)},
			phrases: []string{"For 10.0 s no controller", "not: heartbeat"},
		},
		"offline": {
			events:  []history.Event{state(3000*ms, history.None, 1), state(11000*ms, 1, 2, 1, 2)},
			phrases: []string{"without a leader for 8.0 s: with unclean election off"},
		},
		"below min ISR": {
			events:  []history.Event{state(1000*ms, 1, 0, 1)},
			phrases: []string{"For 10.0 s the ISR was smaller than min.insync.replicas=2"},
		},
		"slow follower": {
			events: []history.Event{fault("broker-3", history.PausesProcess), state(11000*ms, 1, 0, 1, 2)},
			phrases: []string{"waits for every in-sync replica, and broker-3 was paused",
				"replica.lag.time.max.ms=30000"},
		},
		"follower that left at once": {
			events:  []history.Event{fault("broker-3", history.StopsProcess), state(1100*ms, 1, 0, 1, 2)},
			phrases: []string{"does not show why"},
		},
		"unproven fault": {
			events:  []history.Event{unproven},
			phrases: []string{"does not show why", "not proven"},
		},
		"no fault": {phrases: []string{"does not show why", "No injected fault"}},
	} {
		t.Run(name, func(t *testing.T) {
			h := scripted(t, "all", func(r *history.Recorder) {
				for _, e := range c.events {
					r.Event(e)
				}
				r.Log("broker-3", 9000*ms, c.log)
				r.FailedAttempt(history.FailedAttempt{Time: 5000 * ms, Error: "REQUEST_TIMED_OUT"})
				r.FailedAttempt(history.FailedAttempt{Time: 12000 * ms, Error: "AFTERWARDS"})
				r.Send(waitingWrite(1001*ms, 11000*ms))
			})
			stories, err := explain.Outages(t.Context(), h, []explain.Gap{tenSeconds})
			if err != nil || len(stories) != 1 {
				t.Fatalf("%d stories, %v", len(stories), err)
			}
			wantText(t, textOf(stories[0]),
				append(c.phrases, "No write to orders-0 was acknowledged for 10.0 s", "REQUEST_TIMED_OUT (1 time)",
					"not: AFTERWARDS")...)
		})
	}
}

func TestIdleClientsHaveNoOutage(t *testing.T) {
	h := scripted(t, "all", func(r *history.Recorder) {
		r.Event(fault("broker-1", history.CutsClients))
		r.Send(waitingWrite(10990*ms, 11000*ms))
	})
	if stories, err := explain.Outages(t.Context(), h, []explain.Gap{tenSeconds}); err != nil || len(stories) > 0 {
		t.Errorf("%+v, %v", stories, err)
	}
}
