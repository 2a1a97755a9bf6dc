package explain_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ackproof/ackproof/checker"
	"github.com/ackproof/ackproof/checker/explain"
	"github.com/ackproof/ackproof/history"
)

func TestAnOutageIsSplitAmongItsFaults(t *testing.T) {
	faultOn := func(id int, kind, node string, effect history.Effect, start, end time.Duration) history.Event {
		return history.Event{Fault: &history.Fault{
			ID: id, Kind: kind, Summary: kind + " " + node, Nodes: []string{node}, Effects: []history.Effect{effect},
			Start: start * ms, End: end * ms, Proven: true,
		}}
	}
	stall := faultOn(1, "stall", "broker-1", history.StallsDisk, 1010, 15000)
	kill := faultOn(1, "kill", "broker-1", history.StopsProcess, 1010, 15000)
	failover := state(10900*ms, 2, 1, 2, 3)
	for name, c := range map[string]struct {
		events  []history.Event
		shares  string
		phrases []string
	}{
		"a kill ends a stall": {
			[]history.Event{stall, faultOn(2, "kill", "broker-1", history.StopsProcess, 8000, 15000), failover},
			"stall 7, kill 3",
			[]string{"The first 7.0 s came from the fault \"stall broker-1\"", "was frozen",
				"broker-2 took over after 2.9 s", "not: until healed"},
		},
		"a stall adds nothing to a kill": {
			[]history.Event{kill, faultOn(2, "stall", "broker-1", history.StallsDisk, 8000, 15000), failover},
			"kill 10", []string{"not: came from"},
		},
		"the new leader is stalled": {
			[]history.Event{kill, faultOn(2, "stall", "broker-2", history.StallsDisk, 2000, 10950),
				state(5000*ms, 2, 1, 2, 3)},
			"kill 4, stall 6 until healed", []string{"broker-2 took over after 4.0 s", "did not recover until healed"},
		},
		"a follower, and then the leader": {
			[]history.Event{faultOn(1, "pause", "broker-3", history.PausesProcess, 1010, 15000),
				faultOn(2, "kill", "broker-1", history.StopsProcess, 3000, 15000), failover},
			"pause 2, kill 8", []string{"broker-3 was paused"},
		},
		"a delay takes no blame": {
			[]history.Event{kill, faultOn(2, "delay", "broker-2", history.SlowsNetwork, 4000, 10990), failover},
			"kill 10", []string{"not: until healed"},
		},
		"a slow leader waits for a dead follower": {
			[]history.Event{faultOn(1, "delay", "broker-1", history.SlowsNetwork, 900, 15000),
				faultOn(2, "kill", "broker-3", history.StopsProcess, 1010, 15000), state(10900*ms, 1, 0, 1, 2)},
			"kill 10", []string{"broker-3 went down", "not: slow network"},
		},
		"one follower is slow, and the other is dead": {
			[]history.Event{faultOn(1, "delay", "broker-2", history.SlowsNetwork, 900, 15000),
				faultOn(2, "kill", "broker-3", history.StopsProcess, 1010, 15000), state(10900*ms, 1, 0, 1, 2)},
			"kill 10", []string{"broker-3 went down", "not: slow network"},
		},
		"writes resume as the undo returns": {
			[]history.Event{faultOn(1, "drop", "broker-1", history.CutsClients, 1010, 11020)},
			"drop 10 until healed", nil,
		},
		"a failover just before the heal": {
			[]history.Event{faultOn(1, "kill", "broker-1", history.StopsProcess, 1010, 11020), failover},
			"kill 10", nil,
		},
		"a failover long after the heal": {
			[]history.Event{faultOn(1, "kill", "broker-1", history.StopsProcess, 1010, 3000), failover}, "kill 10", nil,
		},
		"a heal right after the failover": {
			[]history.Event{faultOn(1, "kill", "broker-1", history.StopsProcess, 1010, 10950), failover},
			"kill 10", nil,
		},
		"a heal right after the ISR shrank": {
			[]history.Event{faultOn(1, "kill", "broker-3", history.StopsProcess, 1010, 10900),
				state(10400*ms, 1, 0, 1, 2)},
			"kill 10", nil,
		},
		"a heal of an ISR that is too small": {
			[]history.Event{faultOn(1, "kill", "broker-3", history.StopsProcess, 1010, 10900),
				state(10400*ms, 1, 0, 1)},
			"kill 10 until healed", nil,
		},
		"a client that never finds the new leader": {
			[]history.Event{faultOn(1, "pause", "broker-1", history.PausesProcess, 1010, 10900),
				state(4000*ms, 2, 1, 2, 3)},
			"pause 10 until healed", nil,
		},
		"no fault": {},
	} {
		t.Run(name, func(t *testing.T) {
			h := scripted(t, "all", func(r *history.Recorder) {
				for _, e := range c.events {
					r.Event(e)
				}
				r.Send(waitingWrite(1001*ms, 11000*ms))
			})
			stories, err := explain.Outages(t.Context(), h, []explain.Gap{tenSeconds})
			must(t, err)
			var shares []string
			for _, share := range stories[0].Shares {
				text := fmt.Sprint(share.Kind, " ", share.Seconds)
				if share.UntilHealed {
					text += " until healed"
				}
				shares = append(shares, text)
			}
			if got := strings.Join(shares, ", "); got != c.shares {
				t.Errorf("the shares are %q, want %q", got, c.shares)
			}
			wantText(t, stories[0].Why, c.phrases...)
		})
	}
}

func TestTheAnomalyThatFailedTheRunComesFirst(t *testing.T) {
	cause := checker.Cause{Class: checker.SettingsAllow, Text: "One cause."}
	evidence := []checker.Evidence{{Partition: orders, Count: 1}}
	h := scripted(t, "all", func(*history.Recorder) {})
	stories, err := explain.Anomalies(h, checker.Result{Anomalies: []checker.Anomaly{
		{Kind: checker.Duplicate, Count: 1, Cause: cause, Evidence: evidence, Allowed: true},
		{Kind: checker.Reorder, Count: 1, Cause: cause, Evidence: evidence},
	}})
	must(t, err)
	if stories[0].Kind != checker.Reorder || stories[0].SameAs != "" || stories[1].SameAs != checker.Reorder {
		t.Errorf("%+v", stories)
	}
}
